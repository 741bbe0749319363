"""A case's figures and assessment as JSON. The command line, the API, decisions and memos all use these shapes."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from core.money import to_text
from lending.cashflow.analysis import Analysis
from lending.cashflow.debt_positions import Position
from lending.cashflow.figures import DEFINITIONS, Unit
from lending.cashflow.loans import Loan
from lending.cashflow.revenue_checks import SIGNS
from lending.cashflow.uncertainty import Range
from lending.scoring.assessment import VerifiedRevenueResult
from lending.scoring.calculation import CaseCalculation
from lending.scoring.offers import Offer
from lending.scoring.remedies import Remedy

Json = dict[str, Any]

LOAN_ACCOUNT_NOTE = "{} is taken to be a loan account, so the balance figures leave it out."
GST_NOTE = "Revenue and expenses include GST, as the statements do."
INVOICE_FINANCE_NOTE = (
    "{} finances this business's invoices. Customers may pay it directly, so revenue may be higher than the statements "
    "show. Its advances count as funding, and only its fees as a debt."
)
# Each monthly total's heading, and the figure that it adds up to.
MONTH_COLUMNS = {
    "revenue": ("Revenue", "true_revenue"),
    "operating": ("Expenses", "operating_expenses"),
    "profit": ("Profit", "profit"),
    "tax": ("Tax", "tax_payments"),
    "drawings": ("Drawings", "drawings"),
    "debt_service": ("Repayments", "loan_repayments"),
    "funding": ("Funding", "funding"),
    "gambling": ("Gambling", "gambling"),
}


def as_json(value: float | None, unit: Unit) -> Any:
    return to_text(int(value)) if unit == "money" and value is not None else value


def cash_flow_report(analysis: Analysis, ranges: Mapping[str, Range]) -> Json:
    """Each figure under its own key. One that is not known is null, with its reason under `not_known`."""
    figures, coverage = analysis.figures.values(), analysis.coverage
    adds_up = analysis.value("gross_credits") is not None
    names = {account.key: account.name for account in analysis.books.accounts}
    financiers = [position.lender.title() for position in analysis.positions if position.is_invoice_finance]
    return {figure.key: as_json(figure.value, figure.unit) for figure in figures} | {
        "currency": analysis.currency,
        "period": {"start": str(coverage.start), "end": str(coverage.end)} if len(analysis.rows) else None,
        "ranges": {key: [as_json(end, DEFINITIONS[key].unit) for end in ends] for key, ends in ranges.items()},
        "not_known": {figure.key: figure.reason for figure in figures if figure.value is None},
        "ask_for": list(dict.fromkeys(shortfall.ask_for for shortfall in analysis.shortfalls))
        + [f"Statements of {account.name}" for account in analysis.transfers.missing_accounts]
        + [f"The contract for the loan from {position.lender.title()}" for position in analysis.unpriced_positions]
        + [f"The debtor ledger, since {lender} finances invoices" for lender in financiers],
        "notes": [GST_NOTE, *(INVOICE_FINANCE_NOTE.format(lender) for lender in financiers)]
        + [LOAN_ACCOUNT_NOTE.format(names[key]) for key in analysis.books.loans],
        "gaps": [{"account": names[key], "start": str(start), "end": str(end)} for key, start, end in coverage.gaps],
        "bridge": [{"step": flow.value, "amount": to_text(amount)} for flow, amount in analysis.bridge],
        "to_verify": [
            {"sign": sign, "title": SIGNS[sign], "rows": rows, "amount": to_text(amount)}
            for sign, rows, amount in analysis.to_verify
        ],
        "positions": [_position(position, analysis.books.version) for position in analysis.positions if adds_up],
        "our_loans": [
            {"key": key, "approved_on": str(day), "monthly_cost": to_text(loan.monthly_repayment)}
            for key, loan, day in analysis.unseen_commitments
        ],
        "flags": [
            {
                "flag": flag.key,
                "title": flag.title,
                "rows": flag.rows,
                "money_out": to_text(flag.money_out) if adds_up else None,
            }
            for flag in analysis.flags
        ],
        "negative_days_by_account": {names[key]: days for key, days in analysis.negative_days_by_account.items()},
        "months": _months(analysis),
    }


def _position(position: Position, version: int) -> Json:
    return {
        **({"kind": position.kind.value} if version >= 2 else {}),
        "lender": position.lender,
        "active": position.active,
        "advance": to_text(position.advance) if position.advance else None,
        "advanced_on": position.advanced_on and str(position.advanced_on),
        "repaid": to_text(position.repaid),
        "instalments": [
            {"amount": to_text(amount), "cadence": cadence.name} for amount, cadence in position.instalments
        ],
        "monthly_cost": to_text(position.monthly_cost),
    }


def _months(analysis: Analysis) -> list[Json]:
    """A month's total is not known where its figure is not, or where a gap falls in the month."""
    if analysis.value("true_revenue") is None:
        return []
    known = {name for name, (_, figure) in MONTH_COLUMNS.items() if analysis.value(figure) is not None}
    months = []
    for month in analysis.months.with_columns(profit=pl.col("revenue") - pl.col("operating")).iter_rows(named=True):
        whole = not any(gap.start.replace(day=1) <= month["month"] <= gap.end for gap in analysis.coverage.gaps)
        totals = {name: to_text(month[name]) if whole and name in known else None for name in MONTH_COLUMNS}
        months.append({"month": f"{month['month']:%Y-%m}", "days": month["days"]} | totals)
    return months


