"""JSON files: an application document, or a bank feed's list of transactions."""

from transactions.formats.application import from_document
from transactions.formats.feeds import from_feed
from transactions.formats.json_fields import Fields, parse
from transactions.formats.reading import Options, Reading


def read(data: bytes, options: Options) -> Reading:
    document, text = parse(data)
    if isinstance(document, dict):
        top = Fields(document, "The document")
        if "BankAccounts" in top or "ApplicationId" in top:
            return from_document(document, text, options)
    return from_feed(document, text, options)
