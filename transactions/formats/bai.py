"""BAI2 cash-management files, and NAB's variant, NAI: groups of accounts with their balances and transactions."""

import re
from collections import deque
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from transactions.formats import limits
from transactions.formats.amounts import parse_amount
from transactions.formats.currencies import DECIMAL_PLACES, currency_code
from transactions.formats.dates import date_candidates
from transactions.formats.encoding import decode
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct, quote

_CODES = r"(?:01|02|03|16|49|88|98|99),"
# Some banks run their records together on one line, and a slash may be part of a text too.
_NEXT_RECORD = re.compile(rf"(?<=/)\s+(?={_CODES})|(?<=,/)(?={_CODES})|(?<=/)(?=16,\d{{3}},|(?:49|98|99),[-+]?\d+,\d)")
_SIGNS = {
    **dict.fromkeys([*range(100, 400), *range(720, 760), *range(920, 960)], 1),
    **dict.fromkeys([*range(400, 700), *range(760, 800), *range(960, 1000)], -1),
}
# NAB gives the codes from 900 its own meanings. In particular, its fees are in the range that others use for credits.
_NAB = "NATAAU3M"
_NAB_SIGNS = dict.fromkeys(range(900, 950), 1) | dict.fromkeys(range(950, 1000), -1)
_INFORMATION = "890"
_IGNORED_GROUPS = {"2": "in a group that is marked as deleted", "4": "in a group that is marked as a test"}


class _Record:
    """A record with its continuations, whose fields are taken from the front."""

    def __init__(self, line: int, text: str) -> None:
        self.line, self.code = line, text[:2]
        self.fields: deque[str] = deque()
        self.extend(text[3:])

    def extend(self, text: str) -> None:
        *fields, last = text.removesuffix("/").split(",")
        self.fields += [*fields, last + "\n"]

    def take(self, count: int = 1) -> str:
        """Consume `count` fields, and return the last. Missing trailing fields are empty."""
        taken = [self.fields.popleft() for _ in range(min(count, len(self.fields)))]
        return taken[-1].strip() if taken and len(taken) == count else ""

    def take_number(self) -> int | None:
        text = re.sub(r"^([0-9]+)-$", r"-\1", self.take())
        if text and not re.fullmatch(r"[-+]?[0-9]{1,18}", text):
            raise ReadError(f"{quote(text)} is not a number.", self.line)
        return int(text) if text else None

    def skip_funds_type(self) -> None:
        kind = self.take().upper()
        self.take(2 * (self.take_number() or 0) if kind == "D" else {"S": 3, "V": 2}.get(kind, 0))

    def text(self) -> str:
        return ",".join(self.fields).replace("\n,", " ").strip(", \n")


def _records(text: str) -> Iterator[_Record]:
    record: _Record | None = None
    for line, physical in enumerate(text.split("\n"), start=1):
        for piece in filter(None, map(str.strip, re.split(_NEXT_RECORD, physical))):
            if record and (piece.startswith("88,") or not re.match(_CODES, piece)):
                record.extend(piece.removeprefix("88,"))
                continue
            if record:
                yield record
            record = _Record(line, piece)
    if record:
        yield record


class _BaiReader:
    def __init__(self, options: Options) -> None:
        self.records = Records("bai2", options)
        self.day: date | None = None
        self.status = ""
        self.group_currency = self.currency = "USD"
        self.control_total: int | None = None
        self.unbalanced: list[int] = []
        self.signs = _SIGNS
        self.has_version = self.is_nai = False

    def _amount(self, units: int) -> str:
        return f"{Decimal(units).scaleb(-DECIMAL_PLACES.get(self.currency, 2)):f}"

    def file(self, record: _Record) -> None:
        self.signs = _SIGNS | _NAB_SIGNS if record.take() == _NAB else _SIGNS
        self.has_version = bool(record.take(7))

    def group(self, record: _Record) -> None:
        originator, self.status, day = record.take(2), record.take(), record.take()
        self.is_nai = originator == _NAB and not self.has_version
        if originator == _NAB:
            self.signs = _SIGNS | _NAB_SIGNS
        self.day = date_candidates(day).ymd
        if not self.day:
            raise ReadError(f"{quote(day)} is not a date.", record.line)
        self.group_currency = currency_code(record.take(2)) or "USD"

    def account(self, record: _Record) -> None:
        number = record.take()
        self.currency = currency_code(record.take()) or self.group_currency
        self.control_total = 0
        balances = {}
        while record.fields:
            code, units = record.take(), record.take_number()
            if not self.is_nai:
                record.take()
                record.skip_funds_type()
            if units is not None:
                balances[code] = parse_amount(self._amount(units), ".")
                self.control_total += units
        if self.status in _IGNORED_GROUPS:
            return
        statement = self.records.begin(account=number, currency=self.currency, start=self.day, end=self.day)
        self.records.state(opening=balances.get("010"), closing=balances.get("015"))
        statement.opening_line = statement.closing_line = record.line

    def transaction(self, record: _Record) -> None:
        if self.control_total is None or not self.day:
            raise ReadError("the transaction is outside any account.", record.line)
        code, units = record.take(), record.take_number()
        self.control_total += units or 0
        if code == _INFORMATION or self.status in _IGNORED_GROUPS:
            self.records.skip(record.line, _IGNORED_GROUPS.get(self.status, "for information only"))
            return
        if not (sign := re.fullmatch(r"[0-9]{3}", code) and self.signs.get(int(code))):
            raise ReadError(f"the type code {quote(code)} does not say whether the money went in or out.", record.line)
        record.skip_funds_type()
        bank_reference, own_reference = record.take(), "" if self.is_nai else record.take()
        self.records.add(
            record.line,
            date=self.day.isoformat(),
            amount=None if units is None else self._amount(sign * units),
            description=join_distinct([record.text() or own_reference]),
            bank_id=bank_reference if bank_reference.strip("0") else None,
        )

    def account_end(self, record: _Record) -> None:
        if record.take_number() not in (None, self.control_total):
            self.unbalanced.append(record.line)
        self.control_total = None


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"\n\r,")
    reader = _BaiReader(options)
    steps = {
        "01": reader.file,
        "02": reader.group,
        "03": reader.account,
        "16": reader.transaction,
        "49": reader.account_end,
    }
    last = ""
    for record in _records(decode(data)):
        last = record.code
        if last in steps:
            steps[last](record)
    reading = reader.records.finish(mark=".")
    if reader.unbalanced:
        # Balances that can be checked either prove the rows or hold the case. Without them, this is the only check.
        note = reading.doubt if reading.reconciled is None else reading.warnings.append
        note(f"The control total on line {reader.unbalanced[0]} is not the sum of its account's amounts.")
    if last != "99":
        reading.doubt("The file has no trailer, so it may be cut short.")
    return reading
