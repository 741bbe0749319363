import polars as pl
import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.explainers.inputs import ModelQuery
from ml.explainers.reasons import reason_for
from ml.pnn.classifier import Classifier
from tests.ml.behaviour.ledger import series, year

NAMES = {category.code: category.name for category in DEFAULT_CATEGORIES}
LOAN = (
    series("Direct Credit HALVARD PL", 40_000.0, [100]),
    series("Direct Debit HALVARD PL", -905.5, range(107, 364, 7)),
)


def test_an_unknown_lender_is_known_by_its_advance_and_instalments(starter):
    rows = year(*LOAN)
    assert starter.predict(rows.head(2), history=rows).category.to_list() == ["FUNDING", "LOAN_REPAYMENT"]
    assert starter.predict(rows.head(2)).category.to_list() != ["FUNDING", "LOAN_REPAYMENT"]


def test_behaviour_is_explained_exactly_and_in_words(starter):
    rows = year(*LOAN)
    query = ModelQuery(starter, rows.slice(1, 1), history=rows)
    [explanation] = query.explain()
    assert explanation.base + sum(explanation.groups.values()) == pytest.approx(explanation.confidence, abs=1e-6)
    assert max(explanation.groups, key=explanation.groups.get) == "behaviour"
    reason = reason_for(explanation, query.rows.row(0, named=True), NAMES)
    assert "one of 37 equal weekly instalments after an advance of 40,000" in reason.line


def test_equal_payments_to_one_party_get_one_answer_whatever_their_remarks(starter):
    remarks = ["Jan", "Feb", "cheers", "", "August", "thanks"]
    paid = [("main", 30 * n + n % 3, -640.0, f"Transfer to Ida Marlowe {remarks[n % 6]}") for n in range(12)]
    rows = year(paid)
    assert pl.Series(starter.predict(rows.head(12), history=rows).confidence).round(5).n_unique() == 1


def test_a_reason_quotes_no_filler(starter):
    rows = year(series("VISA PURCHASE ZORBIX GROUP CO PTY LTD NSW AUS", -81.0, [5]))
    query = ModelQuery(starter, rows.head(1), history=rows)
    [explanation] = query.explain()
    explanation.words[:] = [word._replace(effect=0.2 if word.word == "zorbix" else 3) for word in explanation.words[2:]]
    explanation.features["words"] = 9
    assert "the description says “zorbix”" in reason_for(explanation, query.rows.row(0, named=True), NAMES).applicant


def test_a_label_on_the_rent_moves_no_unrelated_payee(starter):
    rows = year(
        series("Direct Debit KEYSTONE 4471", -3100.0, range(1, 364, 30)),
        series("Osko Ida Marlowe", -640.0, range(2, 364, 14)),
    )
    is_rent = pl.col("counterparty") == "keystone"
    own, others = rows.filter(is_rent).with_columns(category=pl.lit("RENT")), rows.filter(~is_rent)
    before, after = (starter.predict(others, own=labels, history=rows) for labels in (own.clear(), own))
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-4)


@pytest.mark.parametrize(("customers", "learns"), [(9, False), (10, True)])
def test_behaviour_is_learned_only_across_businesses(customers, learns):
    rows = pl.concat(year(customer=f"firm {n}").filter(pl.col("day") < 70) for n in range(customers))
    assert Classifier.fit(rows.with_columns(category="counterparty")).model.knows_behaviour == learns
