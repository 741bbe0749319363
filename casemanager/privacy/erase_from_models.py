"""Erasing a customer from datasets, and from the models that learned from them."""

import hashlib

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from casemanager.privacy.models import Erasure
from core.audit.trail import record
from core.db.batched_writes import Atomic
from core.errors import InputError
from core.jobs.models import Job
from lending.cases.tasks import fit_scorecard
from transactions.learning import datasets
from transactions.learning.labelled_rows import IMPORTED_PREFIX
from transactions.learning.live import live_version
from transactions.learning.models import Dataset, DatasetPart, ModelVersion
from transactions.learning.tasks import start_training, train_classifier
from transactions.learning.versions import read_version
from transactions.ledger.models import Customer


def remove_from_datasets(erasure: Erasure, parts: QuerySet[DatasetPart]) -> None:
    """Remove the customer's `parts` from datasets, and list the affected classifiers in the journal.

    Call it in the transaction that deletes the customer.
    """
    keys = [
        str(erasure.customer_id),
        *{IMPORTED_PREFIX + name for name in parts.exclude(name="").values_list("name", flat=True)},
    ]
    # A training run that ends from here on finds its dataset changed, and stores nothing.
    before = list(Dataset.objects.filter(pk__in=parts.values("dataset")).select_for_update().order_by("pk"))
    for dataset in datasets.erase_parts(parts):
        record("dataset.reseal", dataset, by=erasure.by, sha256=dataset.sha256)
    versions = ModelVersion.objects.classifiers().filter(dataset__in=before)
    erasure.journal |= {"keys": keys, "versions": list(versions.values_list("pk", flat=True))}
    erasure.save_progress(datasets=len(before))


def remove_from_classifiers(erasure: Erasure, *, atomic: Atomic) -> None:
    while waiting := erasure.journal.get("versions"):
        if version := ModelVersion.objects.filter(pk=waiting[-1]).first():
            _rewrite(version, erasure, atomic=atomic)
        else:
            waiting.pop()


def _rewrite(version: ModelVersion, erasure: Erasure, *, atomic: Atomic) -> None:
    """Rewrite a classifier's file without the customer. If another erasure got there first, leave it to be retried."""
    from ml.pnn.classifier import Classifier

    old_file = str(version.file.name)
    unchanged = ModelVersion.objects.filter(pk=version.pk, file=old_file)
    try:
        stored = read_version(version)
    except InputError:
        if unchanged.exists():  # A damaged file can be neither used nor rewritten, and may still hold their patterns.
            default_storage.delete(old_file)
            erasure.journal["versions"].pop()
        return
    data = Classifier.from_bytes(stored).without(customers=erasure.journal["keys"]).to_bytes()
    new_file = default_storage.save(version.file.field.generate_filename(version, "model"), ContentFile(data))
    sha256 = hashlib.sha256(data).hexdigest()
    with atomic():
        is_ours = unchanged.update(file=new_file, sha256=sha256, size=len(data))
        erasure.journal["files"].append(old_file if is_ours else new_file)
        if is_ours:
            record("model.reseal", version, by=erasure.by, sha256=sha256, was=version.sha256)
            erasure.journal["versions"].pop()
            if version.is_live:
                erasure.journal["retrain"] = version.pk
        erasure.save_progress(models=is_ours)


def retrain(erasure: Erasure) -> None:
    """Queue a candidate, since the live model's widths and weights were tuned on data that included the customer."""
    version = ModelVersion.objects.filter(pk=erasure.journal.get("retrain"), dataset__rows__gt=0).first()
    if version is None or version.dataset is None or not datasets.is_intact(version.dataset):
        return
    queued = train_classifier.jobs().filter(status=Job.Status.QUEUED)
    if not queued.filter(arguments__dataset=version.dataset_id).exists():
        settings = {name: version.settings[name] for name in ("groups", "seed")}
        start_training(by=erasure.by, dataset=version.dataset, **settings)
    erasure.counts["retraining"] = 1


def mark_scorecard_for_refit(erasure: Erasure, customer: Customer) -> None:
    """Note whether the live scorecard was fitted to the customer's loans. Call it as their cases are deleted."""
    live = live_version(ModelVersion.Kind.SCORECARD)
    if live and set(live.settings.get("cases", ())) & set(customer.cases.values_list("pk", flat=True)):
        erasure.journal["refit"] = True
        erasure.save_progress()


def refit_scorecard(erasure: Erasure) -> None:
    """Queue a new fit if one is needed, since one customer's effect cannot be subtracted from a scorecard."""
    if erasure.journal.get("refit"):
        if not fit_scorecard.jobs().filter(status=Job.Status.QUEUED, arguments={}).exists():
            fit_scorecard.enqueue(by=erasure.by)
        erasure.counts["refitting"] = 1
