"""Patterns: labelled rows, merged where one customer gave one wording the same category."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.features.hashing import Distinct, Indices, Keys, combine, spread, starts_of
from ml.features.inputs import Inputs
from ml.features.text import Texts, Words
from ml.features.vocabulary import Vocabulary

TEXTS_AT_ONCE = 50_000


@dataclass(frozen=True)
class LabelledInputs:
    inputs: Inputs
    category: Indices
    label_id: Indices

    @classmethod
    def of(cls, rows: pl.DataFrame, categories: tuple[str, ...], groups: tuple[str, ...]) -> Self:
        """Rows without a `label_id` are numbered from one."""
        category = rows["category"].cast(pl.String).cast(pl.Enum(categories)).to_physical().cast(pl.Int64).to_numpy()
        ids = rows["label_id"].fill_null(0).to_numpy() if "label_id" in rows.columns else np.arange(1, len(rows) + 1)
        return cls(Inputs.of(rows, groups), category, ids.astype(np.int64))

    def __len__(self) -> int:
        return len(self.category)

    @property
    def simulated(self) -> NDArray[np.bool_]:
        return self.label_id < 0

    def take(self, rows: Indices) -> Self:
        return type(self)(self.inputs.take(rows), self.category[rows], self.label_id[rows])

    def by_pattern(self) -> tuple[Indices, Indices]:
        """The rows, pattern by pattern and latest first, and how many each pattern has."""
        inputs = self.inputs
        key = combine(inputs.keys["customer"] | np.uint64(1), inputs.sign)
        key = combine(combine(key, inputs.keys["text"]), inputs.keys["party"])
        pattern = Distinct(combine(key[inputs.subject], self.category)).number
        return np.lexsort((-self.label_id, -inputs.day, pattern)), np.bincount(pattern)


@dataclass(frozen=True)
class Patterns:
    """One entry per pattern, except in `label_ids`, which lists each pattern's `count` labels in turn, latest first."""

    customer: Keys
    industry: Keys
    wording: Keys
    party: Keys
    sign: Indices
    category: Indices
    day: Indices
    sketch: Keys
    stems: Keys
    count: Indices
    label_ids: Indices

    @classmethod
    def of(cls, labelled: LabelledInputs, vocabularies: dict[str, Vocabulary]) -> Self:
        order, count = labelled.by_pattern()
        inputs, latest = labelled.inputs, order[starts_of(count)]
        subject = inputs.subject[latest]
        wordings = Distinct(inputs.keys["text"][subject])
        distinct = inputs.text.gather(subject[wordings.place])
        sketches, stems = [], []
        for start in range(0, max(len(distinct), 1), TEXTS_AT_ONCE):
            texts = Texts.of(Words(distinct.slice(start, TEXTS_AT_ONCE)), vocabularies)
            sketches.append(texts.sketches)
            stems.append(texts.stems)
        return cls(
            **{name: inputs.keys[name][subject] for name in ("customer", "industry", "party")},
            wording=inputs.keys["text"][subject],
            sign=inputs.sign[subject],
            category=labelled.category[latest],
            day=inputs.day[latest],
            sketch=np.concatenate(sketches)[wordings.number],
            stems=np.concatenate(stems)[wordings.number],
            count=count,
            label_ids=labelled.label_id[order],
        )

    def __len__(self) -> int:
        return len(self.count)

    @property
    def first_label(self) -> Indices:
        return starts_of(self.count)

    @property
    def simulated(self) -> NDArray[np.bool_]:
        return self.label_ids[self.first_label] < 0

    def without(self, *, label_ids: Indices, customers: Keys) -> Self:
        pattern, _ = spread(self.first_label, self.count)
        stays = ~np.isin(self.label_ids, label_ids) & ~np.isin(self.customer, customers)[pattern]
        count = np.bincount(pattern[stays], minlength=len(self))
        kept = {field.name: getattr(self, field.name)[count > 0] for field in fields(self) if field.name != "label_ids"}
        return replace(type(self)(**kept, label_ids=self.label_ids[stays]), count=count[count > 0])
