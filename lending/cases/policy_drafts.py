"""Tries a draft of the policy on past and open cases, beside the policy in force. Nothing is stored."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lending.cases.assessments import calculate_case_under, case_scorecard, coverages_of, summary_of
from lending.cases.customer_groups import BUSINESS_ATTRIBUTES, PROTECTED_ATTRIBUTES, with_group_columns
from lending.cases.details import find_details
from lending.cases.models import Case
from lending.cases.scorecard_training import as_at_application
from lending.cashflow.trends import Floats
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import is_foreign, live_scorecard, scorecard_of
from lending.policy.versions import check_policy
from lending.scoring.backtest import CaseRecord, PolicyBacktest, at_cutoffs, backtest
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Policy
from ml.fairness import measure
from transactions.learning.models import ModelVersion

# Most cases are tried on their stored facts. This many of those whose facts depend on the draft are calculated afresh.
MOST_RECALCULATED = 50


class ChangedCase(NamedTuple):
    case: int
    customer: str
    status: str
    outcome: str
    before: str
    after: str
    why: list[str]


class PolicyTotals(NamedTuple):
    """`lent` is in cents. The last two count loans with known outcomes that the policy would not have approved."""

    approved: int
    approval_rate: float | None
    lent: int
    defaults_caught: int
    good_loans_lost: int


class GroupGap(NamedTuple):
    """The widest gap in approval rate between an attribute's groups, of those that are large enough to compare."""

    attribute: str
    before: float
    after: float


@dataclass(frozen=True)
class DraftResult:
    """`changed` covers every case. The figures cover the real ones, or the samples until there are any.

    `approximate` cases were tried on facts that the draft may alter, and those `left_out` have no facts stored yet.
    """

    changed: list[ChangedCase]
    is_sample: bool
    cases: int
    defaults: int
    repaid: int
    before: PolicyTotals
    after: PolicyTotals
    gaps: list[GroupGap]
    cutoffs: list[dict[str, Any]]
    approximate: int
    left_out: int


class _StoredCase(NamedTuple):
    pk: int
    customer: int
    name: str
    status: str
    outcome: str
    currency: str
    facts: dict[str, Any]
    features: dict[str, float]


def try_draft(draft: Policy) -> DraftResult:
    check_policy(draft)
    in_force = PolicyVersion.objects.in_force().policy
    real, samples = (_try_on(in_force, draft, sample=sample) for sample in (False, True))
    shown = real if real.cases or not samples.cases else samples
    return replace(shown, changed=real.changed + samples.changed)


def calculate_as_it_stood(case: Case, policy: Policy) -> CaseCalculation:
    """A case under `policy`: as it is if it is open, and otherwise as it was when it was decided or applied for."""
    if case.status in Case.OPEN or not (case.decision or case.outcome):
        return calculate_case_under(case, PolicyVersion.draft(policy), case_scorecard(case))
    calculation = case.decision.stored_calculation() if case.decision else as_at_application(case)
    if not calculation.details:  # Release 0.1.0 did not freeze these.
        request = replace(calculation.request, owners=tuple(case.customer.owner_names))
        calculation = replace(calculation, request=request, details=find_details(case, list(coverages_of(case))))
    return replace(calculation, policy=policy)


