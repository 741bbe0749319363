"""Bytes to text. A text file may be in UTF-8, in UTF-16 with a byte-order mark, or in Windows-1252."""

import io
import re
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes
from charset_normalizer.utils import any_specified_encoding

from transactions.formats import limits
from transactions.formats.reading import ReadError

HEAD_BYTES = 8192
# Telling Windows-1250 or 1251 from 1252 would be a guess, which turns many a "£" into "Ł".
DEFAULT_CODE_PAGE = "cp1252"
_NOT_TEXT = (
    "The file is not text, a workbook or a PDF, or its encoding is not UTF-8, UTF-16 or Windows-1252. "
    "If it is a table, save it again as CSV UTF-8."
)


class UnknownEncodingError(ReadError):
    """The file is not text in any encoding that can be read."""


def decode(data: bytes, code_page: str = DEFAULT_CODE_PAGE) -> str:
    """The file's text, with "\\n" ending every line."""
    return _unix_newlines(str(_detect(data, code_page)))


def decode_markup(data: bytes) -> str:
    """Like `decode`, in the code page that the file declares. It is for OFX and HTML, whose parsers take only text."""
    declared = any_specified_encoding(data) or ""
    return decode(data, declared if re.fullmatch(r"cp125\d|iso8859_\d+", declared) else DEFAULT_CODE_PAGE)


def open_text(file: IO[bytes]) -> io.TextIOWrapper:
    """A file that is too large to decode whole, as a text stream in the encoding of its first megabyte."""
    head = file.read(limits.MB)
    # Two ASCII bytes at an even offset are never the middle of a character, so the sample can end there.
    end = next((at for at in reversed(range(0, len(head) - 1, 2)) if head[at : at + 2].isascii()), 0)
    file.seek(0)
    return io.TextIOWrapper(file, _detect(head[:end], DEFAULT_CODE_PAGE).encoding)


def ascii_head(data: bytes) -> str:
    """The ASCII characters at the start of a file. They are enough to recognise its format, in any encoding."""
    return _unix_newlines(data[:HEAD_BYTES].decode("ascii", errors="ignore").replace("\0", "")).strip()


def _detect(data: bytes, code_page: str) -> CharsetMatch:
    # The library scores how much a sample looks like prose. Statements are mostly digits, so scoring is switched off.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", code_page],
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if match is None or (head := str(match)[:HEAD_BYTES]).count("\0") > len(head) // 10:
        raise UnknownEncodingError(_NOT_TEXT)
    return match


def _unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
