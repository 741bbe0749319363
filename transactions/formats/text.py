"""From a file's bytes to its text, and from text to the plain words that names are matched by."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, cast

import charset_normalizer

from transactions.formats import limits
from transactions.formats.reading import ReadError

GZIP_MAGIC = b"\x1f\x8b"
# Latin-1 fits any bytes. Telling Windows-1250 or 1251 from 1252 would be a guess, which turns many a "£" into "Ł".
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


@contextmanager
def gzip_errors() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ReadError("The gzip file is damaged or cut short.") from None


def unpacked(file: IO[bytes]) -> IO[bytes]:
    """The file from its start, gunzipped where it needs it."""
    file.seek(0)
    is_packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    file.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_packed else file


def unpacked_blocks(file: IO[bytes], *, ceiling: int) -> Iterator[bytes]:
    """The file's own bytes, refused as soon as they outgrow the packed bytes that they came from."""
    stream, size = unpacked(file), 0
    with gzip_errors():
        while block := stream.read(limits.MB):
            size += len(block)
            limits.at_most_bytes(size, limits.unpacked_limit(file.tell(), ceiling), "once unpacked")
            yield block


def unpack(data: bytes, *, ceiling: int = limits.FILE_BYTES) -> bytes:
    limits.at_most_bytes(len(data), ceiling)
    if not data.startswith(GZIP_MAGIC):
        return data
    whole = io.BytesIO()
    whole.writelines(unpacked_blocks(io.BytesIO(data), ceiling=ceiling))
    return whole.getvalue()


def whole_lines(head: bytes) -> bytes:
    """A file's first bytes, cut after a line's end, which in UTF-16 takes two, so that no character is cut in half."""
    return head[: head.rfind(b"\n") + 1 + head.startswith(codecs.BOM_UTF16_LE)] if b"\n" in head else head


def as_text(data: bytes) -> charset_normalizer.CharsetMatch:
    # Statements are mostly digits and codes, which the library's scores for prose misjudge, so it scores no sample.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    return cast(charset_normalizer.CharsetMatch, match)


def decode(data: bytes) -> str:
    """The text, with "\\n" ending every line."""
    text = str(as_text(data))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def join_distinct(pieces: Iterable[str | None]) -> str:
    """One description from several fields, leaving out any that only repeats part of another."""
    kept: list[str] = []
    for piece in filter(None, (" ".join(piece.split()) for piece in pieces if piece)):
        if not any(piece in other for other in kept):
            kept = [*(other for other in kept if other not in piece), piece]
    return " ".join(kept)


def quote(value: object) -> str:
    """A value from a file, short enough for a message."""
    text = str(value).strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")
