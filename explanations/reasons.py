"""Why stored rows have the categories that they have now, in plain words."""

from typing import NamedTuple

from django.db.models import QuerySet

from explanations.model_inputs import batched_inputs
from ml.explainers.reasons import Reason, reason_for
from transactions.ledger.categories import category_names
from transactions.ledger.models import Transaction


class PlainReason(NamedTuple):
    bookkeeper: str
    applicant: str


def plain_reasons(rows: QuerySet[Transaction]) -> dict[int, PlainReason]:
    """A reason for each row, by its id. Neither version holds another customer's name or text."""
    names, model_reasons = category_names(), {}
    for _, query in batched_inputs(
        Transaction.objects.filter(pk__in=rows.values("pk"), source=Transaction.Source.MODEL)
    ):
        for row, explanation in zip(query.rows.iter_rows(named=True), query.explain(), strict=True):
            model_reasons[row["id"]] = reason_for(explanation, row, names)
    return {
        pk: reason_in_force(source, names[code], model_reasons.get(pk))
        for pk, source, code in rows.values_list("pk", "source", "category")
    }


def reason_in_force(source: str, category: str, model_reason: Reason | None) -> PlainReason:
    """Explain a row's current category, given its name and the reason for the model's current prediction."""
    counted = f"We counted this as “{category}”"
    if source == Transaction.Source.PERSON:
        return PlainReason(
            f"{category}, because a person reviewed it and chose that category.",
            f"{counted} because one of our staff checked it.",
        )
    if source == Transaction.Source.RULE:
        return PlainReason(
            f"{category}, because it matches a rule that a person made.",
            f"{counted} under a rule that our staff set for transactions like it.",
        )
    if model_reason and model_reason.category == category:
        return PlainReason(model_reason.bookkeeper, model_reason.applicant)
    now = f" With what it knows now, it would say {model_reason.line}" if model_reason else ""
    return PlainReason(
        f"{category} was the model's answer when it last classified this row.{now}",
        f"{counted} on what we knew at the time. It is now in doubt, so please tell us what it was.",
    )
