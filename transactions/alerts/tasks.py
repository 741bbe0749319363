from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from ml.symbolic.results import MIN_LABELS, require_labels
from transactions.alerts import rulesets
from transactions.alerts.challenger import score_alerts
from transactions.alerts.models import Alert, RuleSearch
from transactions.alerts.rule_features import label_counts
from transactions.alerts.rule_search import find_rules
from transactions.alerts.run_rules import run_live_rules
from transactions.learning.events import MODEL_PROMOTED
from transactions.learning.models import ModelVersion
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Customer, Transaction


@task("alerts.check_statement", "Check new transactions", after=[STATEMENT_IMPORTED])
def check_statement(run: Run, *, statement: int) -> None:
    """Return no result, because the bookkeeper who uploaded the statement can see this job but may not see alerts."""
    statements = join_follow_ups(run, statement)
    customers = Transaction.objects.filter(statement__in=statements).values("customer")
    run_live_rules(Customer.objects.filter(pk__in=customers), statements=statements, atomic=run.atomic)
    score_alerts(Alert.objects.filter(transaction__statement__in=statements), atomic=run.atomic)


@task("alerts.follow_promotion", "Order the open alerts", queue=Queue.BULK, after=[MODEL_PROMOTED])
def follow_promotion(run: Run, *, version: int) -> None:
    if ModelVersion.objects.filter(pk=version, kind=ModelVersion.Kind.FRAUD_CHALLENGER).exists():
        score_alerts(Alert.objects.all(), atomic=run.atomic)


@task("alerts.check_stored", "Check stored transactions for fraud", queue=Queue.BULK)
def check_stored(run: Run) -> dict[str, Any]:
    raised = run_live_rules(Customer.objects.all(), atomic=run.atomic, progress=run.progress)
    score_alerts(Alert.objects.all(), atomic=run.atomic)
    return {"message": f"New alerts: {raised:,}.", "url": reverse("alerts:list"), "raised": raised}


@task("alerts.run_search", "Search for fraud rules", queue=Queue.BULK)
def run_search(run: Run, *, search: int) -> dict[str, Any]:
    rule_search = RuleSearch.objects.get(pk=search)
    find_rules(
        rule_search, progress=lambda done: run.progress(done, "Writing rules" if done < 0.5 else "Refining the best")
    )
    with run.atomic():
        rule_search.save(update_fields=["rows", "frauds", "front"])
    return {
        "message": f"The best rule has an F1 of {rule_search.front[-1]['f1']:.2f}.",
        "url": rule_search.get_absolute_url(),
    }


@transaction.atomic
def start_search(*, sample: bool, effort: str, max_complexity: int, seed: int, by: User) -> RuleSearch:
    require_labels(positives=label_counts(sample=sample).fraud, negatives=MIN_LABELS)
    search = RuleSearch.objects.create(
        is_sample=sample, effort=effort, max_complexity=max_complexity, seed=seed, created_by=by
    )
    search.job = run_search.enqueue(by=by, search=search.pk)
    search.save(update_fields=["job"])
    record("fraud.search", search, by=by)
    return search


@transaction.atomic
def start_check(*, by: User) -> Job:
    if not rulesets.live_rules(sample=True):
        raise InputError("No fraud rules are live yet, so there is nothing to check with.")
    job = check_stored.enqueue(by=by)
    record("fraud.check", job, by=by)
    return job
