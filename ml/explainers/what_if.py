"""What-if rows: one row with some of its details changed, enriched as it would be had it arrived that way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ml.explainers.inputs import ModelQuery
from ml.features.groups import GROUP_COLUMNS

DETAILS = ("description", "amount", "date", "bank", "industry")
FOUND = (*GROUP_COLUMNS["description"], *GROUP_COLUMNS["enrichment"])
INWARD = pl.col("amount") > 0


@dataclass(frozen=True)
class RowEditor:
    """A query about one row, and the way that its customer's rows are enriched."""

    query: ModelQuery
    enrich: Callable[[pl.DataFrame], pl.DataFrame]

    @property
    def row(self) -> dict[str, Any]:
        return self.query.rows.row(0, named=True)

    def vary(self, changes: Sequence[Mapping[str, Any]]) -> ModelQuery:
        """A row for each of `changes`, which give new values for any of `DETAILS`."""
        original, row = self.query.rows.select("customer", *DETAILS), self.row
        rows = pl.DataFrame([{name: new.get(name, row[name]) for name in original.columns} for new in changes])
        rows = rows.cast(original.schema)
        # The row keeps its stored enrichment for as long as nothing that enrichment reads has changed.
        is_same = pl.col("description").eq(row["description"]) & INWARD.eq(row["amount"] > 0)
        if not rows.select(is_same.all()).item():
            rows = self._with_recurrence(self.enrich(rows))
            found = [pl.when(is_same).then(pl.lit(row[name])).otherwise(name).alias(name) for name in FOUND]
        else:
            found = [pl.lit(row[name]).alias(name) for name in FOUND]
        # The row keeps its place among the customer's others, unless it now goes the other way.
        behaviour = pl.when(INWARD.eq(row["amount"] > 0)).then(self.query.rows["behaviour"].head(1))
        return self.query.about(rows.with_columns(*found, behaviour=behaviour))

    def _with_recurrence(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The variants are alternatives, and no series. Each repeats as the customer's real rows with that party do."""
        history = self.query.rows if self.query.history is None else self.query.history
        known = history.sort("date").group_by("counterparty", inward=INWARD).agg(pl.col("recurrence").last())
        rows = rows.drop("recurrence").with_columns(inward=INWARD)
        joined = rows.join(known, on=["counterparty", "inward"], how="left", maintain_order="left")
        return joined.with_columns(pl.col("recurrence").fill_null("")).drop("inward")
