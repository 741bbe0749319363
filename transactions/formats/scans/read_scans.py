"""Reading a statement from scanned pages, and looking again at the rows that do not tie.

Every digit comes from the picture. A second reading replaces the first only if the network is sure of it and more
balances then tie. No digit is ever worked out from the balances, since that would also mend a forgery.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from transactions.formats import limits
from transactions.formats.pdf.lines import PdfLine
from transactions.formats.pdf.page import Page
from transactions.formats.pdf.page_reader import PageReading, read_pages
from transactions.formats.reading import Options, ReadError
from transactions.formats.scans.scanned_page import Phrase, Render, ScannedPage

_SURE = 0.9
_UNSURE = 0.6
_MOST_LOOKS = 150
_MOST_TRIALS = 40
_LINES_BEFORE_BREAK = 8


def read_scanned(pages: list[Page], renders: dict[int, Render], format_name: str, options: Options) -> PageReading:
    """Read `pages`, with each whose number is in `renders` replaced by what its picture shows."""
    limits.at_most(len(renders), limits.SCANNED_PAGES, "scanned pages")
    scans: dict[int, ScannedPage] = {}
    for number, render in renders.items():
        options.progress(len(scans), len(renders))
        scan = scans[number] = ScannedPage(number, render)
        _settle_unsure(scan)
        pages[number - 1] = scan.page()

    def reread(changed: ScannedPage) -> PageReading:
        pages[changed.number - 1] = changed.page()
        return read_pages(pages, format_name, options)

    best = read_pages(pages, format_name, options)
    trials = _MOST_TRIALS
    for number, lines in _doubtful_lines(best).items():
        if number in scans and best.faults and trials > 0:
            options.progress(len(scans) - 1, len(renders))
            changes = _changes(scans[number], lines)[:trials]
            best, trials = _keep_improvements(best, scans[number], changes, reread), trials - len(changes)
    options.progress(len(scans), len(renders))
    if unclear := _unclear_dates(best, scans):
        best.reading.doubt(f"The date on line {unclear[0]} is hard to read. Check it against the page.")
    best.reading.source = best.reading.source and replace(best.reading.source, scanned_pages=list(scans))
    return best


def _settle_unsure(scan: ScannedPage) -> None:
    """No balance checks a date, so numbers that were hard to read get a second look whether or not they tie."""
    unsure = [phrase for phrase in scan.phrases if phrase.confidence < _SURE and _is_numeric(phrase)][:_MOST_LOOKS]
    for old, others in zip(unsure, scan.read_again(unsure) if unsure else [], strict=True):
        scan.phrases[scan.phrases.index(old)] = max([old, *others], key=lambda new: (new.tokens > 0, new.confidence))


def _is_numeric(phrase: Phrase) -> bool:
    return bool(re.search(r"\d", phrase.text) and (len(phrase.text) < 16 or re.search(r"\d[.,]\d\d\b", phrase.text)))


def _doubtful_lines(found: PageReading) -> dict[int, list[PdfLine]]:
    """By page, the lines that lead up to a broken balance. With no running balance, any figure may be the fault."""
    balanced = {row.source.line.number for account in found.accounts for row in account.rows if row.balance is not None}
    numbers = {
        number
        for broken in found.reading.breaks
        for number in range(
            max([0, *(line for line in balanced if line < broken.line)]) - 1, broken.line + _LINES_BEFORE_BREAK
        )
    }
    is_located = any(broken.line in balanced for broken in found.reading.breaks) or balanced
    stated = {balance.line for account in found.accounts for balance in (account.opening, account.closing) if balance}
    by_page: dict[int, list[PdfLine]] = {}
    for line in found.lines:
        if not is_located or line.number in numbers or line.number in stated:
            by_page.setdefault(line.page, []).append(line)
    return by_page


def _changes(scan: ScannedPage, lines: list[PdfLine]) -> list[tuple[Phrase | None, Phrase]]:
    """Each sure reading that differs from the first, with the phrase that it would replace."""
    near = (phrase for line in lines for phrase in scan.phrases_between(line.baseline - 4, line.baseline + 4))
    olds = sorted(filter(_is_numeric, dict.fromkeys(near)), key=lambda phrase: phrase.confidence)[:_MOST_LOOKS]
    changes: list[tuple[Phrase | None, Phrase]] = [
        (old, new)
        for old, others in zip(olds, scan.read_again(olds), strict=True)
        for new in {other.text: other for other in others}.values()
        if new.text.replace(" ", "") != old.text.replace(" ", "") and new.confidence >= _SURE
    ]
    return changes + [(None, new) for new in scan.missed_phrases() if _is_numeric(new) and new.confidence >= _SURE]


def _keep_improvements(
    best: PageReading,
    scan: ScannedPage,
    changes: list[tuple[Phrase | None, Phrase]],
    reread: Callable[[ScannedPage], PageReading],
) -> PageReading:
    """Try each change alone and then, since two faults may hide each other, all together."""
    for group in [*([change] for change in changes), changes][: len(changes) + (len(changes) > 1)]:
        before = scan.phrases
        news = {old or new: new for old, new in group if (old in before if old else new not in before)}
        scan.phrases = [phrase for phrase in before if phrase not in news] + list(news.values())
        with suppress(ReadError):
            if best.faults and (trial := reread(scan)).faults < best.faults:
                best = trial
                continue
        scan.phrases = before
    return reread(scan) if changes else best


def _unclear_dates(found: PageReading, scans: dict[int, ScannedPage]) -> list[int]:
    """The lines with an unsure date, or with something that is no date where the others have theirs."""
    unclear = []
    for table in (reading.table for account in found.accounts for reading in account.tables if reading.money):
        dates = [line.dates[0] for line in table.lines if line.dates]
        scan = scans.get(table.lines[0].line.page)
        for line in table.lines if scan and dates else []:
            first = line.line.cells[0]
            is_in_column = (
                first.overlaps(dates[0].left, dates[0].right) and abs(first.left - dates[0].left) < line.line.size
            )
            is_garbled = (
                not line.dates
                and not line.summary
                and first.kind == "text"
                and re.fullmatch(r"(?=.*\d)[^:]{4,11}", first.text)
            )
            phrases = (
                scan.phrases_between(line.line.baseline - 4, line.line.baseline + 4) if scan and line.dates else []
            )
            leftmost = min(phrases, key=lambda phrase: phrase.centre[0], default=None)
            is_unsure = leftmost and any(
                c.confidence < _UNSURE and c.text.isdigit() for c in leftmost.characters[: len(first.text)]
            )
            if is_in_column and (is_garbled or is_unsure):
                unclear.append(line.line.number)
    return unclear
