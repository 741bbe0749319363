from functools import partial

import pytest

from ml.starter import starter_rows
from transactions.learning import training


@pytest.fixture(autouse=True)
def small_starter(monkeypatch):
    """Candidates learn from a tenth of the starter's rows, which is ten times as quick."""
    monkeypatch.setattr(training, "starter_rows", partial(starter_rows, customers=24))
