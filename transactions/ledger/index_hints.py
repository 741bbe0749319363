"""Index hints for reading one page of filtered transactions in date or id order.

If few rows match, it is quickest to fetch them through an index and sort them. If many match, it is quickest to scan in
order until the page is full. The query planner often cannot tell which case it has, and the wrong choice reads the
whole ledger, so `index_hint` counts the matches first.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from django.db import connection
from django.db.models import BooleanField, Exists, F, Func, Q, QuerySet, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from core.db import bulk
from core.web.lists import PAGE_ROWS
from transactions.ledger import amount_index
from transactions.ledger.models import Account, Category, Counterparty, Customer, Split, Transaction
from transactions.ledger.models.transactions import FEW_VALUED_FIELDS, INDEXED_ENRICHMENT_FIELDS, LOW_CONFIDENCE
from transactions.ledger.statistics import estimated_row_count

Ids: TypeAlias = "RawSQL | QuerySet[Any, Any]"
# Builds a subquery of ids, given a LIMIT or None.
IdSearch: TypeAlias = Callable[[int | None], Ids]

# The shortest text that a search index can find.
TRIGRAM = 3
# Where every match is wanted, and not one page, an index pays until this share of the rows match.
ROWS_SCANNED_FOR_A_LOOKUP = 20
MOST_IDS = 200_000
# With any of these filters the planner already picks a good index.
SELECTIVE_FILTERS = ("customer", "account", "ids")
# What a filter on a bank or an industry takes to mean a blank one.
NOT_RECORDED = "(not recorded)"
# Filters on a related model: the transaction's foreign key, and a query for the related objects.
RELATED_FILTERS: dict[str, tuple[str, Callable[[str], QuerySet[Any]]]] = {
    "customer_name": ("customer", lambda text: Customer.objects.named(text)),
    "industry": ("customer", lambda text: Customer.objects.filter(industry__iexact=text.removesuffix(NOT_RECORDED))),
    "bank": ("account", lambda text: Account.objects.filter(bank__iexact=text.removesuffix(NOT_RECORDED))),
    "counterparty_name": ("counterparty", lambda text: Counterparty.objects.filter(name__mentions=text)),
    "category": ("category", lambda code: Category.objects.filter(code=code)),
    "role": ("category", lambda role: Category.objects.filter(role=role)),
}


def index_hint(matches: Q | IdSearch, *, index: str | None, limit: int | None = None) -> Q:
    """Return a condition that lists the ids of the matching rows if they are few, and an empty `Q` if they are many.

    `index` is the field whose index finds the rows, or None to leave that to the planner. `matches` is a condition, or
    a search for values of that field, which can then be stopped early while counting. `limit` rows are many.
    """
    limit, field = limit or selectivity_limit(), index or "pk"
    # By name, a foreign key would sort as its own model does, and not as its index.
    ordered = Transaction.objects.order_by(*([F(index)] if index else []))
    if isinstance(matches, Q):
        counted = condition = matches
    else:
        counted, condition = id_in(field, matches(limit)), id_in(field, matches(None))
    # Counting needs only the index. To fetch the ids of very many rows, PostgreSQL would first find and sort them all.
    if index and ordered.filter(counted).values(field)[:limit].count() == limit:
        return Q()
    # The ids are fetched now, because inside a larger query the planner might not use this index.
    ids = bulk.load(ordered.filter(condition)[:limit], "id")["id"]
    return Q() if len(ids) == limit else id_in("pk", bulk.id_list(ids))


def selectivity_limit() -> int:
    """The number of matching rows at which an index lookup and an ordered scan cost the same."""
    return math.isqrt(PAGE_ROWS * estimated_row_count()) + 1


def id_in(field: str, ids: Ids) -> Q:
    """The condition `field IN ids`. On PostgreSQL it uses `= ANY(ARRAY(...))`, which the planner assumes is short.

    Given a plain IN, it may scan every row in order.
    """
    if connection.vendor == "sqlite":
        return Q(**{f"{field}__in": ids})
    return Q(Func(F(field), ids, template="%(expressions)s)", arg_joiner=" = ANY(ARRAY", output_field=BooleanField()))


def unindexed(condition: Q | Exists) -> Q:
    """Wrap `condition` so that it is tested row by row, and neither database uses a join or an index for it."""
    return Q(Func(condition, template="((%(expressions)s) IS TRUE)", output_field=BooleanField()))


def has_part_in(categories: QuerySet[Category]) -> Q:
    """The condition that a row is split, with a part in one of `categories`."""
    return id_in("pk", Split.in_force().filter(category__in=categories).values("transaction"))


def hints_for_filters(values: dict[str, Any], *, one_page: bool) -> list[Q]:
    """Index hints for a FilterSet's cleaned data. They change the query plan, but never which rows match."""
    if any(values.get(name) for name in SELECTIVE_FILTERS):
        return []
    limit = None if one_page else min(estimated_row_count() // ROWS_SCANNED_FOR_A_LOOKUP + 1, MOST_IDS)
    hints = [index_hint(condition, index=index, limit=limit) for index, condition in _indexed_conditions(values)]
    hints += [_related_hint(name, values[name]) for name in filter(values.get, RELATED_FILTERS)]
    if one_page and not any(hints) and (condition := _unindexed_condition(values)):
        hints.append(index_hint(condition, index=None))
    return hints


def _indexed_conditions(values: dict[str, Any]) -> Iterator[tuple[str | None, Q]]:
    """Yield the indexed field and a matching condition for each active filter that has an index."""
    set_by = (values.get("status"), values.get("source"))
    if Transaction.Source.PERSON in set_by:
        yield "customer", Q(source=Transaction.Source.PERSON)
    if Transaction.Source.RULE in set_by:
        yield "rule_id", Q(rule_id__isnull=False)
    if "accepted" in set_by:
        yield "auto_accepted", Q(auto_accepted=True)
    if values.get("unfamiliar"):
        yield "unfamiliar", Q(unfamiliar=True)
    if in_range := amount_index.rough_amount_between(values.get("amount_min"), values.get("amount_max")):
        yield "rough_amount", in_range
    if (highest := values.get("confidence_max")) is not None and highest < LOW_CONFIDENCE:
        yield "confidence", Q(confidence__lt=LOW_CONFIDENCE, confidence__lte=highest)
    asked = values | {
        "model_version_id": values.get("model_version"),
        "currency": (values.get("currency") or "").upper(),
    }
    if few_valued := {name: asked[name] for name in FEW_VALUED_FIELDS if asked.get(name)}:
        yield "category", Q(**few_valued)
    for name in filter(values.get, INDEXED_ENRICHMENT_FIELDS):
        yield None, Q(Exact(Lower(name), Lower(Value(values[name])))) & ~Q(**{name: ""})


def _unindexed_condition(values: dict[str, Any]) -> Q:
    """What no index serves. To find a few such rows, the table is read several times faster as stored than by date."""
    lookups = {"confidence__gte": values.get("confidence_min"), "confidence__lte": values.get("confidence_max")}
    if len(reference := values.get("reference") or "") in range(1, TRIGRAM):
        lookups["reference__mentions"] = reference
    return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})


def _related_hint(name: str, text: str) -> Q:
    field, find_related = RELATED_FILTERS[name]
    related = find_related(text)
    if field != "category":
        return index_hint(id_in(field, related.values("pk")), index=field)
    # Categories differ greatly in size, so the planner is given their codes instead of a subquery.
    hint = index_hint(Q(category__in=list(related)), index=field)
    return hint | has_part_in(related) if hint else hint
