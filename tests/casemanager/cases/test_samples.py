from django.utils import timezone

from casemanager.cases import deciding
from casemanager.cases.assessing import work_out
from casemanager.cases.models import Case
from casemanager.cases.samples import add_samples
from tests.factories import import_simulated


def test_the_samples_are_healthy_stacked_tampered_and_upheld_on_appeal(installed, analyst, client_of):
    options = {"scenarios": ["healthy", "stacked"], "bank": "CommBank", "seed": 2718, "is_sample": True}
    add_samples(import_simulated(2, months=7, end=timezone.localdate(), **options))
    healthy, stacked, tampered, appealed = Case.objects.order_by("pk")
    assert healthy.cover > 2
    assert "stacking" in [flag.key for flag in work_out(stacked).analysis.flags]
    assert "do not tie" in work_out(tampered).assessment.reasons[0]
    decisions = list(appealed.decisions.all())
    assert ([one.verdict for one in decisions], appealed.status) == (["decline", "approve"], "approved")
    assert all(deciding.replay(decision).matches for decision in decisions)
    page = client_of(analyst).get(f"/cases/{appealed.pk}/appeal/").text
    assert "differently since the decision" in page
    assert "The appeal succeeded" in page
    assert f'href="{decisions[-1].get_absolute_url()}">Decision</a>' in page
