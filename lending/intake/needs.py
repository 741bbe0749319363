"""What a case's statements still lack, in words for the applicant. They tell nothing of how it is assessed."""

import re
from calendar import monthrange
from datetime import timedelta

from lending.cases.assessments import calculate_case
from lending.cases.models import Case
from lending.cashflow.analysis import Analysis
from lending.cashflow.coverage import Gap
from lending.cashflow.missing_data import MissingKind, spoken
from transactions.ledger.models import Account


def missing_statements(case: Case, analysis: Analysis | None = None) -> list[str]:
    """A decided case lacks nothing, though it may take more."""
    if case.status not in Case.OPEN or case.is_summary:
        return []
    analysis = analysis or calculate_case(case).analysis
    lacking, coverage = {shortfall.lack for shortfall in analysis.shortfalls}, analysis.coverage
    accounts = {str(account.pk): account_in_words(account) for account in case.customer.accounts.all()}
    months = analysis.standards.least_months
    needs = {
        MissingKind.NO_ROWS: [f"Statements of every business account for the last {months} months."],
        MissingKind.GAP: [f"{_gap_in_words(gap)} missing for {accounts[gap.account]}." for gap in coverage.gaps],
        MissingKind.SHORT: [f"Statements from before {spoken(coverage.start)}, to make up {months} months."],
        MissingKind.STALE: [f"Statements from {spoken(coverage.end + timedelta(days=1))} up to now."],
        MissingKind.NO_DEBITS: ["Statements of the account that pays the bills, with money out as well as in."],
        MissingKind.NO_REVENUE: ["Statements of the account that customers pay into."],
        MissingKind.NO_BALANCES: [
            f"Statements that show the balance of {accounts[key]}." for key in coverage.without_balances
        ],
    }
    return [need for kind, words in needs.items() if kind in lacking for need in words]


def account_in_words(account: Account) -> str:
    """Its name may be a person's, and whoever holds the link may not know its number."""
    digits = re.sub("[^0-9]", "", account.number)
    kind = f"the {account.bank} account" if account.bank else "the account"
    return f"{kind} ending {digits[-4:]}" if len(digits) >= 4 else kind


def _gap_in_words(gap: Gap) -> str:
    start, end = gap.start, gap.end
    if start.day > 1 or end.day < monthrange(end.year, end.month)[1]:
        return f"{spoken(start)} to {spoken(end)} is"
    return f"{start:%B %Y} is" if end.replace(day=1) == start else f"{start:%B %Y} to {end:%B %Y} are"
