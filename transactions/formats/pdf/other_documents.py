"""Knowing the papers that come with statements, and list dates and amounts, but are of no bank account."""

import re
from bisect import bisect_left
from itertools import takewhile
from operator import attrgetter

from core.text import fold_words
from transactions.formats.other_documents import kinds_by_title, not_a_statement
from transactions.formats.pdf.accounts import AccountPart
from transactions.formats.pdf.search import AccountReading
from transactions.formats.pdf.statement_details import StatementDetails
from transactions.formats.reading import NoStatementFound

_TOP_LINES = 12
_TITLE = re.compile(
    r"(tax |pro ?forma |recipient created tax )?invoice|quot(e|ation)|purchase order|remittance advice|credit note"
    r"|pay ?(slip|advice)"
)
_ITS_NUMBER = re.compile(r"( (no|number))?( [a-z]{0,3} ?\d[\w ]*)?")
# A supplier's statement is titled as a bank's is, but divides what is owed by its age.
_AGEING = re.compile(r"(?i)\b(current\b.{1,12}30 days.{1,12}60\+? days|60\+? days.{1,12}30 days.{1,6}current)\b")
_STATEMENT_WORD = re.compile(r"\b(statement|transactions?|activity)\b")


def check_other_documents(details: StatementDetails, parts: list[AccountPart]) -> list[str]:
    """Refuse pages that are another kind of paper, or return the doubts about those that may be."""
    if title := _title_of_paper(details, [part.reading for part in parts]):
        raise NoStatementFound(f"It is headed “{title}”, and is not a bank statement.")
    return _check_ledgers(details, parts)


def _title_of_paper(details: StatementDetails, accounts: list[AccountReading]) -> str | None:
    """Its title, such as "tax invoice", unless anything suggests a statement, which may be a tax invoice too."""
    if details.openings or any(row.balance is not None for account in accounts for row in account.rows):
        return None
    texts = [fold_words(cell.text[:80]) for line in details.lines[:_TOP_LINES] for cell in line.cells]
    if any(map(_STATEMENT_WORD.search, texts)):
        return None
    titles = [fold_words(cell.text[:80]) for line in details.outside[:_TOP_LINES] for cell in line.cells]
    found = filter(None, map(_TITLE.match, titles))
    return next((title[0] for title in found if _ITS_NUMBER.fullmatch(title.string, title.end())), None)


def _check_ledgers(details: StatementDetails, parts: list[AccountPart]) -> list[str]:
    """Refuse a ledger that no bank keeps, such as the Tax Office's, whose balances tie as well as a statement's do.

    Where the file may hold a statement too, as when papers were joined, this returns doubts instead.
    """
    row_pages = [{row.source.line.page for row in part.reading.rows} for part in parts]
    aged = {line.page: "a supplier's account" for line in details.lines if _AGEING.search(line.text[:200])}
    found = ((page, _kind_of_page(details, page) or aged.get(page)) for page in sorted(set().union(*row_pages)))
    kinds = {page: kind for page, kind in found if kind}
    is_all_titled = all(pages & kinds.keys() for pages in row_pages)
    is_all_read = all((p.reading.ties or p.reading.is_chained) and not p.reading.left_out for p in parts)
    if is_all_titled and is_all_read and not details.accounts:
        raise NoStatementFound(not_a_statement(kinds[min(kinds)]))
    return [
        f"Page {page} seems to be {kind}, but its rows were read. Import it only if they are a bank's."
        for page, kind in list(kinds.items())[:1]
    ]


def _kind_of_page(details: StatementDetails, page: int) -> str | None:
    """By the lines above its first row, since a row may name the Tax Office's account too."""
    lines = details.lines[bisect_left(details.lines, page, key=attrgetter("page")) :][:_TOP_LINES]
    heading = takewhile(lambda line: line.page == page and not (line.figures and line.cells[0].kind == "date"), lines)
    return next(iter(kinds_by_title([fold_words(cell.text[:80]) for line in heading for cell in line.cells])), None)
