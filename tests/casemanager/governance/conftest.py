from decimal import Decimal

import pytest
from django.utils import timezone

from casemanager.governance import validation
from lending.cases.decisions import decide
from lending.cases.models import Case, Decision
from lending.cases.workflow import save_case
from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from tests.factories import import_rows
from tests.lending.cases.bakery import bakery_rows
from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version


@pytest.fixture(autouse=True)
def small_stress_tests(monkeypatch):
    monkeypatch.setattr(validation, "STRESSED_BUSINESSES", 2)


@pytest.fixture
def decision(customer, analyst):
    """An approval that followed the recommendation, on rows that nobody has reviewed."""
    import_rows(customer, bakery_rows(timezone.localdate()))
    case = save_case(Case(customer=customer, amount=20_000_00, term_months=24, rate=Decimal(0)), by=analyst)
    return decide(Decision(case=case, verdict="approve"), by=analyst)


@pytest.fixture
def make_scorecard(installed, analyst):
    """The default points, with `base` added to every score."""

    def make(base=0, **fields):
        data = Scorecard(DEFAULT_SCORECARD.curves, base=base).to_bytes()
        return store_version(ModelVersion.Kind.SCORECARD, data, by=analyst, **fields)

    return make
