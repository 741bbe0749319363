"""The signals monitored for drift, counted per customer in the recent period and the reference period."""

from collections.abc import Callable, Iterator
from datetime import date
from math import ceil
from typing import NamedTuple

import polars as pl
from django.db.models import F, Q

from casemanager.governance.model_kinds.scorecard import load_case_features
from core.db import bulk
from core.text import one_spelling
from lending.cases.customer_groups import customers_in_groups
from lending.cases.models import Case, Decision
from lending.scoring.features import FEATURES
from ml.drift import ALL, count_words
from transactions.alerts.models import Alert
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import category_names
from transactions.ledger.models import Account, Transaction, Wording

Kind = ModelVersion.Kind
CUSTOMER_BATCH_SIZE, MAX_CUSTOMERS = 200, 2000
MAX_REFERENCE_ROWS = 250_000
# Rows are sampled by Fibonacci hashing of their ids, which spreads them evenly and avoids weekly patterns.
BUCKETS, BUCKET_STEP = 987, 610
UNSURE_BELOW = 0.8
AMOUNT_BANDS = {
    100_00: "amounts under 100",
    1000_00: "amounts from 100 to 1,000",
    10_000_00: "amounts from 1,000 to 10,000",
}
UNIT = ["customer", "bank", "recent"]
COUNTS = pl.Schema(
    {"customer": pl.Int64(), "bank": pl.String(), "recent": pl.Boolean(), "bin": pl.String(), "count": pl.Int64()}
)


class DriftSignal(NamedTuple):
    """`limit` names a field of `Limits`. A signal that `is_rate` breaches its limit only by rising."""

    title: str
    kind: ModelVersion.Kind
    limit: str
    is_rate: bool = False


SIGNALS = {
    "wording": DriftSignal("Wording", Kind.CLASSIFIER, "wording"),
    "channels": DriftSignal("Channels", Kind.CLASSIFIER, "mix"),
    "amounts": DriftSignal("Amounts", Kind.CLASSIFIER, "mix"),
    "categories": DriftSignal("Categories", Kind.CLASSIFIER, "mix"),
    "confidence": DriftSignal("Confidence", Kind.CLASSIFIER, "rate", is_rate=True),
    "unfamiliar": DriftSignal("Unfamiliar", Kind.CLASSIFIER, "rate", is_rate=True),
    "corrections": DriftSignal("Corrections", Kind.CLASSIFIER, "rate", is_rate=True),
    "case_features": DriftSignal("Case figures", Kind.SCORECARD, "mix"),
    "grades": DriftSignal("Grades", Kind.SCORECARD, "mix"),
    "overrides": DriftSignal("Overrides", Kind.SCORECARD, "rate", is_rate=True),
    "alerts": DriftSignal("Alerts", Kind.FRAUD_RULES, "alerts", is_rate=True),
}


class Periods(NamedTuple):
    reference_start: date
    reference_end: date
    recent_start: date
    recent_end: date

    def marked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `date` is in either period, with whether it is `recent`."""
        recent = pl.col("date") >= self.recent_start
        reference = pl.col("date").is_between(self.reference_start, self.reference_end)
        return rows.filter(recent | reference).with_columns(recent=recent)


def count_signals(periods: Periods, *, sample: bool, progress: Callable[[float], object]) -> pl.DataFrame:
    """Counts as `ml.drift` takes them, with each one's `signal`, `bank` and `industry`."""
    customers = customers_in_groups(sample=sample)
    counted = [*_count_case_signals(periods, customers, sample=sample)]
    watched = _monitored_customers(periods, customers["customer_id"])
    reference = Transaction.objects.filter(date__range=(periods.reference_start, periods.reference_end))
    share = MAX_REFERENCE_ROWS / max(reference.filter(customer__in=watched).count(), 1)
    for done, some in enumerate(bulk.chunks(watched, CUSTOMER_BATCH_SIZE)):
        progress(done * CUSTOMER_BATCH_SIZE / len(watched))
        counted += _count_transaction_signals(periods, list(some), reference_share=share)
    counts = pl.concat(
        frame.select(COUNTS.names()).cast(COUNTS).with_columns(signal=pl.lit(name)) for name, frame in counted
    )
    industries = customers.select(one_spelling("industry"), customer="customer_id")
    return counts.join(industries, on="customer").with_columns(one_spelling("bank"))


