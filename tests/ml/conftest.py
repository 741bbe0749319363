import pytest

from ml.pnn.classifier import Classifier


@pytest.fixture(scope="session")
def starter(starter_bytes):
    return Classifier.from_bytes(starter_bytes)
