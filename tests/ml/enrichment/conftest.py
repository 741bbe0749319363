from datetime import date

import polars as pl
import pytest

from ml.enrichment.enrich import enrich


@pytest.fixture
def enriched():
    """Enrich descriptions that start with "+" for money in or "-" for money out."""

    def run(*lines, lists=None, **columns):
        rows = pl.DataFrame(
            {"amount": [100 if line[0] == "+" else -100 for line in lines], "description": [line[1:] for line in lines]}
        )
        constants = {"customer": "a", "date": date(2026, 3, 2), **columns}
        return enrich(rows.with_columns(**{name: pl.lit(value) for name, value in constants.items()}), lists=lists)

    return run
