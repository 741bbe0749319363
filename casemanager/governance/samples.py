"""Governance for the sample customers: live fraud rules, a dataset, reports, and a bank that changes its wording."""

from datetime import timedelta

import polars as pl

from casemanager.cases.samples import open_short_history
from casemanager.governance.drifting import RECENT
from casemanager.governance.models import DriftRun, Incident, Validation
from casemanager.governance.promotion import give_approval, promote
from casemanager.governance.tasks import start_monitoring, weigh_versions
from transactions.access.roles import Role
from transactions.alerts.rulesets import proposed_rules
from transactions.learning.datasets import freeze
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Account, Transaction
from transactions.ledger.samples import SampleCustomer, sample_user

BANKS = ("Macquarie", "Bendigo", "Bankwest", "Suncorp", "ING", "BOQ")


def add_samples(samples: list[SampleCustomer]) -> None:
    _change_a_banks_wording(samples)
    if rules := proposed_rules(sample=True):
        change = promote(
            rules, by=sample_user(Role.ADMIN), reason="The first rules for the sample customers.", override=True
        )
        if change.status == change.Status.WAITING:
            give_approval(change, approves=True, by=sample_user(Role.ADMIN, 2))
    if Transaction.objects.reviewed().filter(customer__is_sample=True).exists():
        freeze(by=sample_user(Role.ANALYST), sample=True, note="The sample customers' simulated labels")
    start_monitoring(sample=True)
    weigh_versions.enqueue(by=None, kind=ModelVersion.Kind.CLASSIFIER, sample=True)


def _change_a_banks_wording(samples: list[SampleCustomer]) -> None:
    from ml.simulator.simulate import simulate
    from ml.stress import move_bank
    from transactions.statements.samples import import_business

    end = max(sample.rows["date"][-1] for sample in samples)
    bank = min(BANKS, key=lambda name: Account.objects.filter(customer__is_sample=True, bank=name).count())
    simulation = simulate(customers=3, months=4, seed=58, end=end, scenarios=["healthy"], bank=bank)
    rows = simulation.rows
    changed = (rows["bank"] == bank) & (rows["date"] > end - RECENT + timedelta(days=5))
    rows = rows.with_columns(description=pl.when(changed).then(move_bank(rows)["description"]).otherwise("description"))
    applicant, *_ = [import_business(business, rows) for business in simulation.businesses]
    open_short_history(applicant)


def delete_samples() -> None:
    """What was measured on the samples, but belongs to no sample customer or sample model."""
    for model in (Incident, DriftRun, Validation):
        model.objects.filter(is_sample=True).delete()
