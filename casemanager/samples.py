"""Simulated customers, so that a new install has something on every page."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from casemanager.privacy import erasing
from casemanager.privacy.models import Erasure
from casemanager.privacy.sweeping import delete_jobs
from casemanager.privacy.tasks import queue_erasures
from explanations.models import Study
from transactions.access.roles import Can, users_who
from transactions.alerts.models import Search
from transactions.audit.models import Entry
from transactions.audit.trail import record
from transactions.jobs.models import Job, Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger.models import Customer
from transactions.ledger.samples import SAMPLE_USERS

SCENARIOS = ("healthy", "stacked", "gambler", "fraud", "fraud", "fraud")


def add_samples() -> None:
    """Only once in an install's life, so samples that were removed stay away."""
    from ml.simulator.simulate import simulate
    from transactions.statements.samples import import_business

    if Entry.objects.filter(action="samples.add").exists():
        return
    _erase_samples(by=None)  # Whatever an interrupted attempt left.
    end = timezone.localdate() - timedelta(days=3)
    simulation = simulate(customers=len(SCENARIOS), seed=2718, end=end, scenarios=SCENARIOS)
    samples = [import_business(business, simulation.rows) for business in simulation.businesses]
    for step in settings.SAMPLE_STEPS:
        import_string(step)(samples)
    for reviewer in users_who(Can.REVIEW):
        reviewer.assigned_customers.add(*(sample.customer for sample in samples))
    with transaction.atomic():
        record("samples.add", by=None)
        add_later_samples.enqueue(by=None, sample=True)


@task("Adding the rest of the samples", queue=Queue.BULK)
def add_later_samples(run: Run, sample: bool) -> None:
    _erase(Customer.objects.filter(is_sample=sample, created_at__gte=run.job.created_at), by=None)  # On a retry.
    for done, step in enumerate(settings.LATER_SAMPLE_STEPS):
        run.progress(done / len(settings.LATER_SAMPLE_STEPS))
        import_string(step)()


def remove_samples(*, by: User) -> None:
    """They are gone when this returns. A job then clears their wordings, and the database's free pages."""
    record("samples.remove", by=by, customers=Customer.objects.filter(is_sample=True).count())
    _erase_samples(by=by)


def _erase_samples(*, by: User | None) -> None:
    # The jobs go first, since one of them may still be adding customers.
    searches, studies = Search.objects.filter(is_sample=True), Study.objects.filter(is_sample=True)
    on_samples = Q(arguments__sample=True) | Q(pk__in=searches.values("job")) | Q(pk__in=studies.values("job"))
    by_sample_users = Q(created_by__username__startswith=SAMPLE_USERS, created_by__is_active=False)
    delete_jobs(Job.objects.filter(on_samples | by_sample_users), atomic=transaction.atomic)
    _erase(Customer.objects.filter(is_sample=True), by=by)


def _erase(customers: QuerySet[Customer], *, by: User | None) -> None:
    with transaction.atomic():
        # Past borrowers have no files and no rows, so they need no erasure each. One is left, since erasing the last
        # sample deletes what the samples taught.
        bare = customers.filter(accounts=None, statements=None).exclude(cases__documents__isnull=False)
        Customer.objects.filter(pk__in=bare.order_by("pk").values("pk")[1:]).delete()
        erasures = [erasing.begin(customer, by=by) for customer in customers]
    for erasure in erasures:
        erasing.delete_customer(erasure)
    if erasures:
        queue_erasures(Erasure.objects.filter(reason=Erasure.Reason.SAMPLE), by=by)
