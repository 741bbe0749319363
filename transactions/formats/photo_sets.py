"""Joining the photos of a statement's pages into one file: a zip that holds each photo as it came."""

import io
import re
import zipfile
from collections.abc import Iterable

from transactions.formats import limits
from transactions.formats.reading import ReadError

# As in OpenDocument, the first entry is uncompressed, so that the file's first bytes say what it is.
_MEDIA_TYPE = b"application/x-statement-photos"
MAGIC = rb"PK\x03\x04.{26}mimetype" + _MEDIA_TYPE


def join_photos(photos: Iterable[tuple[str, bytes]]) -> bytes:
    """The same names and bytes always give the same file."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in [("mimetype", _MEDIA_TYPE), *photos]:
            archive.writestr(zipfile.ZipInfo(name), data)
    return file.getvalue()


def is_photo_set(data: bytes) -> bool:
    return re.match(MAGIC, data, re.DOTALL) is not None


def count_photos(data: bytes) -> int:
    return len(_open(data).infolist()) - 1


def photo_in(data: bytes, number: int) -> bytes:
    """The photo of page `number`, counted from 1."""
    archive = _open(data)
    entry = archive.infolist()[number]
    try:
        if entry.compress_type == zipfile.ZIP_STORED:
            return archive.read(entry)
    except (zipfile.BadZipFile, EOFError, RuntimeError, ValueError):
        pass
    raise ReadError(f"The photo of page {number} is damaged in the zip.")


def _open(data: bytes) -> zipfile.ZipFile:
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a statement's photos")
    limits.at_most(data.count(b"PK\x01\x02") - 1, 2 * limits.SCANNED_PAGES, "photos")
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise ReadError("The zip is damaged or cut short.") from None
