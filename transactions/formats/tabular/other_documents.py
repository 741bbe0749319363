"""Knowing the tables that come with statements, and may hold dates and amounts, but are of no bank account."""

import re

from core.text import fold_words
from transactions.formats.reading import NoStatementFound
from transactions.formats.tabular.grid import cells_of
from transactions.formats.tabular.table import Table

_TOP_LINES = 8
# A business's name or a period may stand beside a title, so each pattern matches a whole cell.
_BY_TITLE = {
    "a list of invoices or bills": r"(aged (receivables?|payables?|debtors|creditors)|a [rp] age?ing)"
    r"( (detail|summary|report))*",
    "a financial report": r"(profit (and )?loss|balance sheet)( (statement|report|summary|detail))?|trial balance",
    "an account with the Tax Office": r"(activity statement|income tax) \d{3}|integrated client account",
    "a contact card or an invitation": r"begin v(card|calendar)",
}
_PAYMENT_DATE = r"((transaction|bank|statement) ?)?date"
# The headings that a kind of table has all of.
_BY_HEADINGS = {
    "a list of invoices or bills": (r"(invoice|bill) ?date|issue ?date", r"due ?date"),
    "an account with the Tax Office": ("processed date", "effective date", "debit dr", "credit cr"),
}


def refusal_as_other_document(table: Table) -> NoStatementFound | None:
    """Why the table is not to be read as a statement, if its title or headings say so."""
    headings = [fold_words(name[:80]) for name in table.headers]
    titles = [fold_words(text[:80]) for _, cells in cells_of(table.titles.head(_TOP_LINES)) for text in cells if text]
    if not table.has_known_header:
        titles += headings[:1]  # With no true header, the title may have been taken for one.
    kinds = [kind for kind, title in _BY_TITLE.items() if _has(title, titles)]
    # A cashbook may note each payment's invoice, but it has a date of its own too.
    if not _has(_PAYMENT_DATE, headings):
        kinds += (kind for kind, names in _BY_HEADINGS.items() if all(_has(name, headings) for name in names))
    return NoStatementFound(f"It is {kinds[0]}, and not a bank statement.") if kinds else None


def _has(pattern: str, texts: list[str]) -> bool:
    return any(re.fullmatch(pattern, text) for text in texts)
