"""Plaid's replies to `/transactions/get` and `/transactions/sync`, and its asset reports. Money out is positive."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from transactions.formats.json_fields import Fields, objects_in
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records

_OWN_KEYS = {"transaction_id", "account_id", "amount", "pending", "iso_currency_code"}


def is_plaid(document: Any) -> bool:
    return any(_OWN_KEYS.issubset(value) for value in objects_in(document))


def from_plaid(document: Any, options: Options) -> Reading:
    """In a list of replies, a later one may change or remove an earlier one's rows. `line` counts the rows."""
    objects, records = list(objects_in(document)), Records("plaid", options)
    rows = [Fields(value, f"Transaction {at}") for at, value in enumerate(filter(_is_row, objects), start=1)]
    latest = {row.text("transactionId"): row for row in rows}
    removed = {row.text("transactionId") for row in _removed(objects)}
    for line, row in enumerate(rows, start=1):
        key = row.text("transactionId")
        if key in removed or (key and latest[key] is not row):
            records.skip(line, "removed or changed by a later reply")
        elif row.get("pending") is True:
            records.skip(line, "pending")
        else:
            amount = row.required("amount")
            records.add(
                line,
                date=row.text("date"),
                other_date=row.text("authorizedDate"),
                amount=amount[1:] if amount.startswith("-") else f"-{amount}",
                description=row.text("originalDescription") or row.text("name") or row.text("merchantName"),
                account=row.text("accountId"),
                currency=_currency(row),
                bank_id=key,
            )
    stated = [value["total_transactions"] for value in objects if isinstance(value.get("total_transactions"), int)]
    replies = [value["has_more"] for value in objects if "has_more" in value]
    if max(stated, default=0) > len(latest) or any(replies[-1:]):
        records.reading.doubt("The file lacks at least one page of a longer list. Put all the pages in a JSON list.")
    reading = records.finish(mark=".")
    accounts = [Fields(value, "An account") for value in objects if "account_id" in value and "balances" in value]
    names = {one.text("accountId"): " ".join(filter(None, [one.text("name"), one.text("mask")])) for one in accounts}
    reading.accounts = [
        replace(summary, is_feed_id=bool(summary.account), name=names.get(summary.account) or None)
        for summary in reading.accounts
    ]
    return reading


def _is_row(value: dict[str, Any]) -> bool:
    """A row that lacks a field still counts, so that it is refused and not lost."""
    return len({"transaction_id", "amount", "date", "pending"} & value.keys()) > 2


def _removed(objects: list[dict[str, Any]]) -> Iterator[Fields]:
    for reply in objects:
        if isinstance(reply.get("removed"), list):
            yield from (Fields(value, "A removed transaction") for value in reply["removed"])


def _currency(row: Fields) -> str:
    if unofficial := row.text("unofficialCurrencyCode"):
        raise ReadError(f"{row.place} is in {unofficial[:10]}, which is not an official currency.")
    return row.currency("isoCurrencyCode")
