from datetime import date

import polars as pl
import pytest

from ml.enrichment.enrich import enrich
from ml.explainers.counterfactuals import counterfactuals
from ml.explainers.differences import standing
from ml.explainers.what_if import RowEditor
from ml.starter import starter_rows


def test_a_changed_row_gets_the_answer_that_it_would_have_had_on_arrival(query_of):
    editor = RowEditor(query_of(("CHEQUE DEPOSIT", 50_000)), enrich)
    varied = editor.vary([{}, {"description": "SPORTSBET 4411", "amount": -2_000}, {"date": date(2026, 3, 5)}])
    arrived = query_of(("CHEQUE DEPOSIT", 50_000), ("SPORTSBET 4411", -2_000)).predict()

    assert varied.predict().probabilities[:2] == pytest.approx(arrived.probabilities, abs=1e-6)
    assert arrived.category.to_list() == ["INCOME_CHEQUE", "GAMBLING"]


def test_a_counterfactual_holds_on_the_model_and_none_of_its_edits_is_enough_alone(query_of):
    editor = RowEditor(query_of(("CHEQUE DEPOSIT", 50_000)), enrich)
    found = counterfactuals(editor, labelled=starter_rows(), target="FUNDING")

    assert found
    for each in found:
        row = {"description": "CHEQUE DEPOSIT", "amount": 50_000} | each.changes
        assert editor.vary([row]).predict().category[0] == each.category == "FUNDING"
        if len(each.changes) > 1:
            singly = editor.vary([{name: value} for name, value in each.changes.items()])
            assert "FUNDING" not in singly.predict().category


@pytest.mark.parametrize("target", ["WAGES", "INCOME_CHEQUE", "NO_SUCH_CATEGORY"])
def test_there_is_no_counterfactual_for_a_category_that_cannot_be_reached(target, query_of):
    editor = RowEditor(query_of(("CHEQUE DEPOSIT", 50_000)), enrich)
    assert counterfactuals(editor, labelled=starter_rows().head(300), target=target) == []


def test_a_standing_counts_every_peer_once_and_marks_one_band():
    found = standing(-500, pl.Series([-100, -200, -500, -90_000]), geometric=True)

    assert (found.below, found.same, found.median) == (0.5, 0.25, -350)
    assert sum(band.rows for band in found.bands) == 4
    assert [(band.low, band.high) for band in found.bands if band.holds_row] == [(-500, -500)]


def test_a_value_that_no_peer_shares_still_has_its_band():
    found = standing("cheque", pl.Series(["card", "card", "osko"]))
    assert [(band.low, band.rows, band.holds_row) for band in found.bands][-1] == ("cheque", 0, True)
