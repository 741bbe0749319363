"""Builds a case's `CaseCalculation` from the database, and keeps the summary stored on the case up to date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import isnan
from typing import Any

import numpy as np
import polars as pl
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.memo import Memo
from lending.cases.case_rows import CaseRows, in_period
from lending.cases.catch_up import catch_up
from lending.cases.changes import mark_changed
from lending.cases.details import find_details
from lending.cases.events import cases_updated
from lending.cases.holds import find_holds
from lending.cases.json_reports import Json, balances_report
from lending.cases.models import Adjustment, Case, Decision
from lending.cashflow.analysis import DAYS_TO_FIRST_REPAYMENT
from lending.cashflow.books import Books, CaseAccount, CoveredSpan, PairRuling, SplitPart
from lending.cashflow.loan_accounts import with_loan_accounts
from lending.cashflow.loans import Adjustments, Commitment, Loan, Request
from lending.cashflow.missing_data import DAYS_A_MONTH
from lending.cashflow.trends import Floats
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import live_scorecard_for, scorecard_of
from lending.scoring.assessment import Hold
from lending.scoring.calculation import CaseCalculation
from lending.scoring.features import FEATURES, compute_features
from lending.scoring.policy import Policy
from ml.enrichment.vocabulary import AccountType
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Category, Coverage, Split
from transactions.ledger.models.transactions import TransactionQuerySet

COMMITMENT_PREFIX = "case:"


_calculations: Memo[CaseCalculation] = Memo(latest=3)


@dataclass(frozen=True)
class CaseInputs:
    """All that a case is calculated from, with its rows named but not loaded. Equal inputs share one calculation."""

    rows: CaseRows
    accounts: tuple[CaseAccount, ...]
    account_types: tuple[tuple[str, str], ...]
    spans: tuple[CoveredSpan, ...]
    roles: tuple[tuple[str, str], ...]
    rulings: tuple[PairRuling, ...]
    parts: tuple[SplitPart, ...]
    request: Request
    needs_price: bool
    policy: Policy
    scorecard: ModelVersion | None
    holds: tuple[Hold, ...]
    cleared: tuple[str, ...]
    details: tuple[tuple[str, float | str | None], ...]

    def calculate(self) -> CaseCalculation:
        return _calculations.get(self, lambda: self.calculate_on(self.rows.load().frame))

    def calculate_on(self, rows: pl.DataFrame) -> CaseCalculation:
        books = Books(rows, self.accounts, self.spans, dict(self.roles), self.rulings, self.parts)
        books = with_loan_accounts(books, dict(self.account_types))
        scorecard, details = scorecard_of(self.scorecard), dict(self.details)
        calculation = CaseCalculation(books, self.request, self.policy, scorecard, self.holds, self.cleared, details)
        asked = self.request.loan if self.needs_price else None
        priced = asked and calculation.price(asked.amount, asked.term_months)
        return calculation.for_loan(priced) if priced else calculation


def calculate_case(case: Case) -> CaseCalculation:
    """Calculate the case from its current data, under the policy in force and the live scorecard."""
    return calculate_case_under(case, PolicyVersion.objects.in_force(), case_scorecard(case))


def case_scorecard(case: Case) -> ModelVersion | None:
    return live_scorecard_for(case.customer, left_out=case.accounts_left_out.all())


def calculate_case_under(case: Case, policy: PolicyVersion, scorecard: ModelVersion | None) -> CaseCalculation:
    return read_inputs(case, policy, scorecard).calculate()


def read_inputs(case: Case, policy: PolicyVersion, scorecard: ModelVersion | None) -> CaseInputs:
    targets: dict[str, list[str]] = {kind: [] for kind in Adjustment.Kind}
    for adjustment in case.adjustments.all():
        targets[adjustment.kind].append(adjustment.target)
    adjustments = Adjustments(
        drawings_added_back=sum(map(int, targets[Adjustment.Kind.DRAWINGS])) / 100,
        one_offs=tuple(map(int, targets[Adjustment.Kind.ONE_OFF])),
        refinanced=tuple(targets[Adjustment.Kind.REFINANCE]),
        position_kinds=tuple(map(stated_kind, targets[Adjustment.Kind.POSITION])),
    )
    coverages, owners = list(coverages_of(case)), tuple(case.customer.owner_names)
    rows = CaseRows.of(case)
    accounts = case.customer.accounts.exclude(pk__in=rows.accounts_left_out).order_by("pk")
    rulings = case.customer.transfer_rulings.order_by("-pk").values_list("debit", "credit", "is_transfer")
    parts = Split.in_force().filter(transaction__in=case.customer.transactions.reviewed().values("pk")).order_by("pk")
    return CaseInputs(
        rows=rows,
        accounts=tuple(
            CaseAccount(str(one.pk), str(one), one.number, one.currency, one.type == AccountType.HOUSEHOLD)
            for one in accounts
        ),
        account_types=tuple((str(one.pk), one.type) for one in accounts),
        spans=tuple(_span(case, coverage) for coverage in coverages),
        roles=tuple(category_roles().items()),
        rulings=tuple(map(PairRuling._make, rulings)),
        parts=tuple(map(SplitPart._make, parts.values_list("transaction", "category", "amount"))),
        request=Request(
            _loan_in_question(case), case.applied_on, adjustments, tuple(_commitments(case)), owners, case.product
        ),
        needs_price=bool(case.product and not case.approval()),
        policy=policy.policy,
        scorecard=scorecard,
        holds=(*find_holds(case, coverages), *_withdrawn_product(case, policy.policy)),
        cleared=tuple(targets[Adjustment.Kind.HOLD]),
        details=tuple(find_details(case, coverages).items()),
    )


def _withdrawn_product(case: Case, policy: Policy) -> Iterator[Hold]:
    if case.product and case.status in Case.OPEN and not policy.product(case.product):
        yield Hold(f"product:{case.product}", f"{case.product} is no longer offered, so its limits cannot be tested.")


def stated_kind(target: str) -> tuple[str, str]:
    """The lender and the kind in an adjustment's target, such as "vehicle:harbour finance"."""
    kind, _, lender = target.partition(":")
    return lender, kind


