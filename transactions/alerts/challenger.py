"""The fraud challenger: boosted trees on the rules' features. The live one orders the open alerts, and says why."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from django.db.models import QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from ml.boosting.concepts import Concepts
from ml.boosting.model import BoostedModel, probability
from ml.boosting.reasons import BoostedReason, reasons_for
from ml.symbolic.signals import SIGNALS
from transactions.alerts.models import Alert
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version

KIND = ModelVersion.Kind.FRAUD_CHALLENGER
ALERTS_PER_BATCH = 2000

CONCEPTS: Concepts = {
    "Money passed straight out": ("share_of_recent_deposit", "cash_outs"),
    "Money sent back where it came from": ("days_since_other_way", "round_trips"),
    "A new payee or payer": ("new_counterparty", "counterparty_days"),
    "The size of the amount": ("amount", "times_usual", "times_largest", "times_counterparty_usual"),
    "A round or carefully chosen sum": ("round_to", "near_limit_deposits"),
    "The strain on the balance": ("balance_before", "share_of_balance"),
    "A burst of activity": ("count_today", "count_week", "pace", "counterparty_today", "tiny_new_charges"),
    "The timing": ("weekday", "day_of_month", "quiet_days", "history_days"),
    "The kind of payment": ("direction", "channel", "kind", "nature", "overseas"),
}

# Each customer's weeks take turns among four folds. A week stays whole, because a scheme's rows come close together.
FOLD = (pl.col("date").dt.epoch("d") // 7 + pl.col("customer_id")) % 4
HELD_OUT = FOLD == 0


def unseen_by(versions: Sequence[ModelVersion]) -> pl.Expr:
    """Selects the rows of `rule_features.features` that no challenger among `versions` learned from."""
    learned_to = max((version.settings["last_row"] for version in versions if version.kind == KIND), default=0)
    return HELD_OUT | (pl.col("id") > learned_to)


def score_alerts(alerts: QuerySet[Alert], *, atomic: Atomic) -> None:
    """Give the open ones among `alerts` the live challenger's opinion, or clear theirs if no challenger is live."""
    for sample in (False, True):
        theirs = alerts.filter(status=Alert.Status.OPEN, transaction__customer__is_sample=sample)
        if (version := live_version(KIND, sample=sample)) is None:
            with atomic():
                theirs.exclude(risk=None).update(risk=None, risk_version=None, risk_values=None)
        elif stale := list(theirs.exclude(risk_version=version).values_list("pk", flat=True)):
            model = BoostedModel.from_bytes(read_version(version))
            for ids in bulk.chunks(stale, ALERTS_PER_BATCH):
                stored = bulk.load_where_in(Alert.objects.all(), "pk", ids, "id", "features")
                scored = _scored(stored, model).with_columns(risk_version_id=version.pk)
                write_in_batches(scored, lambda part: bulk.update(Alert, part), atomic=atomic)


def _scored(stored: pl.DataFrame, model: BoostedModel) -> pl.DataFrame:
    # An alert may be older than a feature, which then counts as missing.
    rows = pl.DataFrame([json.loads(text) for text in stored["features"]], infer_schema_length=None)
    rows = rows.with_columns(pl.lit(None).alias(name) for name in model.columns if name not in rows.columns)
    values = model.explain(rows).values.select(pl.struct(pl.all()).struct.json_encode()).to_series()
    return stored.select("id", risk=probability(model.log_odds(rows)), risk_values=values)


def risk_reasons(alert: Alert) -> list[BoostedReason]:
    return reasons_for(alert.risk_values or {}, CONCEPTS, lambda name: _fact(name, alert.features))


def _fact(name: str, features: Mapping[str, Any]) -> str:
    value = features.get(name)
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, int | float):
        value = f"{value:,.2f}".removesuffix(".00")
    return f"{SIGNALS[name].words}: {(value or 'none').replace('_', ' ')}"
