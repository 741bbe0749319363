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
    names, models_reasons = category_names(), {}
    for _, inquiry in batched_inputs(
        Transaction.objects.filter(pk__in=rows.values("pk"), source=Transaction.Source.MODEL)
    ):
        for row, explanation in zip(inquiry.rows.iter_rows(named=True), inquiry.explain(), strict=True):
            models_reasons[row["id"]] = reason_for(explanation, row, names)
    return {
        pk: reason_in_force(source, names[code], models_reasons.get(pk))
        for pk, source, code in rows.values_list("pk", "source", "category")
    }


def reason_in_force(source: str, category: str, models: Reason | None) -> PlainReason:
    """`category` is the name of the row's category, and `models` is the reason for what the model would say now."""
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
    if models and models.category == category:
        return PlainReason(models.bookkeeper, models.applicant)
    now = f" With what it knows now, it would say {models.line}" if models else ""
    return PlainReason(
        f"{category} was the model's answer when it last classified this row.{now}",
        f"{counted} on what we knew at the time. It is now in doubt, so please tell us what it was.",
    )
