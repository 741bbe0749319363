"""Knowing the tables that come with statements, and may hold dates and amounts, but are of no bank account."""

from core.text import fold_words
from transactions.formats.other_documents import (
    ASSETS,
    INVOICES,
    PAYROLL,
    TAX_ACCOUNT,
    has_cell,
    kinds_by_title,
    not_a_statement,
)
from transactions.formats.reading import NoStatementFound
from transactions.formats.tabular.grid import cells_of
from transactions.formats.tabular.table import Table

_TOP_LINES = 8
_PAYMENT_DATE = r"((transaction|bank|statement) ?)?date"
# The headings that a kind of table has all of.
_BY_HEADINGS = {
    INVOICES: (r"(invoice|bill) ?date|issue ?date", r"due ?date"),
    TAX_ACCOUNT: ("processed date", "effective date", "debit dr", "credit cr"),
    ASSETS: (r"assets?( (name|description|no|number))?", r"(written down|book|market) value|wdv|(\w+ )?depreciation"),
    PAYROLL: (r"employee( name)?", r"gross( (pay|earnings|wages))?", r"net( pay)?"),
}


def refusal_as_other_document(table: Table) -> NoStatementFound | None:
    """Why the table is not to be read as a statement, if its title or headings say so."""
    headings = [fold_words(name[:80]) for name in table.headers]
    titles = [fold_words(text[:80]) for _, cells in cells_of(table.titles.head(_TOP_LINES)) for text in cells if text]
    if not table.has_known_header:
        titles += headings[:1]  # With no true header, the title may have been taken for one.
    kinds = kinds_by_title(titles)
    # A cashbook may note each payment's invoice, but it has a date of its own too.
    if not has_cell(_PAYMENT_DATE, headings):
        kinds += (kind for kind, names in _BY_HEADINGS.items() if all(has_cell(name, headings) for name in names))
    return NoStatementFound(not_a_statement(kinds[0])) if kinds else None
