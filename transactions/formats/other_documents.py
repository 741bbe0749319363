"""The titles of papers that come with statements, and may list dates, amounts and balances, but are of no bank."""

import re
from collections.abc import Sequence

TAX_ACCOUNT = "an account with the Tax Office"
INVOICES = "a list of invoices or bills"
ASSETS = "a list of assets"
PAYROLL = "a payroll report"

# A business's name or a period may stand beside a title, so each pattern matches a whole cell, after `fold_words`.
_TITLES = {
    INVOICES: r"(aged (receivables?|payables?|debtors|creditors)|a [rp] age?ing)( (detail|summary|report))*",
    "a financial report": r"(profit (and )?loss|balance sheet)( (statement|report|summary|detail))?|trial balance",
    TAX_ACCOUNT: r"(activity statement|income tax) \d{3}|integrated client account",
    "a tenant's ledger": r"(tenant|tenancy|rental|rent) (trust )?ledger( report)?",
    "a schedule of repayments": r"(loan )?(repayment|amorti[sz]ation) schedule",
    "a forecast": r"(cash ?flow (forecast|projections?|budget)|(forecast|projected) cash ?flow)( (fy ?)?\d+)*",
    ASSETS: r"(fixed )?assets? (register|list|schedule)|depreciation schedule",
    PAYROLL: r"payroll (activity|employee)( (details?|summary|report))*",
    "a contact card or an invitation": r"begin v(card|calendar)",
}


def kinds_by_title(texts: Sequence[str]) -> list[str]:
    return [kind for kind, title in _TITLES.items() if has_cell(title, texts)]


def has_cell(pattern: str, texts: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, text) for text in texts)


def not_a_statement(kind: str) -> str:
    return f"It is {kind}, and not a bank statement."
