"""Unpacking gzipped files, within the limits that stop a decompression bomb."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from transactions.formats import limits
from transactions.formats.reading import ReadError

GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def gzip_errors() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ReadError("The gzip file is damaged or cut short.") from None


def unpacked(file: IO[bytes]) -> IO[bytes]:
    """A stream of the file from its start, decompressed if it is gzipped."""
    file.seek(0)
    is_packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    file.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_packed else file


def unpacked_blocks(file: IO[bytes], *, ceiling: int) -> Iterator[bytes]:
    """The file's decompressed bytes. Raises as soon as they are too many for the compressed bytes read so far."""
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
