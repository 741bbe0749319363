"""A case with no currency is in the install's, and a fitted model scores only loans in its own."""

import numpy as np
import pytest

from casemanager.governance.model_kinds.scorecard import ScorecardAdapter
from lending.cases.models import Case
from lending.cases.scorecard_training import PastLoans, train_scorecard
from lending.scoring.features import FEATURES
from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version


@pytest.mark.parametrize(("stored", "meant"), [("", "NZD"), ("NZD", "NZD"), ("AUD", "AUD")])
def test_a_case_with_no_currency_is_in_the_installs(stored, meant, customer, settings):
    settings.CURRENCY = "NZD"
    case = Case.objects.create(customer=customer, term_months=12, rate=10, currency=stored)
    assert case.effective_currency == meant
    assert [code for code in ("AUD", "NZD") if case in Case.objects.in_currency(code)] == [meant]
    assert case in Case.objects.in_currency(None)


def fitted(currency, customer, *, live=False):
    """A scorecard fitted to new stored loans, in which thin cover defaults."""
    cover = np.linspace(0, 3, 60)
    defaulted = cover + np.random.default_rng(0).normal(size=60) / 2 < 1.2
    terms = {"customer": customer, "term_months": 12, "rate": 10, "currency": currency, "score": 50}
    cases = Case.objects.bulk_create(
        Case(**terms, features={"cover": value}, outcome="defaulted" if bad else "repaid")
        for value, bad in zip(cover, defaulted, strict=True)
    )
    features = dict.fromkeys(FEATURES, np.full(60, np.nan)) | {"cover": cover}
    loans = PastLoans([case.pk for case in cases], features, defaulted, left_out=0, currency=currency)
    scorecard, fields = train_scorecard(loans, sample=False)
    status = "live" if live else "candidate"
    return store_version(ModelVersion.Kind.SCORECARD, scorecard.to_bytes(), by=None, status=status, **fields)


def test_a_candidate_is_not_compared_with_a_live_scorecard_of_another_currency(installed, customer):
    live = fitted("AUD", customer, live=True)
    same, other = fitted("AUD", customer), fitted("JPY", customer)
    assert (same.metrics["live_version"], other.metrics["live_version"]) == (live.pk, None)
    assert other.metrics["live_auc"] == other.metrics["default_points_auc"]

    def comparison(version):
        return ScorecardAdapter(version, sample=False).compare_with(ScorecardAdapter(live, sample=False))[1]

    assert "the live one's is" in comparison(same)
    assert f"the default points' is {other.metrics['default_points_auc']:.3f}" in comparison(other)
