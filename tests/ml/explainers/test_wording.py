from dataclasses import replace

import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.vocabulary import Channel, Kind, Recurrence, Tag
from ml.explainers.reasons import CAUSES, reason_for
from ml.features.groups import FEATURES

NAMES = {category.code: category.name for category in DEFAULT_CATEGORIES}


@pytest.fixture
def loan(query_of):
    query = query_of(("DIRECT CREDIT PROSPA ADVANCE 77120", 2_512_345))
    return query.explain()[0], query.rows.row(0, named=True)


def resting_on(explanation, **features):
    return replace(explanation, features=dict.fromkeys(FEATURES, 0.0) | features)


def test_every_feature_belongs_to_one_cause():
    assert sorted(feature for features in CAUSES.values() for feature in features) == sorted(FEATURES)


def test_the_causes_follow_the_contributions(loan):
    explanation, row = loan
    row |= {"recurrence": "weekly"}
    reason = reason_for(resting_on(explanation, kind=1.0, recurrence=2.0, bank=0.01), row, NAMES)
    assert reason.line == "Funding, because it repeats weekly and the other party is a known lender."


def test_a_near_tie_is_said_to_both_readers(loan):
    explanation, row = loan
    close = replace(explanation, confidence=0.5, probabilities={"FUNDING": 0.5, "OTHER": 0.45, "INCOME_CASH": 0.05})
    reason = reason_for(close, row, NAMES)

    assert "near tie with Other money in: 50% against 45%" in reason.bookkeeper
    assert "close call" in reason.applicant
    assert "near tie" not in reason_for(explanation, row, NAMES).bookkeeper


def test_the_applicant_hears_nothing_of_models_or_examples(loan):
    explanation, row = loan
    reason = reason_for(replace(resting_on(explanation, similar_wording=3.0), unfamiliar=True), row, NAMES)

    assert "simulated example" in reason.bookkeeper
    assert not {"simulated", "model", "examples", "label"} & set(reason.applicant.split())


def test_a_row_with_nothing_to_go_on_still_has_a_reason(loan):
    explanation, row = loan
    assert "nothing in it stands out" in reason_for(resting_on(explanation), row, NAMES).line


@pytest.mark.parametrize(
    ("field", "terms"), {"kind": Kind, "channel": Channel, "tag": Tag, "recurrence": Recurrence}.items()
)
def test_every_term_of_enrichment_reads_as_english(field, terms, loan):
    explanation, row = loan
    for term in terms:
        (cause,) = reason_for(resting_on(explanation, **{field: 1.0}), row | {field: term.value}, NAMES).causes
        assert "_" not in cause
        assert not any(f" a {vowel}" in cause for vowel in "aeio")
