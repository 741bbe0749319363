"""Simulated customers, so that a new install has something on every page."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from casemanager.demo.jobs import BY_SAMPLE_USERS, reserving
from casemanager.demo.users import deactivate_sample_analysts
from casemanager.privacy import erase_customer
from casemanager.privacy.database_cleanup import delete_jobs
from casemanager.privacy.models import Erasure
from casemanager.privacy.tasks import queue_erasures
from core.access.roles import Can, users_who
from core.audit.models import Entry
from core.audit.trail import record
from core.db.locks import advisory_lock
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from explanations.models import Study
from transactions.alerts.models import RuleSearch
from transactions.ledger.models import Customer

SCENARIOS = ("healthy", "stacked", "gambler", "fraud", "fraud", "fraud")


def queue_samples() -> None:
    """This happens only once per install, so removed samples do not come back."""
    with reserving():
        advisory_lock("samples")
        if not Entry.objects.filter(action="samples.add").exists():
            record("samples.add", by=None)
            add_first_samples.enqueue(by=None, sample=True)


@task("demo.add_first_samples", "Adding the samples", queue=Queue.BULK)
def add_first_samples(run: Run, sample: bool) -> None:
    """The samples that have something to review or decide."""
    from casemanager.demo import alerts, cases, governance, register_checks, review
    from casemanager.demo.customers import import_business
    from ml.simulator.simulate import simulate

    _erase(Customer.objects.filter(is_sample=sample), by=None)  # Whatever an interrupted attempt left.
    end = timezone.localdate() - timedelta(days=3)
    simulation = simulate(customers=len(SCENARIOS), seed=2718, end=end, scenarios=SCENARIOS, simple=True)
    samples = []
    for done, business in enumerate(simulation.businesses):
        run.progress(done / len(SCENARIOS) / 2)
        samples.append(import_business(business, simulation.rows))
    steps = [register_checks.add_samples, review.add_samples, alerts.add_samples, cases.open_cases]
    for done, step in enumerate([*steps, governance.promote_rules]):
        run.progress(0.5 + done / len(steps) / 2)
        step(samples)
    with run.atomic(), reserving():
        for reviewer in users_who(Can.REVIEW):
            reviewer.assigned_customers.add(*(one.customer for one in samples))
        add_later_samples.enqueue(by=None, sample=sample)


@task("demo.add_later_samples", "Adding the rest of the samples", queue=Queue.BULK)
def add_later_samples(run: Run, sample: bool) -> None:
    """The slower samples, which fill out the statistics."""
    from casemanager.demo import borrowers, cases, governance, studies

    _erase(Customer.objects.filter(is_sample=sample, created_at__gte=run.job.created_at), by=None)  # On a retry.
    steps = [cases.add_loan_book, governance.add_reviewed_customers, studies.add_studies, borrowers.add_borrowers]
    for done, step in enumerate(steps):
        run.progress(done / len(steps))
        step()


def remove_samples(*, by: User) -> None:
    """Delete the samples now. A job then clears their search entries and compacts the database."""
    record("samples.remove", by=by, customers=Customer.objects.filter(is_sample=True).count())
    _erase_samples(by=by)
    deactivate_sample_analysts(by=by)


def _erase_samples(*, by: User | None) -> None:
    # The jobs go first, since one of them may still be adding customers.
    searches, studies = RuleSearch.objects.filter(is_sample=True), Study.objects.filter(is_sample=True)
    on_samples = Q(arguments__sample=True) | Q(pk__in=searches.values("job")) | Q(pk__in=studies.values("job"))
    delete_jobs(Job.objects.filter(on_samples | BY_SAMPLE_USERS), atomic=transaction.atomic)
    _erase(Customer.objects.filter(is_sample=True), by=by)


def _erase(customers: QuerySet[Customer], *, by: User | None) -> None:
    with transaction.atomic():
        # Past borrowers have no files or rows, so they are simply deleted. One is kept to be erased, because erasing
        # the last sample customer also deletes the sample models.
        bare = customers.filter(accounts=None, statements=None).exclude(cases__documents__isnull=False)
        Customer.objects.filter(pk__in=bare.order_by("pk").values("pk")[1:]).delete()
        erasures = [erase_customer.begin(customer, by=by) for customer in customers]
    for erasure in erasures:
        erase_customer.delete_customer(erasure)
    if erasures:
        queue_erasures(Erasure.objects.filter(reason=Erasure.Reason.SAMPLE), by=by)
