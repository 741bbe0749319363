import uuid
from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from core.jobs.models import Job, Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from ml.features.groups import GROUPS
from transactions.learning import comparisons, datasets
from transactions.learning.events import MODEL_PROMOTED, ROWS_RECLASSIFIED
from transactions.learning.models import Dataset, ModelVersion, PoolDraw
from transactions.learning.pools.budget import check_affordable
from transactions.learning.pools.draws import draw_pool
from transactions.learning.pools.imports import pools_for
from transactions.learning.reclassify import customers_with_several_statements, reclassify
from transactions.learning.shadow import run_shadows
from transactions.ledger.events import CUSTOMERS_CHANGED, ROWS_ENRICHED, STATEMENT_IMPORTED, STATEMENT_UNDONE
from transactions.ledger.follow_ups import join_follow_ups
from transactions.ledger.models import Transaction


@task("learning.reclassify_customers", "Classifying unreviewed rows again", queue=Queue.BULK, after=[ROWS_ENRICHED])
def reclassify_customers(run: Run, customers: list[int]) -> dict[str, Any]:
    batches = (Transaction.objects.filter(customer__in=some) for some in bulk.chunks(customers))
    return _reclassified_result(sum(reclassify(rows, atomic=run.atomic, progress=run.progress) for rows in batches))


@task(
    "learning.follow_history",
    "Classifying a customer's rows in the light of the others",
    after=[STATEMENT_IMPORTED, STATEMENT_UNDONE, CUSTOMERS_CHANGED],
)
def follow_history(run: Run, statement: int | None = None, customers: list[int] | None = None) -> None:
    """A row's behaviour depends on its customer's other rows and accounts, so a change to those may change it."""
    if statement is not None:
        statements = join_follow_ups(run, statement)
        queued = follow_history.jobs().filter(status=Job.Status.QUEUED).values_list("arguments", flat=True)
        later = [arguments["statement"] for arguments in queued if "statement" in arguments]
        customers = customers_with_several_statements(statements, unless_in=later)
    for some in bulk.chunks(customers or []):
        if reclassify(Transaction.objects.filter(customer__in=some), atomic=run.atomic, progress=run.progress):
            with run.atomic():
                ROWS_RECLASSIFIED.send(by=run.user, customers=list(some))


@task("learning.reclassify_all", "Classifying every unreviewed row again", queue=Queue.BULK)
def reclassify_all(run: Run, version: int) -> dict[str, Any]:
    """Reclassify the rows that the live `version` serves. `MODEL_PROMOTED` then refreshes backlogs and cases."""
    for_samples = ModelVersion.objects.filter(pk=version, is_sample=True).exists()
    rows = Transaction.objects.filter(customer__is_sample=True) if for_samples else Transaction.objects.all()
    moved = reclassify(rows, atomic=run.atomic, progress=run.progress)
    with run.atomic():
        MODEL_PROMOTED.send(by=run.user, version=version)
    return _reclassified_result(moved)


@transaction.atomic
def start_reclassifying(version: ModelVersion, *, by: User) -> Job:
    if not (version.is_live and version.is_classifier):
        raise InputError("Only the live classifier can classify the stored rows again.")
    record("model.reclassify", version, by=by)
    return reclassify_all.enqueue(by=by, version=version.pk)


def _reclassified_result(rows: int) -> dict[str, Any]:
    return {"message": f"Rows that changed category: {rows:,}.", "moved": rows}


@task("learning.freeze_dataset", "Freezing a dataset", queue=Queue.BULK)
def freeze_dataset(run: Run, **choices: Any) -> dict[str, Any]:
    dataset = datasets.freeze(by=run.user, atomic=run.atomic, **choices)
    is_new = dataset.created_at >= run.job.created_at
    message = f"{dataset} has {dataset.rows:,} labels." if is_new else f"No label has changed since {dataset}."
    return {"message": message, "url": dataset.get_absolute_url(), "dataset": dataset.pk}


@task("learning.train_classifier", "Training a classifier", queue=Queue.BULK)
def train_classifier(run: Run, dataset: int | None, sample: bool, groups: list[str], seed: int) -> dict[str, Any]:
    from transactions.learning.training import train

    has_pools = bool(pools_for(sample=sample))
    dataset = dataset or datasets.freeze(by=run.user, sample=sample, may_be_empty=has_pools, atomic=run.atomic).pk
    if (chosen := Dataset.objects.filter(pk=dataset).first()) is None:
        raise InputError(f"Dataset {dataset} has been discarded.")
    # If this job is a retry, the interrupted attempt may already have stored its version.
    done = chosen.versions.filter(created_at__gte=run.job.created_at, settings__groups=groups, settings__seed=seed)
    version = done.first() or train(
        chosen, by=run.user, groups=groups, seed=seed, progress=run.progress, atomic=run.atomic
    )
    return {"message": f"{version} is a candidate.", "url": version.get_absolute_url(), "version": version.pk}


@transaction.atomic
def start_training(
    *,
    by: User | None,
    dataset: Dataset | None = None,
    sample: bool = False,
    groups: Collection[str] = GROUPS,
    seed: int = 0,
) -> Job:
    """Queue a training job. Without a `dataset`, the job first freezes one from the population's labels."""
    if not groups or not {*groups} <= {*GROUPS}:
        raise InputError(f"Choose one or more of these feature groups: {', '.join(GROUPS)}.")
    in_order = [group for group in GROUPS if group in groups]
    job = train_classifier.enqueue(by=by, dataset=dataset and dataset.pk, sample=sample, groups=in_order, seed=seed)
    record("model.train", job, by=by, dataset=dataset and dataset.pk)
    return job


@task("learning.draw_pool", "Drawing a private summary", queue=Queue.BULK)
def draw_private_summary(run: Run, epsilon: float, request: str) -> dict[str, Any]:
    draw = PoolDraw.objects.filter(request=request).first()
    draw = draw or draw_pool(epsilon=epsilon, by=run.user, request=request, atomic=run.atomic)
    return {"message": f"{draw} is ready to read.", "url": draw.get_absolute_url()}


def start_draw(*, epsilon: float, by: User) -> Job:
    check_affordable(epsilon)
    return draw_private_summary.enqueue(by=by, epsilon=epsilon, request=uuid.uuid4().hex)


@task("learning.compare_versions", "Comparing two classifiers", queue=Queue.BULK)
def compare_versions(run: Run, old: int, new: int) -> dict[str, Any]:
    comparison = comparisons.compare(ModelVersion.objects.get(pk=old), ModelVersion.objects.get(pk=new))
    with run.atomic():
        comparison.save()
    return {"message": f"{comparison}.", "url": comparison.get_absolute_url(), "comparison": comparison.pk}


def start_comparison(old: ModelVersion, new: ModelVersion, *, by: User) -> Job:
    comparisons.check_comparable(old, new)
    return compare_versions.enqueue(by=by, old=old.pk, new=new.pk)


@task("learning.classify_in_shadow", "Running the model in shadow", after=[STATEMENT_IMPORTED])
def classify_in_shadow(run: Run, statement: int) -> None:
    run_shadows(join_follow_ups(run, statement), atomic=run.atomic)
