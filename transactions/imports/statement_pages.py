"""Storing where a PDF's or a picture's lines are, and drawing its pages. No page image is ever stored."""

import hashlib
import io
import re

import msgspec

from transactions.formats.reading import Reading
from transactions.formats.source_document import ForgerySign, SourceDocument
from transactions.imports.models import StatementPages
from transactions.ledger.models import Statement


def save_pages(statement: Statement, reading: Reading) -> None:
    if source := reading.source:
        # A bank's software gets new versions, which say nothing of who made a file.
        made_by = f"{re.sub(r'[^a-z]', '', source.producer.lower())} {source.fingerprint}"
        maker = hashlib.sha256(made_by.encode()).hexdigest() if source.fingerprint else ""
        details = {"source": msgspec.to_builtins(source, str_keys=True), "maker": maker, "layout": source.fingerprint}
        StatementPages.objects.update_or_create(statement=statement, defaults=details)


def pages_of(statement: Statement) -> SourceDocument | None:
    """None for a table or a feed, and for a PDF that release 0.1.0 imported."""
    stored = StatementPages.objects.filter(statement=statement).first()
    return stored.document if stored else None


def signs_by_text(document: SourceDocument) -> list[tuple[ForgerySign, list[int]]]:
    """One sign for each thing that was found, with the pages that it was found on."""
    first = {sign.text: sign for sign in reversed(document.forgery_signs)}
    return [
        (sign, sorted({one.place.page for one in document.forgery_signs if one.place and one.text == sign.text}))
        for sign in reversed(first.values())
    ]


def page_as_jpeg(statement: Statement, page: int) -> bytes:
    from transactions.formats.page_images import render_page  # The web process starts without PDFium.

    with statement.readable_file.open("rb") as file:
        render_page(file.read(), page).save(image := io.BytesIO(), "JPEG", quality=85)
    return image.getvalue()