def _monitored_customers(periods: Periods, customers: pl.Series) -> list[int]:
    """The customers to count. Beyond `MAX_CUSTOMERS`, sample the recently active ones, and fewer of the others."""
    lately = Transaction.objects.filter(date__range=(periods.recent_start, periods.recent_end))
    is_recent = customers.is_in(bulk.load(lately.distinct(), "customer_id")["customer_id"].implode())
    samples = ((customers.filter(is_recent), MAX_CUSTOMERS), (customers.filter(~is_recent), MAX_CUSTOMERS // 2))
    return sorted(customer for ids, most in samples for customer in ids.sort().sample(min(len(ids), most), seed=0))


def _count_transaction_signals(
    periods: Periods, customers: list[int], *, reference_share: float
) -> Iterator[tuple[str, pl.DataFrame]]:
    stored = Transaction.objects.ready().filter(customer__in=customers)
    in_periods = stored.filter(date__range=(periods.reference_start, periods.recent_end))
    fields = ("id", "account_id", "date", "amount", "wording_id", "channel", "predicted_id", "confidence", "unfamiliar")
    accounts = bulk.load(
        Account.objects.filter(customer__in=customers), "bank", account_id="id", customer="customer_id"
    )
    labels = bulk.load(in_periods.reviewed(), "account_id", "date", "predicted_id", "category_id")
    alerts = bulk.load(Alert.objects.of_customers(customers), id="transaction_id")["id"]
    drawn = in_periods.alias(bucket=F("pk") * BUCKET_STEP % BUCKETS).filter(
        Q(date__gte=periods.recent_start) | Q(bucket__lt=ceil(reference_share * BUCKETS))
    )
    rows = periods.marked(bulk.load(drawn, *fields)).join(accounts, on="account_id")

    wordings = rows.group_by(*UNIT, "wording_id").len("count")
    texts = bulk.load_where_in(
        Wording.objects.all(), "pk", wordings["wording_id"].unique().to_list(), "text", wording_id="id"
    )
    yield "wording", count_words(wordings.join(texts, on="wording_id"), UNIT)

    size = pl.col("amount").abs()
    bands = (pl.when(size < below).then(pl.lit(band)) for below, band in AMOUNT_BANDS.items())
    yield "amounts", _count(rows, pl.coalesce(*bands, pl.lit("amounts of 10,000 or more")))
    yield "channels", _count(rows, pl.format("the channel “{}”", pl.col("channel").replace("", "unknown")))
    yield "categories", _count(rows, pl.format("“{}”", pl.col("predicted_id").replace(category_names())))
    yield "confidence", _count(rows, _when(pl.col("confidence") < UNSURE_BELOW, f"rows under {UNSURE_BELOW:.0%} sure"))
    yield "unfamiliar", _count(rows, _when(pl.col("unfamiliar"), "unfamiliar rows"))
    yield "alerts", _count(rows, _when(pl.col("id").is_in(alerts.implode()), "rows with a fraud alert"))
    corrected = _when(pl.col("category_id") != pl.col("predicted_id"), "reviewed rows that were corrected")
    yield "corrections", _count(periods.marked(labels).join(accounts, on="account_id"), corrected)


def _count_case_signals(
    periods: Periods, customers: pl.DataFrame, *, sample: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Count the case signals. Cases are few, so all those before the recent period form the reference."""

    def in_units(rows: pl.DataFrame, day: pl.Expr) -> pl.DataFrame:
        recent = day >= periods.recent_start
        return rows.join(customers, on="customer_id").with_columns(customer="customer_id", recent=recent)

    cases = load_case_features(Case.objects.filter(customer__is_sample=sample), "applied_on", "grade")
    cases = in_units(cases, pl.col("applied_on"))
    yield "grades", _count(cases, pl.format("grade {}", "grade"))
    high = [
        _when(pl.col(name) > pl.col(name).filter(~pl.col("recent")).median(), f"cases with a high “{feature.title}”")
        for name, feature in FEATURES.items()
    ]
    yield "case_features", _count(cases, *high)
    decided = Decision.objects.in_force().filter(case__customer__is_sample=sample)
    decisions = bulk.load(decided, "at", "verdict", "recommendation", customer_id="case__customer_id")
    # A referral recommends neither verdict, so deciding one overrides nothing.
    decisions = in_units(decisions.filter(pl.col("recommendation") != "refer"), pl.col("at").dt.date())
    overridden = _when(pl.col("verdict") != pl.col("recommendation"), "decisions against the recommendation")
    yield "overrides", _count(decisions, overridden)


def _when(condition: pl.Expr, name: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(name))


def _count(rows: pl.DataFrame, *bins: pl.Expr) -> pl.DataFrame:
    each = (rows.with_columns(bin=one).group_by(*UNIT, "bin").len("count") for one in (pl.lit(ALL), *bins))
    return pl.concat(each).drop_nulls("bin")
