"""OFX and QFX, both the SGML kind whose tags never close and the XML kind."""

import html
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from transactions.formats import limits
from transactions.formats.amounts import parse_amount
from transactions.formats.currencies import currency_code
from transactions.formats.dates import date_candidates
from transactions.formats.encoding import decode_markup
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct

_MARKUP = re.compile(
    r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(/?(?:\w{1,20}:)?[A-Za-z][\w.]{0,40})\s{0,9}/?>", re.S
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_STATEMENTS = ("STMTRS", "CCSTMTRS", "INVSTMTRS", "LOANSTMTRS", "ACCTSTMT")
_ROWS = ("STMTTRN", "STMTTRNP", "LOANSTMTTRN")
_ROW_ENDS = frozenset(
    [
        *_ROWS,
        *_STATEMENTS,
        "LEDGERBAL",
        "AVAILBAL",
        *(f"/{tag}" for tag in (*_ROWS, *_STATEMENTS, "BANKTRANLIST", "OFX")),
    ]
)


def _tags(text: str) -> Iterator[tuple[int, str, str]]:
    """Each tag's line and name, with the text up to the next tag."""
    line, counted, name, start = 1, 0, "", 0
    pieces: list[str] = []
    for found in _MARKUP.finditer(text):
        pieces += [_ENTITY.sub(lambda entity: html.unescape(entity[0]), text[start : found.start()]), found[1] or ""]
        start = found.end()
        if found[2]:
            yield line, name, "".join(pieces).strip()
            line, counted = line + text.count("\n", counted, found.start()), found.start()
            name, pieces = re.sub(r"\w+:", "", found[2]).upper(), []
    yield line, name, text[start:].strip()


def _day(stamp: str | None) -> str | None:
    """The calendar date at the front of a timestamp, whatever time and zone follow it."""
    return stamp[:8] if stamp and re.match(r"(19|20)\d{6}", stamp) else stamp


def _date(stamp: str | None) -> date | None:
    return date_candidates(_day(stamp) or "").ymd


class _OfxReader:
    def __init__(self, options: Options) -> None:
        self.records = Records("ofx", options)
        self.values: dict[str, str] = {}
        self.row: dict[str, str] | None = None
        self.row_line = 0
        self.by_id: dict[str, dict[str, Any]] = {}
        self.bank: str | None = None
        self.message = ""
        self.in_statement = self.in_ledger_balance = self.corrects_earlier_file = False
        self.positive_debits = self.negative_spending = 0

    def take(self, line: int, tag: str, value: str) -> None:
        if tag in _ROW_ENDS:
            self.end_row()
            self.in_ledger_balance = tag == "LEDGERBAL"
        if tag in _STATEMENTS or (tag in _ROWS and not self.in_statement):
            if self.in_statement:
                self.end_statement()
            if tag in _STATEMENTS:
                self.values = {}  # A list of the customer's accounts may come before their statements.
            self.records.begin()
            self.by_id.clear()
            self.in_statement = True
        if tag in _ROWS:
            self.row, self.row_line = {"": tag}, line
        elif tag == "INVTRAN":
            raise ReadError("this is an investment account's trade. Only bank and card statements can be read.", line)
        elif tag == "ORG":
            self.bank = value
        elif tag == "MESSAGE":
            self.message = value
        elif tag == "/LEDGERBAL":
            self.in_ledger_balance = False
        elif self.row is not None:
            if tag == "TRNAMT" and tag in self.row:
                raise ReadError("one transaction has two amounts.", line)
            self.row[tag] = self.row.get(tag) or value
        elif value and (self.in_ledger_balance or tag not in ("BALAMT", "DTASOF")):
            self.values.setdefault(tag, value)

    def end_row(self) -> None:
        row, self.row = self.row, None
        if row is None:
            return
        kind = row.get("TRNTYPE", "").upper()
        if row[""] == "STMTTRNP" or kind == "HOLD":
            self.records.skip(self.row_line, "pending")
            return
        if not any(value for tag, value in row.items() if tag):
            self.records.skip(self.row_line, "empty")
            return
        if row.get("CORRECTFITID"):
            self.withdraw(row["CORRECTFITID"])
            if row.get("CORRECTACTION", "").upper() == "DELETE":
                self.records.skip(self.row_line, "deletes an earlier transaction")
                return
        amount = row.get("TRNAMT", "")
        self.negative_spending += kind != "CREDIT" and "-" in amount
        self.positive_debits += kind == "DEBIT" and "-" not in amount
        # Under CURRENCY the amount is in that currency; under ORIGCURRENCY it has been converted already.
        currency = currency_code(row.get("CURSYM")) if "CURRENCY" in row else None
        if currency and "CURDEF" not in self.values:
            self.values["CURDEF"] = currency
        cheque = row.get("CHECKNUM", "").lstrip("0")
        self.records.add(
            self.row_line,
            date=_day(row.get("DTPOSTED") or row.get("DTUSER")),
            other_date=_day(row.get("DTUSER")),
            amount=amount,
            description=join_distinct([row.get("NAME"), row.get("EXTDNAME"), row.get("MEMO")])
            or (f"Cheque {cheque}" if cheque else row.get("TRNTYPE")),
            currency=currency,
            bank_id=row.get("FITID") or None,
        )
        self.by_id[row.get("FITID", "")] = self.records.rows[-1]

    def withdraw(self, bank_id: str) -> None:
        """Drop the row that a later one corrects."""
        if (earlier := self.by_id.pop(bank_id, None)) is None:
            self.corrects_earlier_file = True
        else:
            earlier["withdrawn"] = True
            self.records.skip(earlier["line"], "corrected by a later transaction")

    def end_statement(self) -> None:
        values = self.values
        end, as_of = _date(values.get("DTEND")), _date(values.get("DTASOF"))
        # The ledger balance is often that of the day of download, long after the period's end.
        is_closing = not (end and as_of and as_of > end + timedelta(1))
        self.records.state(
            account=values.get("ACCTID"),
            bank=self.bank,
            currency=currency_code(values.get("CURDEF")),
            start=_date(values.get("DTSTART")),
            end=end,
            closing=parse_amount(values.get("BALAMT", "")) if is_closing else None,
        )


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"<")
    reader = _OfxReader(options)
    closed = False
    for line, tag, value in _tags(decode_markup(data)):
        reader.take(line, tag, value)
        closed = tag in ("/OFX", "/OFC", "/BANKTRANLIST") or (closed and tag not in _ROWS)
    if reader.row is not None:
        raise ReadError("the file is cut short inside this transaction.", reader.row_line)
    if not reader.in_statement:
        said = f" The bank says: {reader.message[:200]}" if reader.message else ""
        raise ReadError(f"The OFX file holds no statement.{said}")
    reader.end_statement()
    reader.records.rows = [row for row in reader.records.rows if "withdrawn" not in row]
    reading = reader.records.finish()
    if not closed:
        reading.doubt("The file ends early, so its last transactions may be missing.")
    if reader.corrects_earlier_file:
        reading.doubt("The file corrects a transaction of an earlier download. Check that the old one does not count.")
    if reader.positive_debits and not reader.negative_spending:
        reading.doubt("Every amount that is typed as a debit is positive. They were read as money in, as written.")
    return reading
