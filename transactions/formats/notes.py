"""Telling a note from a statement, where both are plain text.

A line of prose with a comma in it passes for a table, so a note would otherwise wait for its columns to be mapped.
In doubt a file is a statement, since that is put to a person.
"""

import re

from transactions.formats.dates import date_candidates
from transactions.formats.encoding import UnknownEncodingError, decode
from transactions.formats.readers import TABLE_READER, recognise

LONGEST_NOTE_BYTES = 2**16
# So many lines with dates and so many with cents may be rows, however they are laid out.
SEVERAL_LINES = 3

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = re.compile(
    rf"(?i)\b(?:\d{{1,4}}[-/.]\d\d?[-/.']\d{{1,4}}|\d\d?/\d\d?|(?:19|20)\d{{6}}"
    rf"|\d\d?(?:st|nd|rd|th)?[-/ ]?{_MONTH}(?:[-/ ]?\d{{2,4}})?|{_MONTH}[-/ ]\d\d?)\b"
)
_CENTS = re.compile(r"\d[.,]\d\d(?![\d%]|\.\d)")
_THOUSANDS = re.compile(r"(?<![\w/.,-])-?\d{1,3}(?:,\d{3}){1,4}\b")
_FIELD_END = re.compile(r"[,;|\t]| {2,}")
_NUMBER = re.compile(r"(?i)(?=\D*\d)[\W\d]+(?:cr|dr)?")


def is_note(data: bytes) -> bool:
    """Whether the file is short text with nothing like a statement's rows in it."""
    if len(data) >= LONGEST_NOTE_BYTES or recognise(data) != TABLE_READER:
        return False
    try:
        text = decode(data)
    except UnknownEncodingError:
        return False
    lines = [line.strip() for line in text.splitlines()]
    has_several = all(sum(bool(sign.search(line)) for line in lines) >= SEVERAL_LINES for sign in (_DATE, _CENTS))
    return not ("\0" in text or has_several or any(map(_is_row, lines)))


def _is_row(line: str) -> bool:
    """A row has a date and an amount in fields of their own, or begins with its date. Prose has them among words."""
    if any(date_candidates(line)):
        return False
    if (day := _DATE.match(line)) and _CENTS.search(line, day.end()):
        return True
    fields = [field.strip(' "') for field in _FIELD_END.split(_THOUSANDS.sub("0", line))]
    dates = {field for field in fields if _DATE.fullmatch(field) or any(date_candidates(field))}
    figures = sum(field in dates or bool(_NUMBER.fullmatch(field)) for field in fields)
    return figures > 1 and bool(dates or _CENTS.search(line))
