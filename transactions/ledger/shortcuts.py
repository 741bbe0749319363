"""Leading the database to the index of any chosen filter that few transactions meet."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from transactions.ledger import amounts, paging
from transactions.ledger.models import Account, Category, Counterparty, Customer, Transaction
from transactions.ledger.models.transactions import INDEXED_FACTS

NARROW_ALREADY = ("customer", "account", "ids")


def shortcuts(chosen: dict[str, Any]) -> list[Q]:
    """Conditions that every row which meets the `chosen` filters also meets."""
    if any(chosen.get(name) for name in NARROW_ALREADY):
        return []
    return [paging.if_few(condition, index=index) for index, condition in _indexed(chosen)]


def _indexed(chosen: dict[str, Any]) -> Iterator[tuple[str | Lower, Q]]:
    """For each chosen filter that an index can serve, the index's field and the rows that it leads to."""
    set_by = (chosen.get("status"), chosen.get("source"))
    if Transaction.Source.PERSON in set_by:
        yield "customer", Q(source=Transaction.Source.PERSON)
    if Transaction.Source.RULE in set_by:
        yield "rule_id", Q(rule_id__isnull=False)
    if "accepted" in set_by:
        yield "auto_accepted", Q(auto_accepted=True)
    if chosen.get("category"):
        yield "category", Q(category=chosen["category"])
    if in_range := amounts.roughly_between(chosen.get("amount_min"), chosen.get("amount_max")):
        yield "rough_amount", in_range
    for name in filter(chosen.get, INDEXED_FACTS):
        yield Lower(name), Q(Exact(Lower(name), Lower(Value(chosen[name])))) & ~Q(**{name: ""})
    for name, index, named, lookup in (
        ("industry", "customer", Customer.objects, "industry__iexact"),
        ("bank", "account", Account.objects, "bank__iexact"),
        ("counterparty_name", "counterparty", Counterparty.objects, "name__icontains"),
        ("role", "category", Category.objects, "role"),
    ):
        if chosen.get(name):
            yield index, paging.among(index, named.filter(**{lookup: chosen[name]}).values("pk"))
