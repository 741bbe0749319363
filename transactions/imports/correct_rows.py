"""Correcting the rows and balances of a PDF or a picture while it waits to be imported."""

from typing import NamedTuple

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.errors import ConflictError
from transactions.formats.corrections import BalanceCorrection, RowCorrection, RowValues
from transactions.formats.reading import Reading
from transactions.imports.read_uploads import corrected_balances, corrections_of
from transactions.ledger.models import Statement


class PageRow(NamedTuple):
    """A row as a page's form has it. A new one has no `line`, and one that is removed has no `values`."""

    line: int | None
    account: int
    values: RowValues | None


def revision_of(statement: Statement) -> int:
    return int(statement.options.get("corrections_revision", 0))


def check_revision(statement: Statement, revision: int) -> None:
    if revision_of(statement) != revision:
        raise ConflictError("Somebody has corrected this statement since you opened it. Open it again.")


def rows_on_page(statement: Statement, reading: Reading, page: int) -> list[RowCorrection]:
    """Each row of the page as it was read and as it now stands. `reading` has the corrections in it."""
    places = reading.source.places if reading.source else {}
    accounts = {(summary.account, summary.currency): at for at, summary in enumerate(reading.accounts)}
    rows = {}
    for line, account, currency, *values in reading.rows.select(
        "line", "account", "currency", *RowValues._fields
    ).rows():
        if line in places and places[line].page == page:
            rows[line] = RowCorrection(line, page, accounts[account, currency], RowValues(*values), RowValues(*values))
    rows |= {one.line: one for one in corrections_of(statement) if one.page == page}
    return [rows[line] for line in sorted(rows)]


def stated_balances(statement: Statement, reading: Reading) -> list[BalanceCorrection]:
    """Each account's opening and closing balance, as it was read and as it now stands."""
    corrected = {one[:2]: one for one in corrected_balances(statement)}
    stated = (
        one
        for at, summary in enumerate(reading.accounts)
        for one in (
            BalanceCorrection(at, "opening", summary.opening, summary.opening),
            BalanceCorrection(at, "closing", summary.closing, summary.closing),
        )
    )
    return [corrected.get(one[:2], one) for one in stated]


@transaction.atomic
def correct_page(
    statement: Statement,
    reading: Reading,
    page: int,
    rows: list[PageRow],
    balances: list[BalanceCorrection],
    *,
    revision: int,
    by: User,
) -> None:
    """Store how `rows` and `balances` differ from what was read. `revision` is that of the person's form."""
    locked = Statement.objects.select_for_update().filter(pk=statement.pk, status=Statement.Status.WAITING).first()
    if locked is None:
        raise ConflictError("Somebody has imported this statement since you opened it.")
    check_revision(locked, revision)
    before = corrections_of(locked)
    known = {one.line: one for one in rows_on_page(locked, reading, page)}
    corrections = {one.line: one for one in before}
    last_line = max(
        [*(reading.source.places if reading.source else ()), *corrections, *reading.rows["line"]], default=0
    )
    for line, account, values in rows:
        if line in known:
            corrections[line] = known[line]._replace(now=values)
        elif line is None and values:
            last_line += 1
            corrections[last_line] = RowCorrection(last_line, page, account, None, values)
    after = [corrections[line] for line in sorted(corrections) if corrections[line].was != corrections[line].now]
    changed = sorted({one.line for one in set(after) ^ set(before)})
    balances = [one for one in balances if one.was != one.now]
    ends = sorted({one.end for one in set(balances) ^ set(corrected_balances(locked))})
    if changed or ends:
        stored = {"corrections": after, "corrected_balances": balances, "corrections_revision": revision + 1}
        locked.options |= msgspec.to_builtins(stored)
        locked.save(update_fields=["options"])
        record("statement.correct", locked, by=by, page=page, lines=changed, balances=ends)
