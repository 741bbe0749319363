"""Estimating how long a file will take to read, without reading it, so that slow work never delays quick work."""

import io
import re
import zipfile
from contextlib import suppress
from typing import IO, NamedTuple

from transactions.formats import limits
from transactions.formats.compression import unpacked_blocks
from transactions.formats.readers import PICTURE_READER, TABLE_READER, recognise

# Only this much of a file is looked at. Anything longer is slow work, whatever it holds.
SURVEYED_BYTES = 4 * limits.MB
SECONDS_PER_MB = {TABLE_READER: 0.1, "tabular.workbook": 0.2}
OTHER_SECONDS_PER_MB = 1.0
SECONDS_PER_PDF_STREAM = 0.01
SECONDS_PER_SCANNED_PAGE = 3.0
# A PDF cannot compress the dictionary of a picture, so a page-sized one shows in its bytes.
_PAGE_SIZED_PICTURE = re.compile(rb"/Height\s{1,9}(?:[7-9]\d\d|\d{4,9})\b")


class Effort(NamedTuple):
    """`is_bounded` says that the file's size limits the work. A small PDF can draw without end."""

    seconds: float
    is_bounded: bool


def reading_effort(file: IO[bytes]) -> Effort:
    data = bytearray()
    for block in unpacked_blocks(file, ceiling=limits.EXTRACT_BYTES):
        data += block
        if len(data) > SURVEYED_BYTES:
            return Effort(float("inf"), is_bounded=False)
    reader = recognise(bytes(data))
    if reader == PICTURE_READER:
        return Effort(SECONDS_PER_SCANNED_PAGE, is_bounded=False)
    if reader.startswith("pdf"):
        scans = len(_PAGE_SIZED_PICTURE.findall(data))
        return Effort(data.count(b"endstream") * SECONDS_PER_PDF_STREAM + scans * SECONDS_PER_SCANNED_PAGE, False)
    return Effort(_unzipped_size(data) / limits.MB * SECONDS_PER_MB.get(reader, OTHER_SECONDS_PER_MB), True)


def _unzipped_size(data: bytearray) -> int:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())
    return len(data)
