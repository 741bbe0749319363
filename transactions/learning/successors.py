"""Models and datasets outlive changes to the categories, so their codes are read through the merges since."""

import polars as pl

from transactions.ledger.models import Category

Successors = dict[str, str | None]


def successors() -> Successors:
    """For each category that is out of use, the one that it was merged into, or None if it was only retired."""
    categories = Category.objects.values_list("code", "merged_into", "is_retired")
    gone = {code: into for code, into, is_retired in categories if into or is_retired}

    def last(code: str | None, steps: int) -> str | None:
        if code not in gone:
            return code
        return last(gone[code], steps - 1) if steps else None

    return {code: last(code, len(gone)) for code in gone}


def in_current_categories(rows: pl.DataFrame) -> pl.DataFrame:
    """Labelled rows with merged categories replaced, and without those of retired ones."""
    gone = successors()
    return rows.with_columns(pl.col("category").replace(gone)).drop_nulls("category") if gone else rows
