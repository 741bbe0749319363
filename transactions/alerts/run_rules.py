"""Running the live rules, and raising an alert for each row that meets one."""

import json
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from django.db.models import QuerySet
from numpy.typing import NDArray

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.signals import SIGNALS
from ml.symbolic.tree import columns_of
from transactions.alerts import rule_features, rulesets
from transactions.alerts.models import Alert
from transactions.learning.models import ModelVersion
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Customer, Transaction

UNJUDGED = pl.col("verdict").is_null() & pl.col("alert").is_null()


def open_alerts(customer: Customer) -> QuerySet[Alert]:
    return Alert.objects.of_customers([customer.pk]).open()


def run_live_rules(
    customers: QuerySet[Customer],
    *,
    statements: list[int] | None = None,
    atomic: Atomic,
    progress: Callable[[float], None] = lambda done: None,
) -> int:
    """Check the customers' rows, or those from some `statements`, and count the alerts raised."""
    raised, is_chosen = 0, pl.lit(True) if statements is None else pl.col("statement_id").is_in(statements)
    for sample in (False, True):
        ids = list(customers.filter(is_sample=sample).values_list("pk", flat=True))
        if not ids or (version := rulesets.live_rules(sample=sample)) is None:
            continue
        for batch, flagged in enumerate(_flagged_customers(ids, rulesets.rules_of(version), is_chosen)):
            wholes = rule_features.features(flagged)
            raised += sum(raise_alerts(rows.filter(is_chosen), version, atomic=atomic) for rows in wholes)
            progress(batch * rule_features.CUSTOMERS_PER_BATCH / len(ids))
    return raised


def _flagged_customers(customers: list[int], rules: rulesets.RuleSet, is_chosen: pl.Expr) -> Iterator[list[int]]:
    """For each batch, those with a chosen row that would get an alert, found from only the features that `rules` read.

    An alert stores every feature, but few customers have one, so the rest are computed only for these.
    """
    if not rules:
        return
    read = {name for rule in rules.values() for name in columns_of(rule.condition)}
    for rows in rule_features.features(customers, read):
        rows = rows.filter(is_chosen, UNJUDGED)
        yield rows["customer_id"].gather(_met(rows, rules).nonzero()[0]).unique().to_list()


def raise_alerts(rows: pl.DataFrame, version: ModelVersion, *, atomic: Atomic) -> int:
    """Create alerts for rows from `rule_features.features`, skipping those that already have a label or an alert."""
    rules = rulesets.rules_of(version)
    if not rules:
        return 0
    alerts = _alerts(rows.filter(UNJUDGED), rules, version)
    write_in_batches(alerts, _store, atomic=atomic)
    return len(alerts)


def _store(alerts: pl.DataFrame) -> None:
    bulk.insert(Alert, alerts, skip_existing=True)
    flagged = Transaction.objects.filter(pk__in=bulk.id_list(alerts["transaction_id"]))
    findings_changed.send(Alert, customers=list(flagged.values_list("customer", flat=True).distinct()))


def _met(rows: pl.DataFrame, rules: rulesets.RuleSet) -> NDArray[np.bool_]:
    """Shape (rows, rules)."""
    evaluator = Evaluator(rows)
    return np.column_stack([evaluator.flags(rule) for rule in rules.values()])


def _alerts(rows: pl.DataFrame, rules: rulesets.RuleSet, version: ModelVersion) -> pl.DataFrame:
    met = _met(rows, rules)
    flagged = np.flatnonzero(met.any(axis=1))
    patterns, which = np.unique(met[flagged], axis=0, return_inverse=True)
    subsets = [{name: rules[name] for name, is_met in zip(rules, each, strict=True) if is_met} for each in patterns]
    return rows[flagged].select(
        transaction_id="id",
        version_id=pl.lit(version.pk),
        rule_names=pl.Series([", ".join(subset) for subset in subsets], dtype=pl.String).gather(which),
        rules=pl.Series([json.dumps(rulesets.to_data(subset)) for subset in subsets], dtype=pl.String).gather(which),
        features=pl.struct(*SIGNALS).struct.json_encode(),
    )
