import os
from datetime import date

import polars as pl
import pytest

from ml.enrichment.enrich import enrich
from ml.explainers.inputs import ModelQuery

# Compiling the exact explainer of shap takes far longer than running it on a few players.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")


@pytest.fixture
def query_of(starter):
    """Gives a query about (description, cents) rows of one baker."""

    def make(*rows):
        frame = pl.DataFrame(rows, schema=["description", "amount"], orient="row").with_columns(
            customer=pl.lit("baker"), industry=pl.lit("Bakery"), bank=pl.lit("Westpac"), date=date(2026, 3, 4)
        )
        return ModelQuery(starter, enrich(frame))

    return make
