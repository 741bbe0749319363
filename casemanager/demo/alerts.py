"""Fraud labels, rules and alerts for the sample customers."""

from collections.abc import Sequence

import polars as pl
from django.db import transaction

from casemanager.demo.customers import SampleCustomer
from casemanager.demo.users import sample_user
from core.access.roles import Role
from transactions.alerts import rule_features, rulesets
from transactions.alerts.fraud_labels import label_rows
from transactions.alerts.models import FraudLabel
from transactions.alerts.run_rules import raise_alerts

RULES = {
    "Money in and straight out": "amount >= 2500 and round_to >= 10 and share_of_recent_deposit > 0.9"
    ' and share_of_recent_deposit <= 1 and nature is not "own_transfer"',
    "Cash just under the reporting limit": 'direction is "in" and (channel is "cash" or channel is "atm")'
    " and amount >= 9000 and amount < 10000",
    "Large round sum, not from a lender": 'direction is "in" and amount >= 4000 and round_to >= 100'
    ' and kind is not "lender" and kind is not "government"'
    ' and nature is not "own_transfer" and nature is not "loan" and nature is not "owner"',
    "Large round sum to a new payee": 'direction is "out" and amount >= 4000 and round_to >= 10'
    ' and new_counterparty is "yes" and nature is not "own_transfer" and kind is not "tax_office"',
    "A card being tested": 'direction is "out" and amount < 5 and new_counterparty is "yes" and count_today >= 6',
}
LEFT_UNMARKED = 12


def add_samples(samples: Sequence[SampleCustomer]) -> None:
    """Label the simulated fraud, except the latest rows, which are left for the alerts to find."""
    frauds = pl.concat(sample.rows.filter("fraud").select("date", "id") for sample in samples).sort("date", "id")
    marked = frauds["id"].head(-LEFT_UNMARKED)
    label_rows(marked.to_list(), FraudLabel.Verdict.FRAUD, source=FraudLabel.Source.SIMULATED, by=None)
    rules = {name: rulesets.read_rule(text) for name, text in RULES.items()}
    version = rulesets.propose(rules, sample=True, by=sample_user(Role.ANALYST))
    for rows in rule_features.features([sample.customer.pk for sample in samples]):
        raise_alerts(rows, version, atomic=transaction.atomic)
