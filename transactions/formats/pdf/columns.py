"""Sorting a table's figures into columns, and guessing what each column holds."""

from itertools import pairwise

from transactions.formats.pdf.headers import FIGURE_FIELDS
from transactions.formats.pdf.lines import Cell
from transactions.formats.pdf.tables import PdfTable, TableLine

_PAIRS = (["debit", "credit"], ["credit", "debit"])


def find_columns(table: PdfTable) -> bool:
    """Sort the table's figures into columns. Returns whether it is worth keeping."""
    rows = [row for row in table.lines if row.line.figures]
    if table.is_side_by_side or (table.header and table.header.repeats and all(len(r.line.figures) < 3 for r in rows)):
        for row in rows:
            row.figures = dict(enumerate([cell for cell in row.line.figures if cell.has_cents][-1:]))
        table.fields, table.is_named, table.is_side_by_side = ["amount"], table.header is not None, True
        return True
    plain = [row for row in rows if not row.summary or row.summary.may_be_row] or rows
    cells = [cell for row in plain for cell in row.line.figures if not cell.loose]
    headings = table.header.named(*FIGURE_FIELDS) if table.header else []
    cells += [
        cell
        for row in plain
        for cell in row.line.figures
        if cell.loose and any(cell.overlaps(h.left, h.right) for h in headings) and _may_be_money(cell, row)
    ]
    cells = cells or [cell for row in plain if row.dates for cell in row.line.figures if cell.has_cents]
    spans = _spans(cells)
    for row in rows:
        for cell in row.line.figures:
            if not cell.loose or _may_be_money(cell, row):
                overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in spans]
                if overlaps and max(overlaps) > 0:
                    row.figures[overlaps.index(max(overlaps))] = cell
    if not _unstack_balances(table, len(spans)):
        _name_columns(table, spans)
    return bool(spans) or any(row.dates for row in table.lines)


def _unstack_balances(table: PdfTable, count: int) -> bool:
    """Where each row's balance is printed under its amount, give the balances a column of their own."""
    last = count - 1
    rows = [row for row in table.lines if last in row.figures and (not row.summary or row.summary.may_be_row)]
    pairs = [(a.figures[last].cents, b.figures[last].signed()) for a, b in zip(rows[::2], rows[1::2], strict=False)]
    steps = [abs(after - before) in (one, other) for (one, before), (other, after) in pairwise(pairs)]
    if not steps or sum(steps) < 0.8 * len(steps) or any(row.dates for row in rows[1::2]):
        return False
    for row in rows[1::2]:
        row.figures[count], row.summary = row.figures.pop(last), None
    table.fields = [*["other"] * last, "amount", "balance"]
    return True


def _may_be_money(cell: Cell, row: TableLine) -> bool:
    """A bare number is money if it is grouped in thousands, or if it is on a row's first line and not too long."""
    return cell.has_cents or not cell.text.isdigit() or (bool(row.dates) and len(cell.text) < 7)


def _spans(cells: list[Cell]) -> list[tuple[float, float]]:
    """The columns of some figures, as the stretch that all of a column's figures share."""
    spans: list[tuple[float, float]] = []
    for cell in sorted(cells, key=lambda cell: cell.right):
        if spans and cell.left < spans[-1][1]:
            spans[-1] = (max(spans[-1][0], cell.left), spans[-1][1])
        else:
            spans.append((cell.left, cell.right))
    return spans


def _name_columns(table: PdfTable, spans: list[tuple[float, float]]) -> None:
    rows = [row for row in table.lines if row.figures and not row.summary]
    if table.header:
        headings = table.header.named(*FIGURE_FIELDS)
        under = [table.header.over(*span) for span in spans]
        if len(spans) == len(headings) and all(column in headings for column in under):
            under = headings
        # Of several amounts, the last is in the account's currency.
        amounts = table.header.named("amount")
        table.fields = [c.field if c in headings and c not in amounts[:-1] else "other" for c in under]
        if amounts and headings[-1] is amounts[-1] and [c.field for c in headings[:-1]] in _PAIRS:
            table.fields = ["balance" if name == "amount" else name for name in table.fields]
        elif "amount" not in table.fields and any(column in amounts for column in under):
            table.fields[max(at for at, column in enumerate(under) if column in amounts)] = "amount"
        table.is_named = any(name != "other" for name in table.fields)
        if table.is_named:
            return
    used = sorted({at for row in rows if row.dates for at in row.figures} or {at for row in rows for at in row.figures})
    if not any(len(row.figures) > 1 for row in rows):
        used = sorted(
            {at for row in rows for at in row.figures if at >= used[0] or spans[used[0]][0] - spans[at][1] < 90}
        )
    used = used[-3:]
    if len(used) == 3 and len({row.figures[used[1]].signed() < 0 for row in rows if used[1] in row.figures}) > 1:
        used = used[1:]
    counts = [sum(at in row.figures for row in rows) for at in used]
    if len(used) == 2 and counts[1] == len(rows) > 2 * counts[0]:  # No balance stands without an amount.
        used = used[1:]
    share_lines = any(len(row.figures.keys() & used) > 1 for row in rows)
    names: tuple[list[str], ...] = (
        [],
        ["amount"],
        ["amount", "balance"] if share_lines else ["debit", "credit"],
        ["debit", "credit", "balance"],
    )
    guesses = dict(zip(used, names[len(used)], strict=True))
    table.fields = [guesses.get(at, "other") for at in range(len(spans))]
