import os

import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.pnn.classifier import Classifier
from ml.starter import starter_rows

for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(name, None)  # These tests break their servers, so they use none but their own.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def small_model():
    directions = {category.code: category.direction for category in DEFAULT_CATEGORIES}
    return Classifier.fit(starter_rows(customers=12), directions=directions).to_bytes()
