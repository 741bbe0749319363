import pytest

from ml.pnn.classifier import Classifier
from tests.ml.pnn.statements import books


@pytest.fixture(scope="session")
def labelled():
    return books()


@pytest.fixture(scope="session")
def model(labelled):
    return Classifier.fit(labelled)
