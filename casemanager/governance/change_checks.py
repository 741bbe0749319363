"""Before a promotion: whether the candidate is worse, and which past decisions it would have changed."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from casemanager.governance.model_kinds import MODEL_ADAPTERS
from casemanager.governance.model_kinds.interface import ComparisonFinding, ModelAdapter
from casemanager.governance.models import ChangeCheck, Limits, Promotion, Validation
from casemanager.governance.validation import latest_validation
from core.errors import InputError
from lending.cases.models import Decision
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion

MAX_DECISIONS = 500
VALID_FOR = timedelta(days=1)
STRESS_TOLERANCE = 0.02


def baseline_of(version: ModelVersion) -> ModelVersion | None:
    return live_version(ModelVersion.Kind(version.kind), sample=version.is_sample)


def current_check(version: ModelVersion) -> ChangeCheck | None:
    """A recent check against the live model, if any. One with no material change expires at the next decision."""
    checks = version.change_checks.filter(baseline=baseline_of(version), created_at__gte=timezone.now() - VALID_FOR)
    check = checks.order_by("pk").last()
    if check is None or check.is_material:
        return check
    since = Q(at__gt=check.created_at) | Q(second_opinion__at__gt=check.created_at)
    return None if _decisions(sample=version.is_sample).filter(since).exists() else check


def objections_to(check: ChangeCheck) -> list[Promotion.Objection]:
    """The objections that block promotion of the checked version unless an admin overrides them."""
    version, objection = check.version, Promotion.Objection
    validation = latest_validation(version.kind, version, sample=version.is_sample)
    stands = {
        objection.WORSE: check.verdict == ChangeCheck.Verdict.WORSE,
        objection.NOT_COMPARED: check.verdict == ChangeCheck.Verdict.UNKNOWN,
        objection.NOT_VALIDATED: validation is None,
        objection.UNFAIR: validation and validation.fairness_verdict == "breach",
        objection.FRAGILE: validation and _is_more_fragile(validation, than=check.baseline),
    }
    return [one for one in stands if stands[one]]


def _is_more_fragile(validation: Validation, *, than: ModelVersion | None) -> bool:
    """Whether the candidate fails a stress test that the live model passes, or fails one by clearly more."""
    live = latest_validation(validation.kind, than, sample=validation.is_sample)
    before = live.stress_failures if live else {}
    failures = validation.stress_failures.items()
    return any(test not in before or changed > before[test] + STRESS_TOLERANCE for test, changed in failures)


def _decisions(*, sample: bool) -> QuerySet[Decision]:
    return Decision.objects.in_force().filter(case__customer__is_sample=sample)


def check_change(version: ModelVersion, *, progress: Callable[[float], object] = lambda done: None) -> ChangeCheck:
    baseline, sample = baseline_of(version), version.is_sample
    if baseline == version:
        raise InputError(f"{version} is already live.")
    candidate = MODEL_ADAPTERS[version.kind](version, sample=sample)
    live: ModelAdapter | None = None
    try:
        live = MODEL_ADAPTERS[version.kind](baseline, sample=sample)
    except InputError as error:  # A damaged live model must not stand in the way of its replacement.
        finding = ComparisonFinding("unknown", f"The live model could not be compared. {error}")
    else:
        finding = candidate.compare_with(live)

    latest = list(_decisions(sample=sample).order_by("-pk").values_list("pk", flat=True)[:MAX_DECISIONS])
    total, changed = len(latest), []
    # On SQLite, progress could not be written while a cursor over the decisions was open.
    for done, pk in enumerate(latest):
        progress(done / total)
        if (decision := Decision.objects.select_related("case").filter(pk=pk).first()) is None:
            continue
        calculation, customer = decision.stored_calculation(), decision.case.customer_id
        before = live.recommend(calculation, customer) if live else calculation.assessment.on_the_numbers.value
        if (after := candidate.recommend(calculation, customer)) != before:
            changed.append([decision.pk, before, after])

    with transaction.atomic():
        if finding.comparison:
            finding.comparison.save()
        return ChangeCheck.objects.create(
            version=version,
            baseline=baseline,
            verdict=finding.verdict,
            finding=finding.text,
            comparison=finding.comparison,
            decisions=total,
            changed=changed,
            is_material=len(changed) > Limits.in_force().share("material") * total,
        )
