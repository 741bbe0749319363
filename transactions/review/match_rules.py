"""Matching rows against categorisation rules."""

from collections.abc import Iterable

import polars as pl
from django.db.models import Q, QuerySet

from core.text import fold_column
from transactions.ledger import search
from transactions.ledger.models import Category, Transaction
from transactions.review.models import Rule

MATCH_FIELDS = ("customer_id", "counterparty_id", "amount", "description")


def active_rules(customers: Iterable[int]) -> list[Rule]:
    """The rules that apply to any of these customers, in order."""
    active = Rule.objects.filter(Q(customer=None) | Q(customer__in=customers), is_active=True)
    return list(active.filter(category__is_retired=False).select_related("counterparty").in_order())


def first_match(rows: pl.DataFrame, rules: list[Rule]) -> pl.Series:
    """For each row, the index in `rules` of the first rule that it matches, or null."""
    numbered = rows.select(*MATCH_FIELDS).with_row_index("row")
    if any(rule.text for rule in rules):
        numbered = numbered.with_columns(fold_column(pl.col("description")))
    of_customer = numbered.partition_by("customer_id", as_dict=True) if any(r.customer_id for r in rules) else {}
    positions = pl.Series("place", dtype=pl.Int64).extend_constant(None, len(rows))
    for position, rule in reversed(list(enumerate(rules))):
        scope = of_customer.get((rule.customer_id,), numbered.clear()) if rule.customer_id else numbered
        positions.scatter(scope.filter(_condition(rule))["row"], position)
    return positions


def candidate_rows(rule: Rule) -> QuerySet[Transaction]:
    """A superset of the stored rows that `rule` matches, narrowed using indexes."""
    rows = Transaction.objects.ready()
    if rule.customer_id:
        rows = rows.filter(customer=rule.customer_id)
    if counterparty := _counterparty(rule):
        return rows.filter(counterparty=counterparty)
    return rows.filter(search.containing(rule.text)) if rule.text and not rule.customer_id else rows


def _condition(rule: Rule) -> pl.Expr:
    amount = pl.col("amount")
    conditions = [pl.lit(True)]
    if rule.direction != Category.Direction.EITHER:
        conditions.append(amount < 0 if rule.direction == Category.Direction.OUT else amount >= 0)
    if counterparty := _counterparty(rule):
        conditions.append(pl.col("counterparty_id") == counterparty)
    if rule.text:
        conditions.append(pl.col("description").str.contains(fold_column(pl.lit(rule.text)), literal=True))
    if rule.amount_min is not None:
        conditions.append(amount.abs() >= rule.amount_min)
    if rule.amount_max is not None:
        conditions.append(amount.abs() <= rule.amount_max)
    return pl.all_horizontal(conditions)


def _counterparty(rule: Rule) -> int | None:
    return (rule.counterparty.merged_into_id or rule.counterparty.pk) if rule.counterparty else None
