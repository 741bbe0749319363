"""Reading one page of the rows that meet a condition, in the order of their dates or ids.

A few rows are best fetched through an index and sorted. Many are best tested in order until the page is full. A
database often cannot tell which it has, and the wrong choice reads the whole ledger, so this counts first.
"""

import math
from typing import Any, TypeAlias

from django.db import connection
from django.db.models import BooleanField, Exists, F, Func, Q, QuerySet
from django.db.models.expressions import RawSQL

from core.db import bulk
from core.web.lists import PAGE_ROWS
from transactions.ledger.models import Transaction
from transactions.ledger.statistics import rows_at_most

Ids: TypeAlias = "RawSQL | QuerySet[Any, Any]"


def many() -> int:
    """The number of matching rows at which the two ways cost the same."""
    return math.isqrt(PAGE_ROWS * rows_at_most()) + 1


def if_few(condition: Q, *, index: str | None, first_many: Q | None = None) -> Q:
    """`condition`, put so that the database starts from the rows that meet it. If they are many, no condition.

    `index` is the field whose index finds them, where the database might overlook it. `first_many` is a quicker way to
    as many as need counting.
    """
    enough = many()
    ordered = Transaction.objects.order_by(*filter(None, [index]))
    if ordered.filter(first_many or condition).values(index or "pk")[:enough].count() == enough:
        return Q()
    # They are fetched now, since within a larger query the database might not take this index.
    ids = bulk.load(ordered.filter(condition)[:enough], "id")["id"]
    return Q() if len(ids) == enough else among("pk", bulk.id_list(ids))


def among(field: str, ids: Ids) -> Q:
    """PostgreSQL may answer an IN by reading every row in order, whereas it takes an array to be short."""
    if connection.vendor == "sqlite":
        return Q(**{f"{field}__in": ids})
    return Q(Func(F(field), ids, template="%(expressions)s)", arg_joiner=" = ANY(ARRAY", output_field=BooleanField()))


def unindexed(condition: Q | Exists) -> Q:
    """`condition` as a test of each row, which neither database turns into a join or a search of an index."""
    return Q(Func(condition, template="((%(expressions)s) IS TRUE)", output_field=BooleanField()))
