"""Endpoints that explain one transaction."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs.api import JobSerializer, accepted
from core.money import to_text
from core.web.forms import cleaned
from explanations import forms, queue_explanations, row_comparison
from explanations.api.schema import explanation_json, query_schema, vote_json, with_money
from explanations.reasons import reason_in_force
from explanations.row_explanation import RowExplanation
from explanations.what_if import find_counterfactuals, what_if
from transactions.ledger.models import Transaction


@extend_schema(parameters=[OpenApiParameter("id", int, "path")])
class RowExplanationViewSet(viewsets.ViewSet):
    requires = Requires(read=Can.USE, write=Can.CHANGE)
    lookup_value_regex = r"\d{1,18}"

    def row(self, pk: str | int) -> Transaction:
        return get_object_or_404(Transaction.objects.visible_to(api_user(self.request)), pk=pk)

    @query_schema()
    @action(detail=True)
    def explanation(self, request: Request, pk: str) -> Response:
        """The exact explanation. The weights of the evidence for each category add up to its probability."""
        row = self.row(pk)
        explained = RowExplanation.of(row, user=api_user(request), every_vote=True)
        in_force = reason_in_force(row.source, row.category.name, explained.reason)
        votes = sorted(explained.supporters + explained.opponents, key=lambda vote: -vote.weight)
        return Response(
            {
                "model_version": explained.version.number,
                "reason": explained.reason.bookkeeper,
                "near_tie": explained.near_tie,
                "in_force": {"category": row.category_id, "source": row.source, **in_force._asdict()},
                **explanation_json(explained.explanation),
                "evidence": [vote_json(vote) for vote in votes],
            }
        )

    @query_schema(forms.WhatIfForm)
    @action(detail=True, url_path="what-if")
    def what_if(self, request: Request, pk: str) -> Response:
        """The answer with some details changed. Nothing is saved."""
        found = what_if(self.row(pk), forms.WhatIfForm(request.query_params).changes())
        answers = {"before": explanation_json(found.before), "after": explanation_json(found.after)}
        return Response(answers | {"reason": found.reason.bookkeeper})

    @query_schema(forms.TargetForm)
    @action(detail=True)
    def counterfactuals(self, request: Request, pk: str) -> Response:
        """The smallest changes found that give another category. The list is empty where there are none."""
        row, target = self.row(pk), cleaned(forms.TargetForm(request.query_params))["target"]
        results = [
            {"if": words, "changes": with_money(way.changes), "category": way.category, "confidence": way.confidence}
            for words, way in find_counterfactuals(row, target=target and target.code)
        ]
        return Response({"results": results})

    @query_schema(forms.BaselineForm)
    @action(detail=True)
    def methods(self, request: Request, pk: str) -> Response:
        """Attributions from SHAP, LIME and Integrated Gradients. `result` is null until a POST has computed them."""
        baseline = cleaned(forms.BaselineForm(request.query_params))["baseline"]
        stored = queue_explanations.stored_attributions(self.row(pk), baseline)
        return Response({"baseline": baseline, "result": stored and stored.result, "at": stored and stored.finished_at})

    @query_schema(forms.BaselineForm, responses={202: JobSerializer})
    @methods.mapping.post
    def queue_methods(self, request: Request, pk: str) -> Response:
        baseline = cleaned(forms.BaselineForm(request.query_params))["baseline"]
        return accepted(queue_explanations.queue_attributions(self.row(pk), baseline, by=api_user(request)))

    @query_schema(forms.OtherRowForm)
    @action(detail=True)
    def comparison(self, request: Request, pk: str) -> Response:
        """Why this transaction and another got different categories."""
        found = row_comparison.compare(
            self.row(pk), self.row(cleaned(forms.OtherRowForm(request.query_params))["other"])
        )
        sides = [
            {"id": side.row.pk, "reason": side.reason.bookkeeper} | explanation_json(side.explanation)
            for side in found.sides
        ]
        return Response({"summary": found.summary, "transactions": sides} | asdict(found.contrast))

    @query_schema(forms.StandingForm)
    @action(detail=True)
    def standing(self, request: Request, pk: str) -> Response:
        """Where the transaction falls in the distribution of one feature among similar ones."""
        params = cleaned(forms.StandingForm(request.query_params))
        found = row_comparison.position(self.row(pk), user=api_user(request), **params)
        if found is None:
            return Response(params | {"rows": 0, "bands": []})

        def shown(value: Any) -> Any:
            return to_text(round(value)) if params["feature"] == "amount" else value

        bands = [band._replace(low=shown(band.low), high=shown(band.high))._asdict() for band in found.standing.bands]
        figures = vars(found.standing) | {"bands": bands, "median": shown(found.standing.median)}
        return Response(params | {"value": shown(found.value)} | figures)
