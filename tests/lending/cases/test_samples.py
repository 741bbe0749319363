from datetime import date

import pytest
from django.utils import timezone

from casemanager.demo.cases import open_cases
from casemanager.demo.past_loans import add_past_loans
from lending.cases import replays
from lending.cases.assessments import calculate_case
from lending.cases.models import Case
from lending.cases.scorecard_training import measure_past_loans
from tests.factories import import_simulated


@pytest.mark.slow
def test_the_samples_are_upheld_appealed_stacked_tampered_and_healthy(installed, analyst, client_of, move_clock):
    move_clock(days=(date(2027, 1, 8) - timezone.localdate()).days)  # Each day simulates different businesses.
    options = {"scenarios": ["stacked"], "bank": "CommBank", "seed": 2718, "is_sample": True}
    open_cases(import_simulated(1, months=7, end=date(2027, 1, 5), **options))
    upheld, appealed, stacked, tampered, healthy = Case.objects.order_by("pk")
    assert (healthy.recommendation, healthy.features["trend"] > -0.1) == ("approve", True)
    assert "stacking" in [flag.key for flag in calculate_case(stacked).analysis.flags]
    assert "do not tie" in calculate_case(tampered).assessment.reasons[0]
    assert appealed.status == "appealed"
    decisions = list(upheld.decisions.all())
    assert ([one.verdict for one in decisions], upheld.status) == (["decline", "approve"], "approved")
    assert all(replays.replay(decision).matches for decision in decisions)
    page = client_of(analyst).get(f"/cases/{upheld.pk}/appeal/").text
    assert "As decided: Funding" in page
    assert "The appeal succeeded" in page
    assert f'href="{decisions[-1].get_absolute_url()}">Decision</a>' in page


@pytest.mark.slow
def test_the_healthy_sample_is_approved_on_a_day_when_the_steadiest_business_cannot_borrow(installed, move_clock):
    move_clock(days=(date(2027, 8, 16) - timezone.localdate()).days)
    options = {"scenarios": ["stacked"], "bank": "CommBank", "seed": 2718, "is_sample": True}
    open_cases(import_simulated(1, months=7, end=date(2027, 8, 13), **options))
    assert Case.objects.get(purpose="A second site").recommendation == "approve"


def test_past_sample_loans_can_be_fitted_to_and_compared_but_never_with_real_ones(installed, analyst, client_of):
    add_past_loans(3)
    first, second, _ = Case.objects.order_by("pk")
    assert measure_past_loans(sample=True).features["cover"][0] == first.features["cover"]
    assert not measure_past_loans(sample=False).cases
    assert "A simulated past loan" in client_of(analyst).get(first.get_absolute_url()).text
    assert f"{second.score} · grade" in client_of(analyst).get(f"/cases/{first.pk}/compare/?other={second.pk}").text
