"""The application document: one business's accounts and transactions, with the loan that it asks for."""

from decimal import Decimal, InvalidOperation
from typing import Any

from core.errors import InputError
from core.money import to_cents, to_text
from transactions.formats.compression import unpack
from transactions.formats.dates import is_date
from transactions.formats.json_fields import Fields, lines_of, parse
from transactions.formats.reading import Application, Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import quote


def read_application(data: bytes, *, currency: str = "AUD") -> Reading:
    """Read a document posted to the API. Unlike `read`, this refuses every other format."""
    reading = from_document(*parse(unpack(data)), Options(currency=currency))
    if reading.in_doubt:
        raise ReadError("Every Date could be day first or month first. Write them as YYYY-MM-DD.")
    return reading


def from_document(document: Any, text: str, options: Options) -> Reading:
    top = Fields(document, "The document")
    application = _application(top)
    accounts = [Fields(value, f"Account {at}") for at, value in enumerate(top.items("BankAccounts"), start=1)]
    lines = lines_of("Amount", text, sum(len(account.items("Transactions")) for account in accounts))
    records = Records("application", options)
    records.reading.application = application
    for account in accounts:
        number = account.text("AccountNumber") or account.text("AccountName") or account.place
        currency = (account.text("Currency") or options.currency).upper()
        records.begin(account=number, name=account.text("AccountName"), bank=account.text("Bank"), currency=currency)
        seen: dict[str, tuple[str | None, ...]] = {}
        for at, value in enumerate(account.items("Transactions"), start=1):
            row, line = Fields(value, f"{account.place} ({number[:40]}), transaction {at}"), next(lines)
            fields = _transaction(row)
            sha, content = fields["external_id"], (fields["date"], fields["amount"], fields["description"])
            if sha in seen:
                if seen[sha] != content:
                    raise row.fault("Sha", f"{quote(sha)} is already the id of a different transaction")
                records.skip(line, "repeats an earlier Sha")
                continue
            if sha:
                seen[sha] = content
            records.add(line, industry=application.industry, **fields)
    return records.finish(mark=".")


def _transaction(row: Fields) -> dict[str, str | None]:
    date = row.required("Date")
    if not is_date(date):
        raise row.fault("Date", f"{quote(date)} is not a date")
    row.required("Amount")
    amount, balance = _cents(row, "Amount"), _cents(row, "Balance")
    return {
        "date": date,
        "amount": None if amount is None else to_text(amount),
        "balance": None if balance is None else to_text(balance),
        "description": row.text("Description"),
        "external_id": row.text("Sha"),
        "category": row.text("FinalClassification"),
        "category_source": source if isinstance(source := row.get("Source"), str) else None,
    }


def _cents(fields: Fields, key: str) -> int | None:
    text, value = fields.text(key), fields.get(key)
    # A sender that adds floats writes 0.30000000000000004, whose first 15 digits are the amount.
    try:
        return None if text is None else to_cents(f"{value:.15g}" if isinstance(value, float) else text)
    except InputError as error:
        raise fields.fault(key, str(error)) from None


def _number(fields: Fields, key: str, *, most: int) -> Decimal | None:
    text = fields.text(key)
    try:
        if text is None or 0 <= Decimal(text) <= most:
            return None if text is None else Decimal(text)
    except InvalidOperation:
        pass
    raise fields.fault(key, f"must be a number from 0 to {most:,}, not {quote(text)}")


def _application(top: Fields) -> Application:
    amount, term = _cents(top, "LoanAmount"), _number(top, "TermMonths", most=1200)
    if amount is not None and amount < 0:
        raise top.fault("LoanAmount", "must not be negative")
    if term is not None and term % 1:
        raise top.fault("TermMonths", "must be a whole number")
    return Application(
        id=top.required("ApplicationId"),
        industry=top.text("IndustryCategory"),
        abn=top.text("Abn"),
        business_name=top.text("BusinessName"),
        loan_amount=amount,
        term_months=None if term is None else int(term),
        rate=_number(top, "Rate", most=1000),
    )
