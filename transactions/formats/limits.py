"""How much a file may hold. Each limit is far above real use, and is checked before the work that it bounds."""

from transactions.formats.reading import ReadError

MB = 2**20

FILE_BYTES = 512 * MB
FILE_LINES = 5_000_000
EXTRACT_BYTES = 8192 * MB
EXTRACT_LINES = 50_000_000
LINE_BYTES = MB
COLUMNS = 500
SKIPPED_LINES = 500_000

# Real statements compress about tenfold, and decompression bombs a thousandfold.
UNPACKED_BYTES = 200 * MB
UNPACKED_RATIO = 100

DOCUMENT_BYTES = 64 * MB
JSON_OBJECTS = 1_500_000
DOCUMENT_FIELDS = 5_000_000
NESTING = 64
SHEET_CELLS = 10_000_000
PDF_PAGES = 500
SCANNED_PAGES = 100
SCANNED_PHRASES = 1500
PICTURE_PIXELS = 65_000_000

PACK_BYTES = 200 * MB
PACK_FILES = 300
PACK_NESTING = 3
LOCKED_ZIP_BYTES = 10 * MB
MAIL_LINES = 1_000_000


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ReadError(f"The file is past the limit of {limit:,} {what}.")


def at_most_bytes(count: int, limit: int, what: str = "") -> None:
    if count > limit:
        raise ReadError(f"The file is past the limit of {limit // MB:,} MB {what}".rstrip() + ".")


def unpacked_limit(packed: int, ceiling: int) -> int:
    return min(max(UNPACKED_BYTES, packed * UNPACKED_RATIO), ceiling)


def check_document(data: bytes, *, marks: bytes) -> None:
    """For formats read a record at a time. `marks` are the characters that start or end their fields."""
    at_most_bytes(len(data), DOCUMENT_BYTES, "for this format")
    at_most(max(map(data.count, marks)), DOCUMENT_FIELDS, "fields")
