"""Simulated customers, so that a new install has something on every page."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from transactions.access.roles import Can, Role, users_who
from transactions.audit.models import Entry
from transactions.audit.trail import record
from transactions.learning.models import Dataset, ModelVersion
from transactions.ledger.models import Customer

SCENARIOS = ("healthy", "stacked", "gambler", "fraud", "fraud", "fraud")


def add_samples() -> None:
    """Only once in an install's life, so samples that were removed stay away."""
    from ml.simulator.simulate import simulate
    from transactions.statements.samples import import_business

    if Entry.objects.filter(action="samples.add").exists():
        return
    _delete_samples()  # Whatever an interrupted attempt left.
    end = timezone.localdate() - timedelta(days=3)
    simulation = simulate(customers=len(SCENARIOS), seed=2718, end=end, scenarios=SCENARIOS)
    samples = [import_business(business, simulation.rows) for business in simulation.businesses]
    for step in settings.SAMPLE_STEPS:
        import_string(step)(samples)
    for bookkeeper in users_who(Can.REVIEW).filter(groups__name=Role.BOOKKEEPER):
        bookkeeper.assigned_customers.add(*Customer.objects.filter(is_sample=True))
    record("samples.add", by=None)


@transaction.atomic
def remove_samples(*, by: User) -> None:
    record("samples.remove", by=by, customers=Customer.objects.filter(is_sample=True).count())
    _delete_samples()


@transaction.atomic
def _delete_samples() -> None:
    customers, versions = Customer.objects.filter(is_sample=True), ModelVersion.objects.filter(is_sample=True)
    files = [statement.file for customer in customers for statement in customer.statements.all()]
    files += [version.file for version in versions]
    customers.delete()
    versions.delete()
    Dataset.objects.filter(is_sample=True).delete()
    for file in files:
        transaction.on_commit(partial(file.delete, save=False))
