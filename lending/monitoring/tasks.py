import logging
from collections.abc import Collection, Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from core.db import bulk
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import LeaseLostError, Run
from lending.cases.models import Case
from lending.monitoring.checks import check_loan
from lending.monitoring.models import RUNNING, MonitoredLoan, MonitoringPolicy
from lending.monitoring.rules import CLOCK_FACTS, evaluate, parse_rule
from lending.policy.events import POLICY_CHANGED
from lending.scoring.facts import Facts
from ml.symbolic.tree import clauses, columns_of
from transactions.learning.events import MODEL_PROMOTED
from transactions.ledger.events import CUSTOMERS_CHANGED, ROWS_ENRICHED, STATEMENT_UNDONE
from transactions.ledger.models import Coverage

# A check waits this long, so that one serves a whole run of uploads or corrections.
DELAY = timedelta(seconds=5)
CHECK_AT_LEAST_EVERY = timedelta(days=30)
logger = logging.getLogger(__name__)


def queue_checks(cases: QuerySet[Case]) -> None:
    """Have the loans among `cases` checked. With none, it costs one query and no job.

    A job that has not started is reused. It stays locked, so that it cannot start before the caller commits.
    """
    ids = list(cases.filter(RUNNING | Q(monitoring__isnull=False)).order_by("pk").values_list("pk", flat=True))
    if not ids:
        return
    with transaction.atomic():
        MonitoredLoan.objects.bulk_create((MonitoredLoan(case_id=pk) for pk in ids), 500, ignore_conflicts=True)
        MonitoredLoan.objects.filter(case__in=bulk.id_list(ids)).update(changes=F("changes") + 1)
        if not check_loans.jobs().filter(status=Job.Status.QUEUED).select_for_update(skip_locked=True).first():
            check_loans.enqueue(by=None, delay=DELAY)


def queue_checks_of(customers: Collection[int]) -> None:
    if customers:
        queue_checks(Case.objects.filter(customer__in=bulk.id_list(list(customers))))


@task("monitoring.check_loans", "Checking borrowers' statements", queue=Queue.BULK, every=timedelta(days=1))
def check_loans(run: Run) -> None:
    """Check each loan that waits for it. One that fails does not hold up the rest, and is tried again next time."""
    waiting, failures = MonitoredLoan.objects.waiting().order_by("case"), []
    for done, pk in enumerate(ids := list(waiting.values_list("pk", flat=True))):
        run.progress(done / len(ids))
        try:
            for loan in waiting.filter(pk=pk):
                check_loan(loan, atomic=run.atomic)
        except LeaseLostError:
            raise
        except Exception as error:
            if MonitoredLoan.objects.filter(pk=pk).exists():  # Or its customer was erased meanwhile.
                logger.exception("Monitored loan %s could not be checked.", pk)
                failures.append(error)
    if failures:
        raise failures[0]


@task(
    "monitoring.follow_changes",
    "Finding the borrowers whom a change affects",
    after=[STATEMENT_UNDONE, ROWS_ENRICHED, CUSTOMERS_CHANGED, POLICY_CHANGED, MODEL_PROMOTED],
)
def follow_changes(run: Run, customers: list[int] | None = None, version: int | None = None) -> None:
    """A new policy or model affects every loan that has been checked."""
    with run.atomic():
        if customers is None:
            queue_checks(Case.objects.filter(monitoring__isnull=False))
        else:
            queue_checks_of(customers)


@task("monitoring.follow_the_calendar", "Finding the borrowers who are due a check", every=timedelta(hours=6))
def follow_the_calendar(run: Run) -> None:
    """Queue the loans that time has brought to a rule's limit, and any that no other event has reached."""
    today = timezone.localdate()
    later = Coverage.objects.filter(account__customer=OuterRef("customer"))
    later = later.filter(statement__uploaded_at__gt=OuterRef("decision__at"))
    is_unchecked = Q(Exists(later) | Q(offer_status=Case.OfferStatus.SETTLED), monitoring=None)
    is_old = Q(monitoring__checked_on__lte=today - CHECK_AT_LEAST_EVERY, monitoring__ends_on__gte=today)
    due = Case.objects.filter(is_unchecked | is_old | ~RUNNING | Q(pk__in=bulk.id_list(list(_at_a_time_limit()))))
    with run.atomic():
        queue_checks(due)


def _at_a_time_limit() -> Iterator[int]:
    """The cases for which some part of a rule comes out otherwise today than at their last check."""
    policy, today = MonitoringPolicy.objects.in_force(), timezone.localdate()
    conditions = map(parse_rule, [policy.offer_more_when, *(rule.when for rule in policy.review_rules)])
    timed = [part for one in conditions for _, part in clauses(one) if set(columns_of(part)) & set(CLOCK_FACTS)]
    checked = MonitoredLoan.objects.filter(checked_on__lt=today)
    for some in bulk.chunks(list(checked.values_list("pk", flat=True))):
        loans = list(checked.filter(pk__in=some).values_list("case", "checked_on", "facts"))
        then = [facts for _, _, facts in loans]
        now = [_later(facts, (today - day).days) for _, day, facts in loans if day]
        for part in timed:
            yield from (loans[place][0] for place in (evaluate(part, then) != evaluate(part, now)).nonzero()[0])


def _later(facts: Facts, days: int) -> Facts:
    return {name: one + days if name in CLOCK_FACTS and isinstance(one, int) else one for name, one in facts.items()}
