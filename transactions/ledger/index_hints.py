"""Leading the database to the index of any chosen filter that few transactions meet."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from transactions.ledger import amount_index, query_plans
from transactions.ledger.models import Account, Category, Counterparty, Customer, Transaction
from transactions.ledger.models.transactions import INDEXED_FACTS

NARROW_ALREADY = ("customer", "account", "ids")
# Filters that name things which a row refers to: the row's field, and the things.
BY_NAME: dict[str, tuple[str, Callable[[str], QuerySet[Any]]]] = {
    "customer_name": ("customer", lambda text: Customer.objects.named(text)),
    "industry": ("customer", lambda text: Customer.objects.filter(industry__iexact=text)),
    "bank": ("account", lambda text: Account.objects.filter(bank__iexact=text)),
    "counterparty_name": ("counterparty", lambda text: Counterparty.objects.filter(name__icontains=text)),
    "category": ("category", lambda code: Category.objects.filter(code=code)),
    "role": ("category", lambda role: Category.objects.filter(role=role)),
}


def shortcuts(chosen: dict[str, Any]) -> list[Q]:
    """Conditions that every row which meets the `chosen` filters also meets."""
    if any(chosen.get(name) for name in NARROW_ALREADY):
        return []
    return [query_plans.if_few(condition, index=index) for index, condition in _indexed(chosen)]


def _indexed(chosen: dict[str, Any]) -> Iterator[tuple[str | None, Q]]:
    """For each chosen filter that an index can serve, the index's field and the rows that it leads to."""
    set_by = (chosen.get("status"), chosen.get("source"))
    if Transaction.Source.PERSON in set_by:
        yield "customer", Q(source=Transaction.Source.PERSON)
    if Transaction.Source.RULE in set_by:
        yield "rule_id", Q(rule_id__isnull=False)
    if "accepted" in set_by:
        yield "auto_accepted", Q(auto_accepted=True)
    if chosen.get("unfamiliar"):
        yield "unfamiliar", Q(unfamiliar=True)
    if in_range := amount_index.roughly_between(chosen.get("amount_min"), chosen.get("amount_max")):
        yield "rough_amount", in_range
    for name in filter(chosen.get, INDEXED_FACTS):
        yield None, Q(Exact(Lower(name), Lower(Value(chosen[name])))) & ~Q(**{name: ""})
    for name in filter(chosen.get, BY_NAME):
        field, named = BY_NAME[name]
        things = named(chosen[name])
        # Categories differ greatly in size, so the database is told which they are.
        yield (
            field,
            Q(category__in=list(things)) if field == "category" else query_plans.among(field, things.values("pk")),
        )