def assessment_report(calculation: CaseCalculation) -> Json:
    assessment, certainty, loan = calculation.assessment, calculation.certainty, calculation.request.loan
    return {
        "recommendation": assessment.recommendation.value,
        "on_the_numbers": assessment.on_the_numbers.value,
        "reasons": assessment.reasons,
        "rules": [asdict(result.rule) | {"outcome": result.outcome} for result in assessment.rules],
        "flags": assessment.flags,
        "score": assessment.score,
        "grade": assessment.grade,
        "default_probability": assessment.default_probability,
        "base_points": calculation.scorecard.base,
        "points": [line._asdict() for line in assessment.lines],
        "monthly_repayment": to_text(loan.monthly_repayment) if loan else None,
        "schedule": loan and _schedule(loan),
        "holds": [{"key": hold.key, "reason": hold.reason} for hold in assessment.holds],
        "without_revenue_to_verify": assessment.verified and _verified(assessment.verified),
        "weaknesses": assessment.weaknesses,
        "remedies": [_remedy(remedy) for remedy in calculation.remedies],
        "unreviewed": certainty.unreviewed,
        "chance_of_change": certainty.chance_of_change,
        "safe_to_stop": certainty.safe_to_stop,
    }


def _schedule(loan: Loan) -> Json:
    return {
        "frequency": loan.frequency,
        "instalments": loan.instalment_count,
        "instalment": to_text(loan.instalment),
        "total_cost": to_text(loan.total_cost),
    }


def offer_report(offer: Offer) -> Json:
    loan = offer.loan
    terms = {"amount": to_text(loan.amount), "term_months": loan.term_months, "rate": loan.rate}
    lines = [{name: to_text(cents) for name, cents in line._asdict().items()} for line in loan.schedule()]
    found = {"product": offer.product, "grade": offer.grade, "cover": offer.cover}
    return found | terms | {"fees": to_text(loan.fees)} | _schedule(loan) | {"schedule": lines}


def _verified(verified: VerifiedRevenueResult) -> Json:
    return verified._asdict() | {"recommendation": verified.recommendation.value}


def _remedy(remedy: Remedy) -> Json:
    value = remedy.value if remedy.change == "term" else to_text(remedy.value)
    return {"change": remedy.change, "value": value, "words": remedy.words}


def queue_report(calculation: CaseCalculation) -> Json:
    payers = [
        question._asdict() | {"amount": to_text(question.amount), "at_stake": to_text(question.at_stake)}
        for question in calculation.questions
    ]
    return asdict(calculation.certainty) | {"payers": payers}


def balances_report(reconciled: Iterable[bool | None], breaks: Iterable[tuple[str, int]]) -> Json:
    """`reconciled` says for each statement whether its balances add up, or is None if it has no balances."""
    found = set(reconciled)
    return {
        "reconciled": False if False in found else (True if found == {True} else None),
        "breaks": [{"file": file, "line": line} for file, line in breaks],
    }


def full_report(calculation: CaseCalculation) -> Json:
    return {
        "figures": cash_flow_report(calculation.analysis, calculation.ranges),
        "assessment": assessment_report(calculation),
    }
