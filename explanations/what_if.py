"""What-if analysis and counterfactuals for a stored row. Nothing is saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from core.web.templatetags.web import money
from explanations.model_inputs import inputs_for
from explanations.row_explanation import TextSpan, highlight_words
from ml.explainers.counterfactuals import Counterfactual, Edit, counterfactuals
from ml.explainers.reasons import Reason, listed, reason_for
from ml.explainers.what_if import RowEditor
from ml.pnn.results import Explanation
from transactions.enrichment.enrich import enrich_rows
from transactions.ledger.categories import category_names
from transactions.ledger.models import Transaction

MIN_SHOWN, MAX_SHOWN = 0.005, 6


@dataclass(frozen=True)
class WhatIf:
    before: Explanation
    after: Explanation
    reason: Reason
    spans: list[TextSpan]

    @property
    def moves(self) -> list[tuple[str, float, float, float]]:
        """The code, old and new probability, and change of each category that is at all likely either way."""
        codes = dict.fromkeys([*self.after.probabilities, *self.before.probabilities])
        pairs = {code: [each.probabilities.get(code, 0) for each in (self.before, self.after)] for code in codes}
        likeliest = sorted(pairs, key=lambda code: -max(pairs[code]))[:MAX_SHOWN]
        shown = [code for place, code in enumerate(likeliest) if place < 2 or max(pairs[code]) >= MIN_SHOWN]
        moves = [(code, pairs[code][0], pairs[code][1], pairs[code][1] - pairs[code][0]) for code in shown]
        return sorted(moves, key=lambda move: -move[2])


def what_if(row: Transaction, changes: Mapping[str, Any]) -> WhatIf:
    """`changes` has new values for any of description, amount, date, bank and industry."""
    both = _row_editor(row).vary([{}, changes])
    before, after = both.explain()
    changed = both.rows.row(1, named=True)
    reason = reason_for(after, changed, category_names())
    return WhatIf(before, after, reason, highlight_words(changed["description"], after.words))


def find_counterfactuals(row: Transaction, *, target: str | None = None) -> list[tuple[str, Counterfactual]]:
    """The smallest changes found that give the row `target`, or any other category, each with its description."""
    from ml.starter import starter_rows

    editor = _row_editor(row)
    # Suggestions are shown to whoever sees this row, so they draw on no other real customer.
    columns = ["category", "text", "amount", "bank", "industry"]
    known = [
        starter_rows(),
        *([] if editor.query.history is None else [editor.query.history.drop_nulls("label_id")]),
    ]
    found = counterfactuals(editor, labelled=pl.concat(rows.select(columns) for rows in known), target=target)
    return [(listed([_in_words(edit, row) for edit in each.edits]), each) for each in found]


def _row_editor(row: Transaction) -> RowEditor:
    return RowEditor(inputs_for(row).query, partial(enrich_rows, customers=[row.customer]))


def _in_words(edit: Edit, row: Transaction) -> str:
    match edit.kind:
        case "remove":
            return f"the description did not say “{row.description.split()[edit.value]}”"
        case "add":
            return f"the description also said “{edit.value}”"
        case "amount":
            return f"the amount were {money(edit.value)}"
        case "date":
            return f"it fell on {edit.value:%A} {edit.value.day} {edit.value:%B}"
    return f"the {edit.kind} were {edit.value}"
