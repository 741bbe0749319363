"""Knowing the papers that come with statements, and list dates and amounts, but are of no bank account."""

import re

from core.text import fold_words
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.statement_details import StatementDetails

_TOP_LINES = 12
_TITLE = re.compile(
    r"(tax |pro ?forma |recipient created tax )?invoice|quot(e|ation)|purchase order|remittance advice|credit note"
    r"|pay ?(slip|advice)"
)
_ITS_NUMBER = re.compile(r"( (no|number))?( [a-z]{0,3} ?\d[\w ]*)?")
_STATEMENT_WORD = re.compile(r"\b(statement|transactions?|activity)\b")


def title_of_other_document(details: StatementDetails, accounts: list[AccountReading]) -> str | None:
    """Its title, such as "tax invoice", unless anything suggests a statement, which may be a tax invoice too."""
    if details.openings or any(row.balance is not None for account in accounts for row in account.rows):
        return None
    texts = [fold_words(cell.text[:80]) for line in details.lines[:_TOP_LINES] for cell in line.cells]
    if any(map(_STATEMENT_WORD.search, texts)):
        return None
    titles = [fold_words(cell.text[:80]) for line in details.outside[:_TOP_LINES] for cell in line.cells]
    found = filter(None, map(_TITLE.match, titles))
    return next((title[0] for title in found if _ITS_NUMBER.fullmatch(title.string, title.end())), None)
