"""Sample governance data: groups large enough for fairness checks, a bank with drift, and a candidate model."""

from datetime import date, timedelta
from itertools import cycle, product

import polars as pl
from django.db import transaction

from casemanager.demo.cases import open_short_history
from casemanager.demo.customers import SampleCustomer
from casemanager.demo.jobs import reserving
from casemanager.demo.users import sample_user
from casemanager.governance import tasks
from casemanager.governance.drift import RECENT
from casemanager.governance.promotion import give_approval, promote
from core.access.roles import Role
from transactions.alerts.rulesets import proposed_rules
from transactions.learning.datasets import freeze
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Transaction
from transactions.review.backlog import refresh_backlogs

REWORDING_BANK, STEADY_BANK = "Macquarie", "Bendigo"
INDUSTRIES, STATES = ("Grocer", "Wholesale"), ("NSW", "VIC")
CUSTOMERS_PER_GROUP, MONTHS = 3, 4


def promote_rules(samples: list[SampleCustomer]) -> None:
    if rules := proposed_rules(sample=True):
        reason = "The first rules for the sample customers. They are validated next."
        change = promote(rules, by=sample_user(Role.ADMIN), reason=reason, override=True)
        if change.status == change.Status.WAITING:
            give_approval(change, approves=True, by=sample_user(Role.ADMIN, 2))


def add_reviewed_customers() -> None:
    """Add fully reviewed customers to measure the models on, and queue the jobs that measure them."""
    panel = _import_customers(end=Transaction.objects.filter(customer__is_sample=True).latest("date").date)
    _label_every_row(panel)
    open_short_history(panel[0])
    analyst = sample_user(Role.ANALYST)
    dataset = freeze(by=analyst, sample=True, note="The sample customers' simulated labels")
    with reserving():
        tasks.start_monitoring(sample=True)
        tasks.train_and_measure.enqueue(by=analyst, dataset=dataset.pk, sample=True)


def _import_customers(*, end: date) -> list[SampleCustomer]:
    """Import twelve businesses, split evenly by bank, industry and state. One bank has recently changed its wording."""
    from casemanager.demo.customers import import_business
    from ml.simulator.simulate import simulate
    from ml.stress import reword

    panel, states = [], cycle(STATES)
    for seed, (bank, industry) in enumerate(product((REWORDING_BANK, STEADY_BANK), INDUSTRIES), start=58):
        simulation = simulate(
            customers=CUSTOMERS_PER_GROUP,
            months=MONTHS,
            seed=seed,
            end=end,
            scenarios=["healthy"],
            bank=bank,
            industry=industry,
            simple=True,
        )
        changed = (pl.col("bank") == REWORDING_BANK) & (pl.col("date") > end - RECENT + timedelta(days=5))
        reworded = pl.when(changed).then(reword(simulation.rows)["description"]).otherwise("description")
        rows = simulation.rows.with_columns(description=reworded)
        for business in simulation.businesses:
            business.state = next(states)
            panel.append(import_business(business, rows))
    return panel


@transaction.atomic
def _label_every_row(panel: list[SampleCustomer]) -> None:
    """Every row gets the simulator's true label, so none waits in the review queue."""
    bookkeeper = sample_user(Role.BOOKKEEPER)
    for sample in panel:
        rows = lock(sample.customer.transactions.all()).join(sample.rows.select("id", given="category"), on="id")
        label_locked(rows, by=bookkeeper, kind=Action.Kind.IMPORT)
    refresh_backlogs([sample.customer.pk for sample in panel])
