"""The first model of a new install, which has no labels of its own yet."""

from django.conf import settings

from ml.categories import DEFAULT_CATEGORIES
from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version


def train_starter() -> bytes:
    from ml.pnn.classifier import Classifier
    from ml.starter import starter_rows

    directions: dict[str, str] = {category.code: category.direction for category in DEFAULT_CATEGORIES}
    return Classifier.fit(starter_rows(), directions=directions, device=settings.DEVICE).to_bytes()


def store_starter(data: bytes) -> ModelVersion:
    return store_version(ModelVersion.Kind.CLASSIFIER, data, by=None, is_starter=True, status=ModelVersion.Status.LIVE)


def install_starter_model() -> None:
    if not ModelVersion.objects.filter(kind=ModelVersion.Kind.CLASSIFIER).exists():
        store_starter(train_starter())
