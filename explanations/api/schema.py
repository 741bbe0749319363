"""What the explanation endpoints share: their query strings' schema, and the JSON of an explanation."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django import forms
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema

from core.access.guards import View
from core.money import to_text
from explanations.examples import Vote
from ml.pnn.results import Explanation

TYPES: dict[type, Any] = {
    forms.BooleanField: bool,
    forms.FloatField: float,
    forms.IntegerField: int,
    forms.DateField: OpenApiTypes.DATE,
}


def query_schema(
    *query: type[forms.Form], responses: Any = OpenApiTypes.OBJECT, operation_id: str | None = None
) -> Callable[[View], View]:
    """Document an action in OpenAPI, taking its query parameters from these forms."""
    parameters = [
        OpenApiParameter(name, TYPES.get(type(field), str), description=str(field.label or field.help_text))
        for form in query
        for name, field in form.base_fields.items()
    ]
    return extend_schema(parameters=parameters, request=None, responses=responses, operation_id=operation_id)


def explanation_json(explanation: Explanation) -> dict[str, Any]:
    return {name: value for name, value in vars(explanation).items() if name not in ("evidence", "words")} | {
        "words": [word._asdict() for word in explanation.words]
    }


def vote_json(vote: Vote) -> dict[str, Any]:
    facts = asdict(vote)
    example: dict[str, Any] = facts.pop("example")
    return facts | example | {"amount": None if vote.example.amount is None else to_text(vote.example.amount)}


def with_money(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"amount": to_text(row["amount"])} if "amount" in row else row