def _try_on(in_force: Policy, draft: Policy, *, sample: bool) -> DraftResult:
    fields = ("pk", "customer", "customer__name", "status", "outcome", "currency", "facts", "features")
    stored = Case.objects.filter(customer__is_sample=sample).order_by("-pk").values_list(*fields)
    everything = sorted(map(_StoredCase._make, stored), key=lambda case: case.status not in Case.OPEN)
    stale = [case.pk for case in everything if _needs_calculating(case, in_force, draft)]
    live = live_scorecard(sample=sample)
    fresh = {
        case.pk: [_record(calculate_as_it_stood(case, policy), live) for policy in (in_force, draft)]
        for case in Case.objects.filter(pk__in=stale[:MOST_RECALCULATED]).select_related("customer")
        if not case.is_summary
    }
    cases = [case for case in everything if case.facts or case.pk in fresh]
    scorecard = scorecard_of(live)
    was, now = (
        [fresh[case.pk][side] if case.pk in fresh else _stored_record(case, live) for case in cases]
        for side in range(2)
    )
    withdrawn = {product.name for product in in_force.products if not draft.product(product.name)}
    now = [_held(record) if record.facts.get("product") in withdrawn else record for record in now]
    before, after = backtest(was, in_force, scorecard), backtest(now, draft, scorecard)
    defaulted = np.array([case.outcome == Case.Outcome.DEFAULTED if case.outcome else None for case in cases], float)
    changed = np.flatnonzero(before.recommendations != after.recommendations).tolist()
    left_out = len(everything) - len(cases)
    return DraftResult(
        changed=[_change(cases[place], place, before, after) for place in changed],
        is_sample=sample,
        cases=len(cases),
        defaults=int((defaulted == 1).sum()),
        repaid=int((defaulted == 0).sum()),
        before=_totals(before, defaulted),
        after=_totals(after, defaulted),
        gaps=_gaps(cases, before, after, sample=sample) if cases else [],
        cutoffs=at_cutoffs(after, defaulted).to_dicts(),
        approximate=len(stale) - len(fresh) - left_out,
        left_out=left_out,
    )


def _needs_calculating(case: _StoredCase, in_force: Policy, draft: Policy) -> bool:
    """Whether the draft could give the case a score that it lacks, reprice it, or raise or lift one of its holds."""
    if not case.facts:
        return True
    if case.status in Case.OPEN and case.facts.get("product") and draft != in_force:
        return True
    asks_less = draft.least_months < in_force.least_months or draft.most_days_old > in_force.most_days_old
    share = case.facts.get("missing_account_share") or -1
    if (asks_less and not case.features) or (share >= draft.material_share) != (share >= in_force.material_share):
        return True
    return case.status in Case.OPEN and bool(case.facts.get("revenue_to_verify"))


def _record(calculation: CaseCalculation, live: ModelVersion | None) -> CaseRecord:
    summary = summary_of(calculation)
    return CaseRecord(
        summary["facts"], summary["features"], is_foreign(live, [Case.currency_meant_by(summary["currency"])])
    )


def _stored_record(case: _StoredCase, live: ModelVersion | None) -> CaseRecord:
    return CaseRecord(case.facts, case.features, is_foreign(live, [Case.currency_meant_by(case.currency)]))


def _held(record: CaseRecord) -> CaseRecord:
    return record._replace(facts={**record.facts, "held": True})


def _change(case: _StoredCase, place: int, before: PolicyBacktest, after: PolicyBacktest) -> ChangedCase:
    was, now = before.obstacles_of(place), after.obstacles_of(place)
    why = [f"Now {words}." for words in now if words not in was]
    why += [f"No longer: {words}." for words in was if words not in now]
    verdicts = str(before.recommendations[place]), str(after.recommendations[place])
    return ChangedCase(case.pk, case.name, case.status, case.outcome, *verdicts, why)


def _totals(test: PolicyBacktest, defaulted: Floats) -> PolicyTotals:
    approved = test.approved
    return PolicyTotals(
        approved=int(approved.sum()),
        approval_rate=round(float(approved.mean()), 4) if approved.size else None,
        lent=round(100 * float(test.amounts[approved].sum())),
        defaults_caught=int((~approved & (defaulted == 1)).sum()),
        good_loans_lost=int((~approved & (defaulted == 0)).sum()),
    )


def _gaps(cases: list[_StoredCase], before: PolicyBacktest, after: PolicyBacktest, *, sample: bool) -> list[GroupGap]:
    approvals = {"customer_id": [case.customer for case in cases], "before": before.approved, "after": after.approved}
    table = with_group_columns(pl.DataFrame(approvals), sample=sample)
    unknown = pl.lit(None, pl.Boolean)
    gaps = []
    for name, title in (PROTECTED_ATTRIBUTES | BUSINESS_ATTRIBUTES).items():
        if name in table.columns:
            rows = table.select("before", "after", group=name, customer="customer_id", deserved=unknown)
            rows = rows.with_columns(came_true=unknown, confidence=pl.lit(None, pl.Float64))
            was, now = (measure(rows.rename({side: "selected"})).parity for side in ("before", "after"))
            if was and now:
                gaps.append(GroupGap(title, round(was.value, 4), round(now.value, 4)))
    return gaps
