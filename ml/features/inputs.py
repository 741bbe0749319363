"""Enriched rows, reduced to what the classifier reads."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ml.features.groups import GROUP_COLUMNS
from ml.features.hashing import Indices, Keys, keys_of

LONGEST_TEXT = 300
WORDING = ("text", "counterparty", "kind", "channel", "tag", "recurrence", "bank", "industry")


@dataclass(frozen=True)
class Inputs:
    """Rows that differ only in amount and date share a subject, so that work on text is done once for them all.

    `subjects` has each one's `text`, its `sign`, and a key for each of its other fields. Its `party` is the
    counterparty, or the whole text where enrichment found none.
    """

    subjects: pl.DataFrame
    subject: Indices
    cents: Indices
    day: Indices

    @classmethod
    def of(cls, rows: pl.DataFrame, groups: Collection[str]) -> Self:
        fields = _fields(rows, groups).with_columns(sign=rows["amount"].sign().cast(pl.Int64))
        first = fields.with_row_index().select(pl.col("index").first().over(fields.columns)).to_series().to_numpy()
        opens = first == np.arange(len(first))
        distinct = fields.filter(opens).with_columns(pl.col(WORDING).str.slice(0, LONGEST_TEXT))
        keys = {name: keys_of(distinct[name]) for name in ("customer", *WORDING)}
        keys["party"] = np.where(keys["counterparty"], keys["counterparty"], keys["text"])
        keys["wording"] = keys.pop("text")
        return cls(
            subjects=distinct.select("text", "sign", **{name: pl.Series(column) for name, column in keys.items()}),
            subject=(opens.cumsum() - 1)[first],
            cents=rows["amount"].cast(pl.Int64).to_numpy(),
            day=rows["date"].cast(pl.Date).cast(pl.Int64).fill_null(0).to_numpy(),
        )

    def __len__(self) -> int:
        return len(self.subject)

    def keys(self, name: str) -> Keys:
        return self.subjects[name].to_numpy()

    @property
    def sign(self) -> Indices:
        """Per subject: 1 for money in, -1 for money out, 0 for neither."""
        return self.subjects["sign"].to_numpy()

    def take(self, rows: Indices) -> Self:
        used = np.zeros(len(self.subjects), bool)
        used[self.subject[rows]] = True
        subject = (used.cumsum() - 1)[self.subject[rows]]
        return type(self)(self.subjects.filter(used), subject, self.cents[rows], self.day[rows])


def _fields(rows: pl.DataFrame, groups: Collection[str]) -> pl.DataFrame:
    """The text columns, blank where they are absent or their group is not in use."""
    in_use = {"customer"}.union(*(GROUP_COLUMNS[group] for group in groups)).intersection(rows.columns)
    blank = pl.repeat("", len(rows), dtype=pl.String, eager=True)
    return pl.DataFrame(
        {name: rows[name].cast(pl.String).fill_null("") if name in in_use else blank for name in ("customer", *WORDING)}
    )
