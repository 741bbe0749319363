"""Reading a statement in any format, which is recognised by its content and never by its name.

A reader is a module with `read(data: bytes, options: Options) -> Reading`. It is imported only when it is needed.
"""

import re
from collections.abc import Sequence
from importlib import import_module

from transactions.formats import photo_sets
from transactions.formats.compression import unpack
from transactions.formats.encoding import HEAD_BYTES, ascii_head
from transactions.formats.reading import DateOrder, Options, Progress, Reading, ignore_progress
from transactions.formats.stray_dates import check_stray_dates

TABLE_READER = "tabular.statement"
PICTURE_READER = "scans.statement"

_PHOTO = rb"(?s)\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|\x00...ftyp"
_BY_MAGIC = {
    _PHOTO + rb"|II\*\x00|MM\x00\*|" + photo_sets.MAGIC: PICTURE_READER,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "tabular.workbook",
    rb"(?s).{0,1024}%PDF-\d": "pdf.statement",
}
_BY_TEXT = {
    r"""\A\s*(\{\s*["'}/]|\{\s*\w+\s*:\s*["'\[{\d]*[\s"'\[{]|\{\s*\Z|\[\s*[\[{\]]|//.*\n\s*[{/])""": "json_files",
    r"\A\s*OFXHEADER|<OFX[\s>]|<\?OFX|<OFC>": "ofx",
    r"<(\w+:)?BkToCstmr|:xsd:camt\.05": "camt",
    r"\A\s*(<(?s:.*))?<(html|head|meta|style|body|table|(ss:)?Workbook)\b": "tabular.html",
    r"\A\s*<[?!a-z]": "camt",
    r"^[ \t]*!(type|account|option|clear)\b|\AD\d.*\n([A-Z$].*\n)+\^": "qif",
    r"^[ \t]*:(60[FM]?|61|28C?|25):|\{4:\s*:20:|\A\s*:20:": "mt940",
    r"\A\s*01,.*\n\s*(88,.*\n\s*)*(02|99),|\A\s*01,[^\n]*/\s*02,": "bai",
}
READERS = sorted({TABLE_READER, *_BY_MAGIC.values(), *_BY_TEXT.values()})


def read(
    data: bytes,
    *,
    date_order: DateOrder | None = None,
    usual_order: DateOrder = "dmy",
    currency: str = "AUD",
    mapping: dict[str, int] | None = None,
    passwords: Sequence[str] = (),
    progress: Progress = ignore_progress,
    time_zone: str = Options.time_zone,
    text_only: bool = False,
) -> Reading:
    """Read a file's transactions, or raise `ReadError`.

    `date_order` forces the order of day and month, and `usual_order` is assumed if the dates fit both. `currency` is
    for files that name none. `mapping` gives the index of the column that holds each field.
    `passwords` are tried in turn on a locked PDF. `progress` is told how many of a scan's pages are done, of how many.
    A feed's instants in UTC are dated in `time_zone`. With `text_only`, a PDF's scanned pages are passed over.
    """
    data = unpack(data)
    reader = import_module(f"transactions.formats.{recognise(data)}")
    options = Options(date_order, usual_order, currency, mapping, tuple(passwords), progress, time_zone, text_only)
    reading: Reading = reader.read(data, options)
    check_stray_dates(reading)
    return reading


def recognise(data: bytes) -> str:
    """The name of the reader for a file that starts with these bytes."""
    head = data[:HEAD_BYTES]
    for magic, reader in _BY_MAGIC.items():
        if re.match(magic, head):
            return reader
    text = ascii_head(head)
    return next((reader for sign, reader in _BY_TEXT.items() if re.search(sign, text, re.I | re.M)), TABLE_READER)


def is_photo(data: bytes) -> bool:
    """Whether the file is a picture of a kind that holds one page."""
    return re.match(_PHOTO, data) is not None
