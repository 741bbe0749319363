"""JSON files: an application document, or a Consumer Data Right or Basiq list of transactions."""

from typing import Any

from transactions.formats.application import from_document
from transactions.formats.currencies import currency_code
from transactions.formats.json_fields import Fields, lines_of, parse
from transactions.formats.phrases import direction_of, unposted_reason
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct

# The posting date comes first, because it is the one that the bank's own statement shows.
_DATE_KEYS = ("postingDateTime", "postDate", "executionDateTime", "transactionDate", "valueDateTime")
_OWN_KEYS = ("postingDateTime", "postDate", "executionDateTime", "valueDateTime", "isDetailAvailable")
_UNKNOWN = "The JSON is not an application document, nor a Consumer Data Right or Basiq list of transactions."


def read(data: bytes, options: Options) -> Reading:
    document, text = parse(data)
    if isinstance(document, dict):
        top = Fields(document, "The document")
        if "BankAccounts" in top or "ApplicationId" in top:
            return from_document(document, text, options)
    return _from_listing(document, text, options)


def _transactions(value: Any) -> list[Any]:
    """The rows of one reply, of a list of pages, or of a bare list."""
    if isinstance(value, list):
        return [row for item in value for row in _transactions(item)]
    if isinstance(value, dict):
        if "amount" in value or "transactionId" in value or value.get("type") == "transaction":
            return [value]
        for key in ("transactions", "data"):
            if key in value:
                return _transactions(value[key])
    raise ReadError(_UNKNOWN)


def _from_listing(document: Any, text: str, options: Options) -> Reading:
    rows = [Fields(value, f"Transaction {at}") for at, value in enumerate(_transactions(document), start=1)]
    # Other services' lists have amounts and dates too, but their own signs and units.
    if rows and not any(key in row for row in rows for key in _OWN_KEYS):
        raise ReadError(_UNKNOWN)
    is_basiq = any("postDate" in row for row in rows[:1]) or (
        isinstance(document, dict) and document.get("type") == "list"
    )
    records = Records("basiq" if is_basiq else "cdr", options)
    seen = set()
    for line, row in zip(lines_of("amount", text, len(rows)), rows, strict=True):
        account = row.text("accountId") or row.text("account")
        key = row.text("transactionId") or row.text("id")
        if reason := unposted_reason(row.text("status") or ""):
            records.skip(line, reason)
        elif (content := (account, key, row.text("amount"), row.text("description"))) in seen and key:
            records.skip(line, "repeats an earlier id")
        else:
            seen.add(content)
            records.add(
                line,
                date=next(filter(None, map(row.text, _DATE_KEYS)), None),
                amount=_signed(row),
                balance=row.text("balance"),
                description=join_distinct([row.text("description"), row.text("reference")]),
                account=account,
                currency=currency_code(row.text("currency")) or (None if is_basiq else "AUD"),
                # Only the Consumer Data Right promises that an id never changes.
                **{"bank_id" if is_basiq else "external_id": key},
            )
    reading = records.finish(mark=".")
    if isinstance(document, dict) and isinstance(links := document.get("links"), dict) and links.get("next"):
        reading.warnings.append("The file is one page of a longer list. Import the other pages too.")
    return reading


def _signed(row: Fields) -> str | None:
    amount = row.text("amount")
    return (
        f"-{amount}" if amount and amount[0].isdigit() and direction_of(row.text("direction") or "") == -1 else amount
    )
