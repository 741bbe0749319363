"""Which model is live. It is looked up for each use, so that every process notices a promotion."""

from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from core.errors import InputError
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.categories import retired_categories

if TYPE_CHECKING:
    from ml.pnn.classifier import Classifier


def live_version(kind: ModelVersion.Kind, *, sample: bool = False) -> ModelVersion | None:
    """Sample customers use a model trained on samples where one is live, and otherwise the real one."""
    live = ModelVersion.objects.filter(kind=kind, status=ModelVersion.Status.LIVE)
    return live.order_by("-is_sample").first() if sample else live.filter(is_sample=False).first()


def live_classifier_version(*, sample: bool = False) -> ModelVersion:
    version = live_version(ModelVersion.Kind.CLASSIFIER, sample=sample)
    if version is None:
        raise InputError("No classifier is live. `casemanager serve` builds the first one.")
    return version


def live_classifier() -> "Classifier":
    return classifier_of(live_classifier_version())


def classifier_of(version: ModelVersion) -> "Classifier":
    """Load a version's classifier, adapted so that it never predicts a merged or retired category."""
    return _load(version, version.sha256, tuple(retired_categories().items()))


@lru_cache(maxsize=3)
def _load(version: ModelVersion, sha256: str, retired: tuple[tuple[str, str | None], ...]) -> "Classifier":
    from ml.pnn.classifier import Classifier  # This imports torch, which lists and forms never need.
    from ml.pnn.merge_categories import with_merged_categories

    return with_merged_categories(Classifier.from_bytes(read_version(version), device=settings.DEVICE), dict(retired))