def _loan_in_question(case: Case) -> Loan | None:
    if approval := case.approval():
        return approval.loan
    return Loan(case.amount, case.term_months, float(case.rate)) if case.amount else None


def _commitments(case: Case) -> Iterator[Commitment]:
    """The customer's other approved loans, until each has lapsed, is recorded as repaid or has run its term."""
    others = case.customer.cases.exclude(pk=case.pk).exclude(outcome=Case.Outcome.REPAID)
    others = others.exclude(offer_status=Case.OfferStatus.LAPSED)
    for approval in Decision.objects.in_force().filter(case__in=others, verdict="approve").without_snapshots():
        approved_on = timezone.localdate(approval.at)
        ends_by = approved_on + timedelta(days=approval.term_months * DAYS_A_MONTH + DAYS_TO_FIRST_REPAYMENT)
        if approval.loan and case.applied_on <= ends_by:
            yield Commitment(f"{COMMITMENT_PREFIX}{approval.case_id}", approval.loan, approved_on)


def case_of(commitment: Commitment) -> Case:
    """A stand-in for the case that approved `commitment`, which has only its name and address."""
    return Case(pk=int(commitment.key.removeprefix(COMMITMENT_PREFIX)))


def rows_of(case: Case) -> TransactionQuerySet:
    return CaseRows.of(case).stored()


def coverages_of(case: Case) -> QuerySet[Coverage]:
    period = in_period(case.period_start, case.period_end, first="start", last="end")
    coverages = Coverage.objects.ready().filter(period, account__customer=case.customer_id)
    coverages = coverages.exclude(account__in=case.accounts_left_out.all()).exclude(start=None).exclude(end=None)
    return coverages.select_related("statement", "account").order_by("account", "start", "pk")


def balance_checks(case: Case) -> Json:
    coverages = coverages_of(case)
    breaks = ((str(coverage.statement), place["line"]) for coverage in coverages for place in coverage.breaks)
    return balances_report((coverage.reconciled for coverage in coverages), breaks)


def category_roles() -> dict[str, str]:
    return dict(Category.objects.order_by("code").values_list("code", "role"))


def _span(case: Case, coverage: Any) -> CoveredSpan:
    """Clip a statement to the case's period, dropping the opening or closing balance at an end that is cut off."""
    start = max(coverage.start, case.period_start or coverage.start)
    end = min(coverage.end, case.period_end or coverage.end)
    opening = coverage.opening if start == coverage.start else None
    return CoveredSpan(str(coverage.account_id), start, end, opening, coverage.closing if end == coverage.end else None)


def summary_of(calculation: CaseCalculation) -> dict[str, Any]:
    """The fields of a case that lists and comparisons read."""
    assessment = calculation.assessment
    features = compute_features(assessment.history) if assessment.score is not None else {}
    return {
        "currency": calculation.analysis.currency,
        "recommendation": assessment.recommendation.value,
        "score": assessment.score,
        "grade": assessment.grade,
        "cover": calculation.analysis.value("debt_service_cover"),
        "features": {name: round(float(value), 6) for name, value in features.items() if not isnan(value)},
        "facts": {**assessment.facts, "held": bool(assessment.holds)},
    }


def save_summary(case: Case, calculation: CaseCalculation) -> None:
    """Store the calculation's summary on the case, if it has changed."""
    summary = summary_of(calculation)
    if any(getattr(case, name) != value for name, value in summary.items()):
        _store_summary(case, summary)
        for name, value in summary.items():
            setattr(case, name, value)


@transaction.atomic(savepoint=False)
def _store_summary(case: Case, summary: dict[str, Any]) -> None:
    stored = Case.objects.filter(pk=case.pk, status=case.status)
    verdict = {name: summary[name] for name in ("recommendation", "grade")}
    has_new_verdict = stored.exclude(**verdict).update(**verdict)
    mark_changed(stored, **summary)
    if has_new_verdict:
        cases_updated.send(Case, cases=stored, action="assess")


def stored_features(case: Case) -> dict[str, Floats]:
    return {name: np.array(case.features.get(name), dtype=float) for name in FEATURES}


def assess_case(case: Case) -> CaseCalculation:
    """Calculate the case. If it is open, first do any work that it waits on, and refresh its stored summary."""
    if case.status not in Case.OPEN:
        return calculate_case(case)
    catch_up(case.customer)
    save_summary(case, calculation := calculate_case(case))
    if case.product and case.is_workable and (loan := calculation.request.loan) and loan.rate != float(case.rate):
        case.rate = Decimal(f"{loan.rate:.3f}")
        mark_changed(Case.objects.filter(pk=case.pk, product=case.product).exclude(rate=case.rate), rate=case.rate)
    return calculation
