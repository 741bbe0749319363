"""Taking the password off a PDF, so that it can be read later without the password having been stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO, NamedTuple

from transactions.formats import limits
from transactions.formats.encoding import HEAD_BYTES
from transactions.formats.readers import recognise
from transactions.formats.reading import Reading
from transactions.formats.source_document import ForgerySign


class UnlockedPdf(NamedTuple):
    """A copy with no password. `signs` are the original's signs of forgery that copying it has wiped out."""

    data: bytes
    signs: list[ForgerySign]


def unlock(file: IO[bytes], passwords: Sequence[str]) -> UnlockedPdf | None:
    """None unless the file is a PDF that needs a password. Raises `PasswordNeeded` if none of them opens it."""
    file.seek(0)
    if recognise(head := file.read(HEAD_BYTES)) != "pdf.statement":
        return None
    if b"/Encrypt" not in (data := head + file.read(limits.DOCUMENT_BYTES)):
        return None
    # Few files get this far, and PDFium is slow to import.
    from transactions.formats.pdf import document, forgery

    if (copy := document.unlocked_copy(data, passwords)) == data:
        return None
    return UnlockedPdf(copy, forgery.whole_file_signs(data, document.read_content(data, passwords)))


def take_signs_of_original(reading: Reading, signs: list[ForgerySign]) -> None:
    """In the reading of an unlocked copy, replace the signs that concern the whole file with the original's."""
    from transactions.formats.pdf.forgery import describe

    if source := reading.source:
        signs = signs + [sign for sign in source.forgery_signs if sign.place]
        reading.warnings = [warning for warning in reading.warnings if warning != describe(source.forgery_signs)]
        reading.warnings += [describe(signs)] if signs else []
        reading.source, reading.edited = replace(source, forgery_signs=signs), bool(signs)
