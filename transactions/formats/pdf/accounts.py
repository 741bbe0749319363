"""Dividing a file's tables among its accounts and statement periods, and reading each against its own balances."""

from dataclasses import dataclass
from itertools import pairwise

from core.account_numbers import same_number
from transactions.formats.pdf.search import AccountReading, StatementClues, best_reading
from transactions.formats.pdf.stated_balances import StatedBalance
from transactions.formats.pdf.statement_details import StatementDetails, nearest_above
from transactions.formats.pdf.tables import PdfTable

_MOST_JOINED = 3
_MOST_OVERPAID = 5000_00


@dataclass
class AccountPart:
    """One account over one period. It starts on the line after the part before, and ends at its last row."""

    reading: AccountReading
    start: int
    first_row: int
    end: int
    number: str | None
    currency: str | None


def read_accounts(tables: list[PdfTable], details: StatementDetails) -> list[AccountPart]:
    """A part starts at a new opening or running balance, number or currency, unless it ties only with the last."""
    groups = _groups(tables, details)
    parts: list[AccountPart] = []
    at = 0
    while at < len(groups):
        used = parts[-1].reading.closing if parts else None
        part, end = _read(groups, at, at + 1, details, used), at + 1
        if not part.reading.ties:
            for further in sorted({*range(at + 2, min(at + _MOST_JOINED, len(groups)) + 1), len(groups)} - {at + 1}):
                joined = _read(groups, at, further, details, used)
                if joined.reading.ties and not joined.reading.left_out:
                    part, end = joined, further
                    break
        parts.append(part)
        at = end
    return parts


def _groups(tables: list[PdfTable], details: StatementDetails) -> list[list[PdfTable]]:
    groups: list[list[PdfTable]] = [[]]
    opened: set[int] = set()
    last_row, previous = 0, None
    identity: tuple[str | None, str | None] = (None, None)
    for table in tables:
        if table.has_rows and not table.is_aside:
            first_row = _first_row([table])
            openings = [b for b in details.openings if last_row < b.line <= first_row and b.is_sure]
            number = nearest_above(details.accounts, first_row)
            currency = _currency(details, last_row, first_row, openings) or identity[1]
            is_other = (number and identity[0] and not same_number(number, identity[0])) or currency != identity[1]
            # A summary of the statement before may repeat its opening balance.
            is_reopened = any(not b.is_carried and b.figure.cents not in opened for b in openings)
            is_reopened |= any(b.is_carried and _follows_end(b, last_row, details) for b in openings[-1:])
            if previous and (is_other or is_reopened or _balance_jumps(previous, table)):
                groups.append([])
                opened = set()
            opened = opened or {balance.figure.cents for balance in openings if balance.line == openings[-1].line}
            identity, last_row, previous = (number, currency), _last_row([table]), table
        groups[-1].append(table)
    return groups


def _follows_end(brought: StatedBalance, last_row: int, details: StatementDetails) -> bool:
    """Whether a balance that is brought forward comes after the end of an account, and not just of a page."""
    ends = [b for b in details.closings if last_row <= b.line < brought.line and b.is_sure]
    seen = [cell.cents for cell in details.lines[last_row - 1].figures] + [b.figure.cents for b in ends if b.is_carried]
    return bool(ends) and brought.figure.cents not in seen


def _balance_jumps(above: PdfTable, table: PdfTable) -> bool:
    """Whether neither of the rows where two tables meet leads from one's running balance to the other's."""
    ends = [(own, [r for r in own.lines if r.figures and not r.summary]) for own in (above, table)]
    if len(ends[1][1]) < 2 or any(
        own.fields[-1] != "balance" or any(len(own.fields) - 1 not in r.figures for r in rows) for own, rows in ends
    ):
        return False
    (*earlier, before), (*later, after) = (
        [cell.cents for _, cell in sorted(row.figures.items())] for row in (ends[0][1][-1], ends[1][1][0])
    )
    return bool(earlier and later) and {*earlier, *later}.isdisjoint({abs(after - before), after + before})


def _currency(details: StatementDetails, after: int, before: int, openings: list[StatedBalance]) -> str | None:
    named = [code for line, code in details.currencies if after < line <= before]
    return next((b.figure.currency for b in reversed(openings) if b.figure.currency), named[-1] if named else None)


def _row_lines(tables: list[PdfTable]) -> list[int]:
    wanted = (table for table in tables if table.has_rows and not table.is_aside)
    return [row.line.number for table in wanted for row in table.lines if row.figures and not row.summary]


def _first_row(tables: list[PdfTable]) -> int:
    return min(_row_lines(tables), default=1)


def _last_row(tables: list[PdfTable]) -> int:
    return max(_row_lines(tables), default=0)


