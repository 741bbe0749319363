"""Whether a decision may come into force. Deciding, agreeing and their pages all ask `check_decision`."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.audit.trail import pause_actions_of
from core.web.templatetags.web import money
from lending.cases import own_acts, signatories
from lending.cases.assessments import calculate_case_under
from lending.cases.catch_up import catch_up, classify_if_history_changed
from lending.cases.holds import statements_of
from lending.cases.models import Case, Decision
from lending.cases.standings import CaseStanding
from lending.cases.timeline import lock_case
from lending.cashflow.loans import Loan
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import live_scorecard_for
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from transactions.alerts.models import Alert
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Statement


@dataclass(frozen=True)
class DecisionCheck:
    """What the controls find about a decision, from the case as it is now."""

    policy: PolicyVersion
    scorecard: ModelVersion | None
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


@contextmanager
def locked_for_decision(case: Case, *, decider: User, by: User, expecting: Collection[str]) -> Iterator[None]:
    """A transaction in which nothing that the case rests on can change, and `by` can do nothing else.

    Rows are locked in the order in which imports, undos and erasures lock them.
    """
    catch_up(case.customer)
    own_acts.load_classifier_if_needed(case, decider)
    with transaction.atomic():
        lock_case(case, expecting=expecting)
        customer = case.customer
        _lock(statements_of(customer).filter(status=Statement.Status.READY))
        _lock(customer.accounts.all())
        _lock(customer.transactions.all())
        _lock(Alert.objects.filter(transaction__customer=customer))
        pause_actions_of(by)
        catch_up(customer)
        classify_if_history_changed(customer)
        yield


def _lock(rows: QuerySet[Any]) -> None:
    list(rows.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))


def check_decision(decision: Decision, *, seconder: User | None = None) -> DecisionCheck:
    """Check a decision that is being made, or a stored one that `seconder` would agree to. It changes nothing.

    Call it inside `locked_for_decision`.
    """
    case, loan = decision.case, decision.loan if decision.is_approval else None
    policy, scorecard = PolicyVersion.objects.in_force(), live_scorecard_for(case.customer)
    as_shown = calculate_case_under(case, policy, scorecard)
    calculation = as_shown.for_loan(loan) if loan else as_shown
    standing = unaided = CaseStanding.of(calculation)

    reasons, own_reasons = list(_policy_reasons(decision, calculation)), []
    if loan:
        without, titles = own_acts.calculate_without(decision.by, case, policy, scorecard)
        unaided = CaseStanding.of(without.for_loan(loan)) if without else standing
        if unaided != standing and not unaided.passes:
            verdict = "does not pass without" if standing.passes else "does not pass with or without"
            changes = f"It {verdict} {decision.by}'s own changes: {', '.join(titles)}."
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
        scorecard=scorecard,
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
    with locked_for_decision(decision.case, decider=decision.by, by=viewer, expecting=Case.Status.values):
        return check_decision(decision, seconder=viewer if decision.pk else None)
