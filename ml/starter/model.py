"""Training the starter model."""

from ml.categories import DEFAULT_CATEGORIES
from ml.pnn.classifier import Classifier
from ml.starter import starter_rows


def train_starter_model(*, device: str = "cpu") -> Classifier:
    directions: dict[str, str] = {category.code: category.direction for category in DEFAULT_CATEGORIES}
    return Classifier.fit(starter_rows(), directions=directions, device=device)
