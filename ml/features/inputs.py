"""Enriched rows, reduced to what the classifier reads."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ml.features.behaviour import behaviour_keys, without_varying_words
from ml.features.groups import GROUP_COLUMNS
from ml.features.hashing import Distinct, Indices, Keys, keys_of, sorted_distinct

LONGEST_TEXT = 300
FIELDS = ("customer", "text", "counterparty", "kind", "channel", "tag", "recurrence", "bank", "industry")


@dataclass(frozen=True)
class Inputs:
    """Rows that differ only in amount and date share a subject, so that work on text is done once for them all.

    `keys` has a key for each of `FIELDS`, and for the `party`: the counterparty, or the text where there is none.
    """

    text: pl.Series  # This, `keys` and `sign` have an entry per subject.
    keys: dict[str, Keys]
    sign: Indices
    subject: Indices  # This and the rest have an entry per row.
    cents: Indices
    day: Indices
    behaviour: Keys  # Shape (rows, facts), with no facts where the rows have none.

    @classmethod
    def of(cls, rows: pl.DataFrame, groups: Collection[str]) -> Self:
        """Fields that are absent, or whose group is not in use, are blank."""
        in_use = {"customer"}.union(*(GROUP_COLUMNS[group] for group in groups)).intersection(rows.columns)
        has_behaviour = "behaviour" in in_use and rows["behaviour"].count() > 0
        if has_behaviour and "text" in in_use:
            rows = without_varying_words(rows)
        fields = rows.select(
            *(
                (pl.col(name) if name in in_use else pl.lit("")).cast(pl.String).fill_null("").alias(name)
                for name in FIELDS
            ),
            cents=pl.col("amount").cast(pl.Int64),
            sign=pl.col("amount").sign().cast(pl.Int64),
            day=pl.col("date").cast(pl.Date).cast(pl.Int64).fill_null(0),
        )
        subjects = Distinct(fields.drop("cents", "day").hash_rows().to_numpy())
        # Subjects are numbered as they first appear, since the order of Polars' hashes may change between its versions.
        first = np.full(len(subjects), len(rows))
        np.minimum.at(first, subjects.number, np.arange(len(rows)))
        opens = np.zeros(len(rows), bool)
        opens[first] = True
        distinct = fields.filter(opens)
        strings = pl.concat([distinct[name] for name in FIELDS]).str.slice(0, LONGEST_TEXT)
        keys = dict(zip(FIELDS, np.split(keys_of(strings), len(FIELDS)), strict=True))
        return cls(
            text=strings.slice(FIELDS.index("text") * len(distinct), len(distinct)),
            keys=keys | {"party": np.where(keys["counterparty"], keys["counterparty"], keys["text"])},
            sign=distinct["sign"].to_numpy(),
            subject=(opens.cumsum() - 1)[first][subjects.number],
            cents=fields["cents"].to_numpy(),
            day=fields["day"].to_numpy(),
            behaviour=behaviour_keys(rows) if has_behaviour else np.empty((len(rows), 0), np.uint64),
        )

    @classmethod
    def of_parties(cls, rows: pl.DataFrame, groups: Collection[str]) -> Self:
        """Only each row's customer, party and sign are kept, so that there are far fewer subjects."""
        rows = rows.select(name for name in ("customer", "text", "counterparty", "amount", "date") if name in rows)
        if "enrichment" in groups and "counterparty" in rows and "text" in rows:
            rows = rows.with_columns(pl.when(pl.col("counterparty").cast(pl.String).fill_null("") == "").then("text"))
        return cls.of(rows, groups)

    def __len__(self) -> int:
        return len(self.subject)

    @property
    def subjects(self) -> int:
        return len(self.sign)

    def take(self, rows: Indices) -> Self:
        used = sorted_distinct(self.subject[rows])
        number = np.empty(self.subjects, np.int64)
        number[used] = np.arange(len(used))
        keys = {name: column[used] for name, column in self.keys.items()}
        per_row = number[self.subject[rows]], self.cents[rows], self.day[rows], self.behaviour[rows]
        return type(self)(self.text.gather(used), keys, self.sign[used], *per_row)
