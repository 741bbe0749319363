"""A customer's rows, enriched, classified and ruled again in memory, as they would be without one person's acts."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import polars as pl
from django.db.models import Q

from core.db import bulk
from lending.cashflow.books import SplitPart
from ml.enrichment.lists import Lists
from transactions.enrichment.enrich import enrich_rows
from transactions.enrichment.lists import current_lists
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version
from transactions.ledger.counterparties import current_merges
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows
from transactions.ledger.models import Counterparty, Customer, Label, Split, Transaction
from transactions.review.categorise import categorise_new
from transactions.review.match_rules import active_rules
from transactions.review.models import Rule

MODEL, PERSON = Transaction.Source.MODEL.value, Transaction.Source.PERSON.value
REWORKED_COLUMNS = ("counterparty", "channel", "kind", "tag", "category", "source", "probabilities")


class Rework(IntEnum):
    """What must be done to the customer's rows once an act is reversed. Each step includes those before it."""

    NOTHING = 0
    APPLY_RULES = 1
    CLASSIFY = 2
    ENRICH = 3


@dataclass(frozen=True)
class RowContext:
    """What shapes a customer's rows besides their labels. It is small, so it can be read while acts are reversed."""

    customer: Customer
    accounts: pl.DataFrame
    lists: Lists
    merges: pl.DataFrame
    rules: list[Rule]

    @classmethod
    def read(cls, pk: int) -> Self:
        customer = Customer.objects.prefetch_related("accounts").get(pk=pk)
        accounts = bulk.load(customer.accounts.all(), "bank", account_id="id", account_name="name", account_type="type")
        return cls(customer, accounts, current_lists(), current_merges(), active_rules([pk]))


def rework_rows(context: RowContext, rework: Rework, *, labels: pl.DataFrame, teaching: list[int]) -> pl.DataFrame:
    """The `id`, `label_id` and `REWORKED_COLUMNS` of every row. Nothing is stored.

    `labels` has an `id` for each row whose label is replaced, with its `label_id` and `category`, or nulls for none.
    `teaching` are the ids of actions that teach the model, although they are stored as not doing so.
    """
    stored = Transaction.objects.ready().filter(customer=context.customer)
    rows = load_rows(stored, "source", "predicted_id", "probabilities", "counterparty_id")
    rows = rows.update(context.accounts, on="account_id").with_columns(industry=pl.lit(context.customer.industry))
    rows = _relabelled(rows, labels)
    if rework >= Rework.ENRICH and len(rows):
        rows = _enriched(rows, context)
    is_unreviewed = pl.col("source") != PERSON
    if rework >= Rework.CLASSIFY and len(unreviewed := rows.filter(is_unreviewed)):
        version = live_classifier_version(sample=context.customer.is_sample)
        said = classify(unreviewed, version, own=_teaching_rows(rows, context.customer, teaching), history=rows)
        rows = rows.update(said.select("predicted_id", "probabilities", id=unreviewed["id"]), on="id")
    ruled = categorise_new(rows.filter(is_unreviewed).with_columns(auto_accepted=False), context.rules)
    rows = rows.update(ruled.select("id", "source", category="category_id"), on="id")
    return rows.select("id", "label_id", *REWORKED_COLUMNS)


def split_parts(rows: pl.DataFrame, customer: int) -> tuple[SplitPart, ...]:
    """The parts of the labels that reworked `rows` have."""
    stored = Split.objects.filter(transaction__customer=customer).order_by("pk")
    parts = bulk.load(stored, "category_id", "amount", "label_id", row="transaction_id")
    in_force = parts.join(rows, on="label_id", how="semi", maintain_order="left")
    return tuple(map(SplitPart._make, in_force.select("row", "category_id", "amount").iter_rows()))


def _relabelled(rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    source = pl.when(pl.col("label_id").is_null()).then(pl.lit(MODEL)).otherwise(pl.lit(PERSON))
    rows = rows.update(labels.with_columns(source=source), on="id", include_nulls=True)
    return rows.with_columns(category=pl.coalesce("category", "predicted_id"))


def _enriched(rows: pl.DataFrame, context: RowContext) -> pl.DataFrame:
    fresh = enrich_rows(rows, [context.customer], lists=context.lists, merges=context.merges)
    keys = fresh["counterparty"]
    ids = bulk.load_where_in(Counterparty.objects.all(), "key", keys.unique().to_list(), "key", "id")
    counterparties = keys.replace_strict(ids["key"], ids["id"], default=None, return_dtype=pl.Int64)
    return rows.with_columns(*fresh.select("counterparty", *ENRICHMENT_COLUMNS), counterparty_id=counterparties)


def _teaching_rows(rows: pl.DataFrame, customer: Customer, teaching: list[int]) -> pl.DataFrame:
    teaches = Q(action__teaches=True) | Q(action__in=bulk.id_list(teaching))
    labels = bulk.load(Label.objects.filter(teaches, transaction__customer=customer), label_id="id")
    return rows.filter(source=PERSON).join(labels, on="label_id", how="semi", maintain_order="left")
