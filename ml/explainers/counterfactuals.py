"""The smallest changes to a row that give it another category. Every one is checked on the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import log10
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ml.explainers.what_if import RowEditor

MOST_EDITS, BEAM, MOST_FOUND = 3, 3, 3
MOST_WORDS, CUES = 40, 4
# Amounts are tried from a thousandth of the row's to a thousand times it, most finely close by.
AMOUNT_FACTORS = 10 ** (3 * np.linspace(-1, 1, 41) * np.abs(np.linspace(-1, 1, 41)))
LARGEST_AMOUNT = 10**13 - 1
# How large each kind of edit counts as. An amount counts as 1 for each factor of ten.
SIZES = {"date": 0.5, "remove": 1.0, "bank": 1.2, "industry": 1.2, "add": 1.5}


class Edit(NamedTuple):
    """`kind` is a detail to set to `value`, or "add" a word, or "remove" the word at a position."""

    kind: str
    value: Any
    size: float


@dataclass(frozen=True)
class Counterfactual:
    edits: tuple[Edit, ...]
    changes: dict[str, Any]
    category: str
    confidence: float


def counterfactuals(editor: RowEditor, *, labelled: pl.DataFrame, target: str | None = None) -> list[Counterfactual]:
    """A few with the fewest edits found, smallest first, or none. Words, banks and industries come from `labelled`.

    Every single edit is tried. Longer ones extend only the few that came closest, so they may not be the very least.
    """
    now = editor.query.predict()
    ours, row = int(now.probabilities[0].argmax()), editor.row
    goals = [i for i, name in enumerate(now.categories) if i != ours and target in (None, name)]
    if not goals:
        return []
    edits = _edits(row, labelled, [now.categories[goal] for goal in goals])
    beam: list[tuple[Edit, ...]] = [()]
    for _ in range(MOST_EDITS):
        grown = {frozenset((*held, edit)): (*held, edit) for held in beam for edit in edits if _fits(edit, held)}
        tried = list(grown.values())
        changes = [_applied(row, trial) for trial in tried]
        probabilities = editor.vary(changes).predict().probabilities
        winners = probabilities.argmax(axis=1)
        found = [
            Counterfactual(tried[i], changes[i], now.categories[winners[i]], float(probabilities[i].max()))
            for i in np.flatnonzero(np.isin(winners, goals))
        ]
        if found:
            return _smallest(found)
        closeness = probabilities[:, goals].max(axis=1) / probabilities.max(axis=1)
        closest = {_kinds(tried[i], by_word=True): tried[i] for i in np.argsort(closeness, kind="stable")}
        beam = sorted(closest.values(), key=lambda trial: -closeness[tried.index(trial)])[:BEAM]
    return []


def cue_words(labelled: pl.DataFrame, categories: Sequence[str]) -> list[str]:
    """For each category, the words that are both common in it and rare outside it."""
    words = labelled.select("category", word=pl.col("text").str.extract_all(r"\p{L}{3,}").list.unique())
    counts = words.explode("word").drop_nulls().group_by("category", "word").len()
    purity = pl.col("len") / pl.col("len").sum().over("word")
    ranked = counts.with_columns(score=pl.col("len") * purity**4).sort("score", "word", descending=True)
    best = ranked.filter(pl.col("category").is_in(categories)).group_by("category").head(CUES)
    return sorted(set(best["word"]))


def _edits(row: Mapping[str, Any], labelled: pl.DataFrame, goals: Sequence[str]) -> list[Edit]:
    labelled = labelled.filter((pl.col("amount") > 0) == (row["amount"] > 0))
    amounts = {round(row["amount"] * factor) for factor in AMOUNT_FACTORS} - {0, row["amount"]}
    words = row["description"].split()[:MOST_WORDS]
    return [
        *(Edit("amount", new, abs(log10(new / row["amount"]))) for new in sorted(amounts) if abs(new) < LARGEST_AMOUNT),
        *(
            Edit("date", row["date"] + timedelta(days), SIZES["date"] + abs(days) / 100)
            for days in (-3, -2, -1, 1, 2, 3)
        ),
        *(Edit("remove", position, SIZES["remove"]) for position in range(len(words))),
        *(Edit("add", word, SIZES["add"]) for word in cue_words(labelled, goals)),
        *(
            Edit(detail, value, SIZES[detail])
            for detail in ("bank", "industry")
            for value in sorted(set(labelled[detail].drop_nulls().unique()) - {"", row[detail]})
        ),
    ]


def _fits(edit: Edit, held: tuple[Edit, ...]) -> bool:
    return edit not in held and (edit.kind in ("add", "remove") or edit.kind not in {other.kind for other in held})


def _applied(row: Mapping[str, Any], edits: tuple[Edit, ...]) -> dict[str, Any]:
    changes = {edit.kind: edit.value for edit in edits if edit.kind not in ("add", "remove")}
    removed, added = ([edit.value for edit in edits if edit.kind == kind] for kind in ("remove", "add"))
    if removed or added:
        kept = [word for position, word in enumerate(row["description"].split()) if position not in removed]
        changes["description"] = " ".join([*kept, *added])
    return changes


def _kinds(edits: tuple[Edit, ...], *, by_word: bool = False) -> frozenset[tuple[str, Any]]:
    return frozenset((edit.kind, edit.value if by_word and edit.kind in ("add", "remove") else None) for edit in edits)


def _smallest(found: list[Counterfactual]) -> list[Counterfactual]:
    """The smallest of each sort, since ten nearby amounts say no more than one."""
    best: dict[frozenset[tuple[str, Any]], Counterfactual] = {}
    for each in sorted(found, key=lambda each: (sum(edit.size for edit in each.edits), -each.confidence)):
        best.setdefault(_kinds(each.edits), each)
    return list(best.values())[:MOST_FOUND]
