"""Whether a decision may come into force. Deciding, agreeing and their pages all ask `check_decision`."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib.auth.models import User

from core.web.templatetags.web import money
from lending.cases import own_acts, signatories
from lending.cases.locking import CaseFigures, work_out
from lending.cases.models import Case, Decision
from lending.cases.standings import CaseStanding
from lending.cashflow.loans import Loan
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from transactions.learning.models import ModelVersion


@dataclass(frozen=True)
class DecisionCheck:
    """What the controls find about a decision, from the case as it is now."""

    policy: PolicyVersion
    scorecard: ModelVersion | None
    classifiers: list[int]
    as_shown: CaseCalculation  # On the terms that the case's pages show.
    calculation: CaseCalculation  # On the decision's terms.
    standings: tuple[CaseStanding, CaseStanding]  # As the case is, and without the decider's own acts.
    rests_on_own_acts: bool
    second_reasons: list[str]
    is_waived: bool
    is_seconded: bool
    refusal: str  # Why the person who is signing may not.
    changes: list[str]  # What has turned against a decision since it was made.

    @property
    def may_come_into_force(self) -> bool:
        if self.refusal or self.changes:
            return False
        return self.is_seconded or self.is_waived or not self.second_reasons


def check_decision(decision: Decision, figures: CaseFigures, *, seconder: User | None = None) -> DecisionCheck:
    """Check a decision that is being made, or a stored one that `seconder` would agree to. It changes nothing.

    To act on the answer, call it inside `locked_with_figures`.
    """
    case, loan = decision.case, decision.loan if decision.is_approval else None
    policy, as_shown, without = figures.state.policy, figures.as_shown, figures.without
    calculation = as_shown.for_loan(loan) if loan else as_shown
    standing = unaided = CaseStanding.of(calculation)

    reasons, own_reasons = list(_policy_reasons(decision, calculation)), []
    if loan:
        unaided = CaseStanding.of(without.for_loan(loan)) if without else standing
        if unaided != standing and not unaided.passes:
            verdict = "does not pass without" if standing.passes else "does not pass with or without"
            changes = f"It {verdict} {decision.by}'s own changes: {', '.join(figures.own_acts)}."
            own_reasons.append(" ".join([changes, "Without them:", *unaided.obstacles]))
        if price := _price_missed(loan, calculation):
            reasons.append(f"It departs from the price of {price}.")
        elif without and (price := _price_missed(loan, without)):
            reasons.append(f"Without {decision.by}'s own changes, it departs from the price of {price}.")
        elif not _fits_a_product(loan, calculation):
            reasons.append("It names no product, and none would lend on these terms at this price.")
        elif without and not _fits_a_product(loan, without.for_loan(loan)):
            reasons.append(f"Without {decision.by}'s own changes, no product would lend on these terms at this price.")
        own_reasons += [f"{decision.by} {act}." for act in own_acts.find_irreversible_acts(case, decision.by)]
    reasons += own_reasons
    is_alone = not any(user != decision.by for user in signatories.analysts_of(case))

    return DecisionCheck(
        policy=policy,
        scorecard=figures.state.inputs.scorecard,
        classifiers=figures.classifiers,
        as_shown=as_shown,
        calculation=calculation,
        standings=(standing, unaided),
        rests_on_own_acts=standing.passes and bool(own_reasons),
        second_reasons=reasons,
        is_waived=bool(reasons) and policy.policy.one_person_lender and is_alone,
        is_seconded=seconder is not None,
        refusal=signatories.why_not_agree(decision, seconder)
        if seconder
        else signatories.why_not_decide(case, decision.by),
        changes=_changes_since(decision, standing, unaided) if decision.pk else [],
    )


def _policy_reasons(decision: Decision, calculation: CaseCalculation) -> Iterator[str]:
    recommendation, limit = calculation.assessment.recommendation, calculation.policy.second_analyst_above
    # A decline lends nothing and can be appealed, so it waits only where another analyst can look at it.
    can_wait = decision.is_approval or any(user != decision.by for user in signatories.eligible_deciders(decision.case))
    if decision.verdict != recommendation and can_wait:
        is_referred = recommendation == Recommendation.REFER
        yield "The case is referred." if is_referred else f"The recommendation is to {recommendation}."
    amount, already_lent = decision.amount or 0, sum(one.loan.amount for one in calculation.request.commitments)
    if decision.is_approval and amount + already_lent > limit:
        counting = "" if amount > limit else ", counting the customer's other loans from us"
        yield f"It lends more than {money(limit, 0)}{counting}."


def _price_missed(loan: Loan, calculation: CaseCalculation) -> str:
    """The product's price in words, if `loan` is cheaper or is repaid at another frequency."""
    due = calculation.price(loan.amount, loan.term_months)
    if due is None or (loan.rate >= due.rate and loan.fees >= due.fees and loan.frequency == due.frequency):
        return ""
    return f"{calculation.request.product}: {due.rate:g}% with fees of {money(due.fees)}, repaid {due.frequency}"


def _fits_a_product(loan: Loan, calculation: CaseCalculation) -> bool:
    """Where the lender has products, a loan that names none must still be within the limits and price of one."""
    if calculation.request.product or not calculation.policy.products:
        return True
    standing = CaseStanding.of(calculation)
    under_each = (calculation.for_product(product.name) for product in calculation.policy.products)
    return any(not (_price_missed(loan, one) or any(CaseStanding.of(one).worse_than(standing))) for one in under_each)


def _changes_since(decision: Decision, standing: CaseStanding, unaided: CaseStanding) -> list[str]:
    """The case is also compared without its decider's acts, which could otherwise hide a change."""
    stored = [CaseStanding(**one) for one in decision.standings] or [CaseStanding.of(decision.stored_calculation())]
    if not decision.is_approval:
        return list(standing.better_than(stored[0]))
    changes = list(standing.worse_than(stored[0]))
    hidden = [change for earlier in stored[1:] for change in unaided.worse_than(earlier)]
    return changes or [f"Without {decision.by}'s own changes: {change}" for change in hidden]


def preview(decision: Decision, *, viewer: User) -> DecisionCheck:
    """What `check_decision` would find if `viewer` made `decision` now, or agreed to it if it is stored."""
    figures = work_out(decision.case, decider=approver_of(decision), by=viewer, expecting=Case.Status.values)
    return check_decision(decision, figures, seconder=viewer if decision.pk else None)


def approver_of(decision: Decision) -> User | None:
    """The person whose own acts must not carry the decision. A decline lends nothing, so it has none."""
    return decision.by if decision.is_approval else None
