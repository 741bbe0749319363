"""What a report's rows can be. Each grouping has a filter of the same name that selects one row's cases."""

from collections.abc import Collection
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db.models import CharField
from django.db.models.functions import Cast, Coalesce, Left, Lower

GROUPINGS = ("month", "product", "broker", "analyst", "industry")
# These are typed, so spellings that differ only in case are one group.
TYPED = {"product": "product", "broker": "broker", "industry": "customer__industry"}
# Whoever decided the case, or else has it.
ANALYST = Coalesce("digest__by", "assignee")


def group_key(grouping: str) -> Any:
    if grouping == "month":  # As "2026-05". On SQLite, `TruncMonth` would call Python for each row.
        return Left(Cast("applied_on", CharField()), 7)
    return ANALYST if grouping == "analyst" else Lower(TYPED[grouping])


def group_labels(grouping: str, values: Collection[Any]) -> dict[Any, str]:
    given = [value for value in values if value]
    labels = {value: str(value) for value in given}
    if grouping == "month":
        labels = {month: f"{date.fromisoformat(f'{month}-01'):%b %Y}" for month in given}
    elif grouping == "analyst":
        labels |= dict(User.objects.filter(pk__in=given).values_list("pk", "username"))
    return dict.fromkeys(values, f"No {grouping}") | labels


def group_query(grouping: str, value: Any) -> dict[str, Any]:
    return {grouping: value} if value else {f"no_{grouping}": "true"}
