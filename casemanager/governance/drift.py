"""Detects drift for each bank, for each industry, and overall."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any

import polars as pl
from django.utils import timezone

from casemanager.governance.drift_signals import SIGNALS, Periods, count_signals
from casemanager.governance.models import DriftRun, Limits
from casemanager.governance.models.monitoring import worst_verdict
from ml import drift
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction

RECENT, REFERENCE, MIN_REFERENCE = timedelta(days=30), timedelta(days=365), timedelta(days=60)
DAY = timedelta(days=1)
MAX_GROUPS = 60


def find_drift(
    *, sample: bool, today: date | None = None, progress: Callable[[float], object] = lambda done: None
) -> DriftRun | None:
    """Return an unsaved `DriftRun`, or None if there are no transactions."""
    rows = Transaction.objects.ready().filter(customer__is_sample=sample, date__lte=today or timezone.localdate())
    if not (end := rows.order_by("-date").values_list("date", flat=True).first()):
        return None
    periods, follows_training = _periods(end, sample=sample)
    counts, limits = count_signals(periods, sample=sample, progress=progress), Limits.in_force()
    banks = list(_groups(counts, "bank", limits))
    # Leave out drifting banks, or one bank's change would be reported again for each industry that uses it.
    drifting = [bank["name"] for bank in banks if bank["verdict"] == "breach"]
    rest = counts.filter(~pl.col("bank").is_in(drifting), pl.col("signal") != "wording")
    groups = [*banks, *_groups(rest, "industry", limits), *_groups(rest.with_columns(all=pl.lit("All")), "all", limits)]
    counted = int(counts.filter(signal="amounts", bin=drift.ALL)["count"].sum())
    return DriftRun(
        is_sample=sample, **periods._asdict(), follows_training=follows_training, rows=counted, groups=groups
    )


def _periods(end: date, *, sample: bool) -> tuple[Periods, bool]:
    """Return the periods to compare, and whether the reference is the live classifier's training period.

    Otherwise the reference is the previous year. It includes unlabelled rows, because people tend to label the unusual
    ones.
    """
    start = end - RECENT + DAY
    live = live_version(ModelVersion.Kind.CLASSIFIER, sample=sample)
    if live and live.dataset and live.dataset.is_sample == sample and live.dataset.summary["dates"]:
        first, last = map(date.fromisoformat, live.dataset.summary["dates"])
        last = min(last, start - DAY)
        first = max(first, last - REFERENCE)
        stored = Transaction.objects.filter(customer__is_sample=sample, date__range=(first, last))
        if last - first >= MIN_REFERENCE and stored.exists():
            return Periods(first, last, start, end), True
    return Periods(start - REFERENCE, start - DAY, start, end), False


def _groups(counts: pl.DataFrame, by: str, limits: Limits) -> Iterator[dict[str, Any]]:
    sizes = counts.filter("recent").group_by(by).agg(size=pl.col("customer").n_unique())
    for name, customers in sizes.sort("size", by, descending=[True, False]).head(MAX_GROUPS).iter_rows():
        parts = counts.filter(pl.col(by) == name).partition_by("signal") if customers >= drift.MIN_CUSTOMERS else []
        readings = {part["signal"][0]: asdict(_test_signal(part, limits)) for part in parts}
        if readings:  # With no labels there are no counts, but the correction rate is still unknown.
            readings.setdefault("corrections", asdict(drift.DriftResult("unknown")))
        verdict = worst_verdict(reading["verdict"] for reading in readings.values())
        yield {"by": by, "name": name, "customers": customers, "verdict": verdict, "readings": readings}


def signals_with(verdict: str, group: dict[str, Any]) -> list[str]:
    return [name for name in SIGNALS if group["readings"].get(name, {}).get("verdict") == verdict]


def _test_signal(counts: pl.DataFrame, limits: Limits) -> drift.DriftResult:
    signal = SIGNALS[name := counts["signal"][0]]
    if name == "wording":
        return drift.vocabulary_shift(counts, limit=limits.share(signal.limit))
    return drift.distribution_shift(counts, limit=limits.share(signal.limit), only_rises=signal.is_rate)


def findings_of(group: dict[str, Any]) -> list[str]:
    """The group's breaches, in words."""
    return [
        f"{SIGNALS[name].title}: {describe_move(name, *move)}."
        for name in signals_with("breach", group)
        for move in group["readings"][name]["moves"]
    ]


def describe_move(signal: str, what: str, before: float, now: float) -> str:
    what = f"rows with the word “{what}”" if signal == "wording" else what
    return f"{what} went from {before:.0%} to {now:.0%}"
