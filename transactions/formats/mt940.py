"""SWIFT MT940 statements, and the MT942 and MT950 messages that share their fields."""

import re
from collections.abc import Iterator
from datetime import date

from transactions.formats import limits
from transactions.formats.amounts import parse_amount
from transactions.formats.dates import make_date
from transactions.formats.encoding import decode
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct, quote

# Only these start a field: wrapped text can begin with ":12:" too, in the middle of a time of day.
_FIELD = re.compile(
    r"[\s\x01-\x03]*(?:\{1:.*\{4:)?:(13D?|20|21|25P?|28[CD]?|34F?|6[02][FM]?|61|64|65|86|90[CD]|NS):", re.I
)
_MESSAGE_END = re.compile(r"-[\s\x03]*$|-?\}|-XXX|\{[1-5]:|\$\s*$")
_ENTRY = re.compile(
    r"\s*(?P<value>\d{6})\s*(?P<entry>\d{4})?\s*(?P<mark>[RE]?[CD])[A-Z]?\s*"
    r"(?P<amount>\d*[,.][\d,.]*|\d+(?![^NSF\s]))(?P<rest>[A-Z\s].*)?",
    re.I | re.S,
)
_BALANCE = re.compile(r"(?P<mark>[CD])(?P<date>\d{6})(?P<currency>[A-Z]{3})?(?P<amount>[\d,.]+)", re.I)
_SEPA_KEYS = r"\b(?:EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE)\+"


def _fields(text: str) -> Iterator[tuple[int, str, list[str]]]:
    field: tuple[int, str, list[str]] | None = None
    for number, line in enumerate([*text.replace("@@", "\n").split("\n"), "-"], start=1):
        found = _FIELD.match(line)
        if field and (found or _MESSAGE_END.match(line)):
            yield field
            field = None
        if found:
            field = (number, found[1].upper(), [line[found.end() :]])
        elif field:
            field[2].append(line)


def _date(digits: str) -> date | None:
    """Banks that count interest in 30-day months write 30 February."""
    year, month, day = int(digits[:2]), int(digits[2:4]), int(digits[4:])
    return make_date(year, month, day) or (
        make_date(year, 2, 29) or make_date(year, 2, 28) if month == 2 and day in (29, 30) else None
    )


def _entry_date(value: date, month_day: str | None) -> date | None:
    """The entry date has no year, and may be across New Year from the value date."""
    if not month_day or month_day == "0000":
        return value
    nearby = (_date(f"{(value.year + step) % 100:02}{month_day}") for step in (0, -1, 1))
    return min(filter(None, nearby), key=lambda day: abs(day - value), default=None)


def _signed(mark: str, amount: str) -> str:
    """RC reverses a credit, and so takes money out."""
    number = amount.rstrip(",.")
    number = number.replace(".", ",") if "," not in amount else number
    return f"-{number}" if mark.upper() in ("D", "RC") else number


def _narrative(lines: list[str]) -> str:
    """The description in field 86. A line that fills the field's width was wrapped in the middle of a word."""
    joined = "".join(lines)
    if coded := re.match(r"\s*\d{3}([?~<>^])\d\d", joined):
        parts = re.findall(rf"\{coded[1]}(\d\d)([^\{coded[1]}]*)", joined)
        purpose = (text + " " * (len(text) < 27) for code, text in parts if code[0] in "26")
        name = "".join(text for code, text in parts if code in ("32", "33"))
        kind = "".join(text for code, text in parts if code == "00")
        return join_distinct([kind, name, re.sub(_SEPA_KEYS, " ", "".join(purpose))])
    return "".join(line if len(line) + 4 * (at == 0) >= 64 else line + " " for at, line in enumerate(lines))


class _Mt940Reader:
    def __init__(self, options: Options) -> None:
        self.records = Records("mt940", options)
        self.account: str | None = None
        self.currency: str | None = None
        self.narrative: list[str] | None = None
        self.unclosed = False

    def take(self, line: int, tag: str, lines: list[str]) -> None:
        if tag in ("86", "NS"):
            if self.narrative is not None:
                self.narrative.append(_narrative(lines) if tag == "86" else " ".join(text[2:] for text in lines))
                if description := join_distinct(self.narrative[:20]):
                    self.records.rows[-1]["description"] = description
            return
        self.narrative = None
        if tag == "61":
            self._entry(line, lines)
        elif tag.startswith("25"):
            self.account = lines[0].strip()
        elif tag.startswith(("60", "62")):
            self._balance(line, tag, "".join(lines))
        elif tag.startswith("34"):
            self.currency = lines[0].strip()[:3].upper()
            self.records.begin(account=self.account, currency=self.currency)

    def _entry(self, line: int, lines: list[str]) -> None:
        entry = _ENTRY.fullmatch("\n".join(lines))
        if not entry:
            raise ReadError(f"{quote(lines[0])} is not a date, a debit or credit mark and an amount.", line)
        if entry["mark"].upper() in ("EC", "ED"):
            self.records.skip(line, "pending")
            return
        value = _date(entry["value"])
        booked = value and _entry_date(value, entry["entry"])
        if not booked:
            raise ReadError(f"{quote(entry['value'] + (entry['entry'] or ''))} is not a date.", line)
        references, _, details = (entry["rest"] or "").partition("\n")
        own, _, banks = references[4:].partition("//")
        self.records.add(
            line,
            date=booked.isoformat(),
            amount=_signed(entry["mark"], entry["amount"]),
            description=join_distinct([own.replace("NONREF", ""), details]),
            account=self.account,
            currency=self.currency,
            bank_id=banks.strip() or None,
        )
        # A name can follow a reference that fills its 16 places. Details that start with "/" are codes.
        self.narrative = [own[16:] if "  " in own else "", "" if details.startswith("/") else details]

    def _balance(self, line: int, tag: str, text: str) -> None:
        balance = _BALANCE.match("".join(text.split()))
        cents = parse_amount(_signed(balance["mark"], balance["amount"]), ",") if balance else None
        if not balance or cents is None:
            raise ReadError(f"{quote(text)} is not a balance.", line)
        self.currency = (balance["currency"] or "").upper() or self.currency
        self.unclosed = tag.startswith("60")
        if tag.startswith("60"):
            statement = self.records.begin(
                account=self.account, currency=self.currency, opening=cents, start=_date(balance["date"])
            )
            statement.opening_line = line
        else:
            self.records.state(account=self.account, closing=cents, end=_date(balance["date"]))
            self.records.statements[-1].closing_line = line
        self.records.skip(line, "opening balance" if tag.startswith("60") else "closing balance")


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"\n\r@")
    reader = _Mt940Reader(options)
    for field in _fields(decode(data)):
        reader.take(*field)
    if not reader.records.statements:
        raise ReadError("The MT940 file holds no balance and no transaction.")
    reading = reader.records.finish(mark=",")
    if reader.unclosed:
        reading.doubt("The last statement has no closing balance, so the file may be cut short.")
    return reading
