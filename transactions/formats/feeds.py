"""Lists of transactions from the Consumer Data Right and from Basiq: one reply, a list of pages, or bare rows."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from transactions.formats.currencies import currency_code
from transactions.formats.json_fields import Fields, lines_of
from transactions.formats.phrases import direction_of, unposted_reason
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct

# The posting date comes first, because it is the one that the bank's own statement shows.
_DATE_KEYS = ("postingDateTime", "postDate", "executionDateTime", "transactionDate", "valueDateTime")
_OWN_KEYS = ("postingDateTime", "postDate", "executionDateTime", "valueDateTime", "isDetailAvailable")


class UnknownFeedError(Exception):
    """The document is neither the Consumer Data Right's nor Basiq's."""


class _FeedPage(NamedTuple):
    """One reply. `total` is the number of rows that it says the whole list has."""

    rows: list[Any]
    total: int | None = None
    address: str | None = None
    next_address: str | None = None


def from_feed(document: Any, text: str, options: Options) -> Reading:
    pages = list(_pages(document))
    values = (value for page in pages for value in page.rows)
    rows = [Fields(value, f"Transaction {at}") for at, value in enumerate(values, start=1)]
    # Other services' lists have amounts and dates too, but their own signs and units.
    if rows and not any(key in row for row in rows for key in _OWN_KEYS):
        raise UnknownFeedError
    is_basiq = any("postDate" in row for row in rows[:1]) or (
        isinstance(document, dict) and document.get("type") == "list"
    )
    records = Records("basiq" if is_basiq else "cdr", options)
    records.reading.doubt(*_check_pages(pages))
    zone, seen, with_balances = ZoneInfo(options.time_zone), set(), _accounts_with_balances(rows)
    for line, row in zip(lines_of("amount", text, len(rows)), rows, strict=True):
        account, key = _account_of(row), row.text("transactionId") or row.text("id")
        if reason := unposted_reason(row.text("status") or ""):
            records.skip(line, reason)
        elif (content := (account, key, row.text("amount"), row.text("description"))) in seen and key:
            records.skip(line, "repeats an earlier id")
        else:
            seen.add(content)
            written = next(filter(None, map(row.text, _DATE_KEYS)), None)
            day = written and _local_day(written, zone)
            records.add(
                line,
                date=day,
                utc_date=None if day == written else written,
                amount=_signed(row),
                balance=row.text("balance") if account in with_balances else None,
                description=join_distinct([row.text("description"), row.text("reference")]),
                account=account,
                currency=currency_code(row.text("currency")) or (None if is_basiq else "AUD"),
                bank_id=key,
                external_id=None if is_basiq else key,  # Only the Consumer Data Right promises that it never changes.
            )
    reading = records.finish(mark=".")
    reading.accounts = [replace(summary, is_feed_id=bool(summary.account)) for summary in reading.accounts]
    return reading


def _pages(value: Any) -> Iterator[_FeedPage]:
    if isinstance(value, list):
        for item in value:
            yield from _pages(item)
    elif not isinstance(value, dict):
        raise UnknownFeedError
    elif "amount" in value or "transactionId" in value or value.get("type") == "transaction":
        yield _FeedPage([value])
    else:
        rows = [row for page in _pages(value.get("transactions", value.get("data"))) for row in page.rows]
        links, meta = (Fields(value.get(key) or {}, f"A page's {key}") for key in ("links", "meta"))
        total = meta.text("totalRecords") or ""
        yield _FeedPage(rows, int(total) if total.isdecimal() else None, links.text("self"), links.text("next"))


def _check_pages(pages: list[_FeedPage]) -> Iterator[str]:
    """Refuse pages that fall short of their stated total, and yield a warning where links suggest that one is missing.

    Rows that are missing from the middle would leave no gap in the period, and so would never be noticed.
    """
    lists = defaultdict(list)
    for page in pages:
        if page.total and page.rows:
            lists[_account_of(Fields(page.rows[0], "A transaction")), page.total].append(page)
    is_partial = False
    for (_, total), members in lists.items():
        # A page that was saved twice must not stand in for another.
        count = sum({repr(page.rows): len(page.rows) for page in members}.values())
        if count < total and len(members) > 1:
            raise ReadError(f"A page is missing: the list has {total:,} transactions, and these pages hold {count:,}.")
        is_partial |= count < total
    addresses = {page.address for page in pages}
    uncounted = [
        (page, following) for page, following in zip(pages, [*pages[1:], None], strict=False) if not page.total
    ]
    if is_partial or any(
        page.next_address and page.next_address not in addresses and (following is None or following.address)
        for page, following in uncounted
    ):
        yield "The file lacks at least one page of a longer list. Put all the pages in one file, as a JSON list."


def _account_of(row: Fields) -> str | None:
    return row.text("accountId") or row.text("account")


def _accounts_with_balances(rows: list[Fields]) -> set[str | None]:
    """Where a bank gives no running balance, a feed puts zero, or today's balance, on every row."""
    balances = defaultdict(list)
    for row in rows:
        if balance := row.text("balance"):
            balances[_account_of(row)].append(balance.strip("-0."))
    return {account for account, texts in balances.items() if any(texts) and (len(texts) == 1 or len({*texts}) > 1)}


def _local_day(written: str, zone: ZoneInfo) -> str:
    """The day in `zone` of an instant in UTC. Midnight in UTC is a bare date, and any other offset is the bank's."""
    with suppress(ValueError, OverflowError):
        instant = datetime.fromisoformat(written)
        if instant.utcoffset() == timedelta(0) and instant.time() != time(0):
            return instant.astimezone(zone).date().isoformat()
    return written


def _signed(row: Fields) -> str | None:
    amount = row.text("amount")
    return (
        f"-{amount}" if amount and amount[0].isdigit() and direction_of(row.text("direction") or "") == -1 else amount
    )