def _read(
    groups: list[list[PdfTable]], at: int, end: int, details: StatementDetails, used: StatedBalance | None
) -> AccountPart:
    """Read some groups as one part. The lines between two parts' rows may state the balances of either."""
    tables = [table for group in groups[at:end] for table in group]
    start = _last_row(groups[at - 1]) + 1 if at else 1
    stop = _first_row(groups[end]) if end < len(groups) else len(details.lines) + 1
    first_row, last_row = _first_row(tables), _last_row(tables) or stop

    stated = [balance for balance in details.openings if start <= balance.line < stop]
    above = [balance for balance in stated if balance.line <= first_row]
    # Where rows run newest first, or the summary comes last, the opening balance is below them.
    below = [
        balance
        for balance in stated
        if balance.line > first_row and (not balance.is_carried or balance.line > last_row)
    ]
    fresh = [balance for balance in above if not balance.is_carried]
    openings = (fresh or above)[::-1] + (below if end == len(groups) or not above else [])

    stated_closings = [balance for balance in details.closings if start <= balance.line < stop]
    spent = used.figure.cents if used else None
    finals = [balance for balance in stated_closings if not balance.is_carried]
    # A balance that is carried forward ends the account only if the statement has named no other end.
    is_promised = any(b.is_sure and b.line < last_row and b.figure.cents != spent for b in finals)
    carried = [] if is_promised else [b for b in stated_closings if b.is_carried and b.line > last_row][:1]
    closings = sorted(finals + carried, key=lambda b: (b.figure.cents == spent, abs(b.line - last_row)))
    if at and not openings:  # They may be only in a summary of all the accounts.
        summary_end = _first_row(groups[0])
        openings, more = (
            [b._replace(is_sure=False) for b in found if b.line < summary_end]
            for found in (details.openings, details.closings)
        )
        closings += more

    in_tables = {row.line for table in tables if table.has_rows for row in table.lines}
    loose = [line for line in details.outside if start <= line.number < stop and line.figures and line not in in_tables]
    owed_cost = details.owed_cost(start, stop if end == len(groups) else last_row)
    ends = [b.figure for b in (*openings[:1], *closings[:1]) if b.is_sure]
    if any(end.marker in ("-", "()") and end.cents > _MOST_OVERPAID for end in ends):
        owed_cost = max(owed_cost, 2)  # No debt is overpaid by so much, so this statement prints a debt as negative.
    carried_over = [balance for balance in stated if balance.is_carried]
    reading = best_reading(StatementClues(tables, openings[:8], closings[:12], carried_over, loose, owed_cost))

    rows = [row.source.line.number for row in reading.rows] or [first_row]
    currency = _currency(details, start - 1, rows[0], [reading.opening] if reading.opening else [])
    number = nearest_above(details.accounts, rows[0])
    return AccountPart(reading, start, min(rows), max(rows), number, currency or details.currency(1, rows[0]))


def name_accounts(
    parts: list[AccountPart], spans: list[tuple[int, int]], details: StatementDetails
) -> list[str | None]:
    """What tells each part's account from the others'. `spans` has each part's first and last day, as ordinals.

    Two parts that cover the same days, and do not lead into each other, are two accounts even if the file hides their
    numbers or prints only one. They are then told apart by their titles.
    """
    heads = list(range(len(parts)))  # The part that each goes on from, where pages between them may be missing.
    clashing = set()
    for (one, first), (two, second) in pairwise(enumerate(parts)):
        if (first.number, first.currency) != (second.number, second.currency):
            continue
        overlap = spans[two][0] < spans[one][1] and spans[one][0] < spans[two][1]
        if overlap and _are_apart(first.reading, second.reading):
            clashing |= {heads[one], two}
        elif not (first.reading.has_closing or second.reading.has_opening):
            heads[two] = heads[one]
    names = [part.number for part in parts]
    taken: list[tuple[str, int]] = []
    for index in sorted(clashing):
        part = parts[index]
        title = details.title(part.start, part.first_row) or "Account"
        count = sum(name == title and spans[other][1] > spans[index][0] for name, other in taken)
        taken.append((title, index))
        names[index] = f"{title} ({count + 1})" if count else title
    return [names[head] for head in heads]


def _are_apart(first: AccountReading, second: AccountReading) -> bool:
    """Whether each is proved by itself, and neither starts on the other's closing balance."""
    is_proved = all(reading.ties or reading.is_chained for reading in (first, second))
    return is_proved and not _leads_into(first, second) and not _leads_into(second, first)


def _leads_into(first: AccountReading, second: AccountReading) -> bool:
    return bool(first.closing and second.opening and first.closing.figure.cents == second.opening.figure.cents)
