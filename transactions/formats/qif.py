"""QIF: records of one-letter fields, each ended by a caret."""

from collections.abc import Iterator

from core.text import fold_words
from transactions.formats import limits
from transactions.formats.amounts import parse_amount
from transactions.formats.encoding import decode
from transactions.formats.phrases import summary_kind
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.records import Records
from transactions.formats.text import join_distinct

_LISTS = ("cat", "class", "memorized", "prices", "security", "tag", "budget", "payee", "invitem", "template")
_INVESTMENTS = ("invst", "port", "mutual", "401")


def _records(text: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each record's first line, the section that it is in, and the first value of each field."""
    section, start = "type bank", 0
    fields: dict[str, str] = {}
    for number, line in enumerate([*map(str.strip, text.split("\n")), "^"], start=1):
        code, value = line[:1].upper(), line[1:].strip()
        # A second date or total means that a caret was left out.
        repeats = code in ("D", "T") and code in fields and section != "account"
        if fields and (code in ("^", "!") or repeats):
            yield start, section, fields
            fields = {}
        if code == "!":
            if not fold_words(value).startswith(("option", "clear")):
                section = fold_words(value)
            elif section == "account":
                section = "type bank"
        elif code.isalnum() or code == "$":
            start = start if fields else number
            fields.setdefault(code, value)


def read(data: bytes, options: Options) -> Reading:
    limits.check_document(data, marks=b"\n\r")
    records = Records("qif", options)
    account: str | None = None
    is_first = True
    investments: list[int] = []
    for line, section, fields in _records(decode(data)):
        kind = section.removeprefix("type").strip()
        if section == "account":
            account, is_first = fields.get("N"), True
            records.skip(line, "account details")
            continue
        if kind.startswith(_INVESTMENTS):
            records.skip(line, "in an investment account")
            investments.append(line)
            continue
        if kind.startswith(_LISTS):
            records.skip(line, "list of categories or payees")
            continue
        amount = fields.get("T") or fields.get("U")
        if is_first:
            records.begin(account=account)
        if is_first and summary_kind(fields.get("P", "")) == "opening balance":
            records.state(opening=parse_amount(amount or ""), account=account or _account_name(fields))
            records.skip(line, "opening balance")
        else:
            description = join_distinct([fields.get("P"), fields.get("M")]) or _cheque_description(fields.get("N", ""))
            records.add(
                line, date=fields.get("D"), amount=amount, description=description, category=fields.get("L") or None
            )
        is_first = False
    if investments and not records.rows:
        raise ReadError(
            "this is an investment account's record. Only bank and card accounts can be read.", investments[0]
        )
    reading = records.finish()
    if investments:
        reading.warnings.append("The file's investment accounts were not read.")
    return reading


def _cheque_description(number: str) -> str:
    """Field N holds a cheque's number, or a word such as ATM."""
    return f"Cheque {number}" if number.isdigit() else number


def _account_name(opening: dict[str, str]) -> str | None:
    """Quicken writes an opening balance as a transfer from the account to itself."""
    category = opening.get("L", "")
    return category[1:-1] if category.startswith("[") and category.endswith("]") else None
