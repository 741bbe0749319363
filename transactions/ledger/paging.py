"""Reading one page of the rows that meet a condition, in the order of their dates or ids.

A few rows are best fetched through an index and sorted. Many are best tested in order until the page is full. A
database often cannot tell which it has, and the wrong choice reads the whole ledger, so this counts first.
"""

import math
from typing import Any, TypeAlias

from django.db import connection
from django.db.models import BooleanField, F, Func, Q, QuerySet
from django.db.models.expressions import RawSQL

from transactions.ledger.models import Transaction
from transactions.ledger.sizes import rows_at_most
from transactions.web.lists import PAGE_ROWS

Ids: TypeAlias = "RawSQL | QuerySet[Any, Any]"


def many() -> int:
    """The number of matching rows at which the two ways cost the same."""
    return math.isqrt(PAGE_ROWS * rows_at_most()) + 1


def are_many(rows: QuerySet[Transaction], *, index: str, enough: int) -> bool:
    """`index` is the field by whose index `rows` are found."""
    found: int = rows.order_by(index).values(index)[:enough].count()
    return found == enough


def fetched_first(rows: QuerySet[Transaction]) -> Q:
    """The condition of being one of `rows`, put so that the database starts from them."""
    return among("pk", rows.values("pk"))


def among(field: str, ids: Ids) -> Q:
    """PostgreSQL may answer an IN by reading every row in order, whereas it takes an array to be short."""
    if connection.vendor == "sqlite":
        return Q(**{f"{field}__in": ids})
    return Q(Func(F(field), ids, template="%(expressions)s)", arg_joiner=" = ANY(ARRAY", output_field=BooleanField()))
