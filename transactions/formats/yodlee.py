"""Yodlee's replies to `GET /transactions`. Amounts have no sign, and `baseType` gives the direction."""

from dataclasses import replace
from typing import Any

from core.text import compact
from transactions.formats.json_fields import Fields, objects_in
from transactions.formats.reading import Options, Reading
from transactions.formats.records import Records

_SIGNS = {"CREDIT": "", "DEBIT": "-"}
_UNPOSTED = {"PENDING": "pending", "SCHEDULED": "pending", "FAILED": "declined or cancelled"}


def is_yodlee(document: Any) -> bool:
    return any("baseType" in value and isinstance(value.get("amount"), dict) for value in objects_in(document))


def from_yodlee(document: Any, options: Options) -> Reading:
    """One reply, or a list of them. `line` counts the rows."""
    records, seen = Records("yodlee", options), set()
    rows = [Fields(value, f"Transaction {at}") for at, value in enumerate(filter(_is_row, objects_in(document)), 1)]
    bank_accounts = {row.id("accountId") for row in rows if _container(row) == "bank"}
    for line, row in enumerate(rows, start=1):
        container, key = _container(row), row.id("id")
        if reason := _why_skipped(row, container):
            records.skip(line, reason)
        elif key and (container, key) in seen:
            records.skip(line, "repeats an earlier id")
        else:
            seen.add((container, key))
            if (sign := _SIGNS.get(row.required("baseType").upper())) is None:
                raise row.fault("baseType", "must be CREDIT or DEBIT")
            money, balance, words = (_part(row, name) for name in ("amount", "runningBalance", "description"))
            records.add(
                line,
                date=row.text("postDate") or row.text("date") or row.text("transactionDate"),
                other_date=row.text("transactionDate"),
                amount=sign + money.required("amount").removeprefix("-"),
                # Nothing says whether a card's or a loan's balance is held or owed.
                balance=balance.text("amount") if row.id("accountId") in bank_accounts else None,
                description=words.text("original") or words.text("simple") or words.text("consumer"),
                account=row.id("accountId"),
                currency=money.currency("currency"),
                bank_id=key,
            )
    reading = records.finish(mark=".")
    reading.accounts = [replace(summary, is_feed_id=bool(summary.account)) for summary in reading.accounts]
    return reading


def _is_row(value: dict[str, Any]) -> bool:
    """A row that lacks a field still counts, so that it is refused and not lost."""
    return "baseType" in value or {"amount", "accountId"} <= value.keys()


def _container(row: Fields) -> str:
    return compact(row.text("container") or "")


def _part(row: Fields, name: str) -> Fields:
    return Fields(row.get(name) or {}, f"{row.place}'s {name}")


def _why_skipped(row: Fields, container: str) -> str | None:
    if container in ("investment", "insurance"):
        return "not of a bank account, a card or a loan"
    if row.get("isDeleted") is True:
        return "deleted"
    if row.get("isManual") is True:
        return "typed in by the customer, and not from the bank"
    return _UNPOSTED.get((row.text("status") or "").upper())
