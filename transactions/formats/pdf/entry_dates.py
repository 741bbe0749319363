"""Turning the dates printed beside a statement's rows, which often lack a year, into days."""

from datetime import date, timedelta
from functools import lru_cache

from transactions.formats.balances import POSTING_DAYS
from transactions.formats.dates import Order, date_candidates, order_doubt, possible_orders, unreadable_date
from transactions.formats.pdf.entries import PdfEntry
from transactions.formats.pdf.lines import lacks_year, spelt_in_full, with_year
from transactions.formats.pdf.statement_details import StatementDetails
from transactions.formats.reading import Options, Reading


def choose_order(entries: list[PdfEntry], details: StatementDetails, options: Options, reading: Reading) -> Order:
    """The order of day and month in the file. Sets the reading's, and doubts it where both orders fit."""
    texts = dict.fromkeys(entry.dates[0].text for entry in entries if entry.dates)
    orders = possible_orders([date_candidates(spelt_in_full(text)) for text in texts], options, details.dates)
    if not orders:
        return next(iter(possible_orders(list(map(date_candidates, details.dates)), options)), options.usual_order)
    if len(orders) > 1:
        if len(fitting := [order for order in orders if _fits_period(entries, details, order)]) == 1:
            orders = fitting
        else:
            reading.doubt(order_doubt(*orders[:2]))
    reading.date_order = None if orders[0] == "ymd" else orders[0]
    return orders[0]


def entry_days(
    entries: list[PdfEntry], details: StatementDetails, order: Order
) -> tuple[list[date], list[date | None]]:
    """Each entry's day, and any second one. A date with no year takes the year nearest to its statement's period.

    Unless headings tell, the earlier of two is the transaction's. An undated charge falls on the statement's last day.
    """
    days: list[date] = []
    other_days: list[date | None] = []
    period = details.period(entries[0].line, order) if entries else None
    is_long = period is not None and (period[1] - period[0]).days > 366
    for entry in entries:
        if not entry.dates:
            end = period[1] if period else details.statement_date(entry.line, order) or max(days, default=None)
            if end is None:
                raise unreadable_date(None, order, entry.line)
            days.append(end)
            other_days.append(None)
            continue
        near = None
        if any(lacks_year(text) for _, text in entry.dates):
            # Over more than a year, only the order of the rows tells which year each is in.
            near = (
                (days[-1] if days else period[0]) + timedelta(150)
                if period and is_long
                else details.middle(entry.line, order)
            )
        first, *others = (_nearest(text, near, order) for _, text in entry.dates)
        if first is None:
            raise unreadable_date(entry.dates[0].text, order, entry.line)
        second = next((day for day in others if day and abs(day - first).days <= POSTING_DAYS), None)
        if second and second < first and entry.dates[0].rank == entry.dates[1].rank:
            first, second = second, first
        days.append(first)
        other_days.append(second)
    return days, other_days


def count_outside_period(entries: list[PdfEntry], days: list[date], details: StatementDetails, order: Order) -> int:
    """How many rows are dated well outside the stated period. A card's purchases may be some weeks before it."""
    periods = {details.period(entry.line, order) for entry in entries[:1] + entries[-1:]}
    if None in periods or not periods:
        return 0
    ends = [day for period in periods if period for day in period]
    return sum(not min(ends) - timedelta(45) <= day <= max(ends) + timedelta(POSTING_DAYS) for day in days)


def _fits_period(entries: list[PdfEntry], details: StatementDetails, order: Order) -> bool:
    """Whether the stated period is, in this order, a usual one that holds every row."""
    for entry in entries:
        period = details.period(entry.line, order)
        day = period and entry.dates and _nearest(entry.dates[0].text, period[0] + (period[1] - period[0]) / 2, order)
        if not period or (entry.dates and not (day and period[0] - timedelta(5) <= day <= period[1] + timedelta(5))):
            return False
    return True


@lru_cache(maxsize=4096)
def _nearest(text: str, near: date | None, order: Order) -> date | None:
    """What a date means, in the year that puts it closest to `near` if it has none."""
    if near is None or not lacks_year(text):
        return date_candidates(text).under(order)
    if (day := date_candidates(with_year(text, near.year)).under(order)) and abs(day - near).days < 180:
        return day
    days = filter(None, (date_candidates(with_year(text, near.year + step)).under(order) for step in (-1, 0, 1)))
    return min(days, key=lambda day: abs(day - near), default=None)
