"""Rules that people's corrections suggest."""

from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db.models import F

from core.access.roles import Can
from core.db import bulk
from transactions.ledger.categories import retired_categories
from transactions.ledger.models import Category, Counterparty, Customer, Label, Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.review.models import Rule

LATEST_LABELS = 5000
MIN_CORRECTIONS, MIN_CUSTOMERS = 2, 3
MAX_SUGGESTIONS = 5
COUNTERPARTY_KEY = ["customer_id", "counterparty_id", "direction"]


class RuleSuggestion(NamedTuple):
    """`rule` is not saved."""

    rule: Rule
    corrections: int
    customers: int


def suggest_rules(user: User, *, customer: int | None = None) -> list[RuleSuggestion]:
    """Suggest a rule for each counterparty that has none and was repeatedly corrected to one category.

    Where several real customers' corrections agree, the suggested rule is for all customers.
    """
    consistent = _consistent_corrections(user, customer)
    shared = (
        consistent.filter(~pl.col("is_sample"))
        .group_by("counterparty_id", "direction")
        .agg(pl.col("category_id").first(), pl.sum("corrections"), customers=pl.len(), kinds=pl.n_unique("category_id"))
        .filter(pl.col("customers") >= MIN_CUSTOMERS, pl.col("kinds") == 1, user.has_perm(Can.SUPERVISE))
    )
    own = consistent.filter(pl.col("corrections") >= MIN_CORRECTIONS).join(shared, on=COUNTERPARTY_KEY[1:], how="anti")
    found = pl.concat([own.with_columns(customers=1), shared], how="diagonal_relaxed")
    best = found.sort("customers", "corrections", "counterparty_id", descending=True).head(MAX_SUGGESTIONS)
    return [
        RuleSuggestion(
            Rule(
                customer=Customer.objects.filter(pk=each["customer_id"]).first(),
                counterparty=Counterparty.objects.get(pk=each["counterparty_id"]),
                direction=each["direction"],
                category=Category.objects.get(pk=each["category_id"]),
            ),
            each["corrections"],
            each["customers"],
        )
        for each in best.iter_rows(named=True)
    ]


def _consistent_corrections(user: User, customer: int | None) -> pl.DataFrame:
    labels = Label.objects.filter(of_visible_customers(user, "transaction__customer"), transaction__label=F("pk"))
    labels = labels.filter(action__teaches=True)
    if customer is not None:
        labels = labels.filter(transaction__customer=customer)
    elif user.has_perm(Can.VIEW_ALL):
        labels = labels.filter(pk__in=Label.objects.order_by("-pk").values("pk")[:LATEST_LABELS])
    latest = bulk.load(
        labels.filter(transaction__counterparty__isnull=False).order_by("-pk")[:LATEST_LABELS],
        "from_category_id",
        "from_source",
        **{name: f"transaction__{name}" for name in ("customer_id", "counterparty_id", "amount", "category_id")},
        is_sample="transaction__customer__is_sample",
    )
    corrected = (pl.col("from_category_id") != pl.col("category_id")) & (
        pl.col("from_source") != Transaction.Source.RULE.value
    )
    consistent = (
        latest.with_columns(direction=pl.when(pl.col("amount") < 0).then(pl.lit("out")).otherwise(pl.lit("in")))
        .group_by(COUNTERPARTY_KEY)
        .agg(pl.col("category_id", "is_sample").first(), corrections=corrected.sum(), kinds=pl.n_unique("category_id"))
        .filter(
            pl.col("kinds") == 1, pl.col("corrections") > 0, ~pl.col("category_id").is_in(list(retired_categories()))
        )
    )
    ruled = bulk.load_where_in(
        Rule.objects.current(), "counterparty", consistent["counterparty_id"].to_list(), *COUNTERPARTY_KEY
    )
    for_everyone = ruled.filter(pl.col("customer_id").is_null())
    return consistent.join(ruled, on=COUNTERPARTY_KEY, how="anti").join(
        for_everyone, on=COUNTERPARTY_KEY[1:], how="anti"
    )
