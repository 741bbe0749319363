"""JSON files: an application document, a bank feed's list of transactions, or any other list of dated amounts."""

from transactions.formats.application import from_document
from transactions.formats.feeds import UnknownFeedError, from_feed
from transactions.formats.json_fields import Fields, parse
from transactions.formats.json_tables import from_json_table
from transactions.formats.plaid import from_plaid, is_plaid
from transactions.formats.reading import Options, Reading
from transactions.formats.yodlee import from_yodlee, is_yodlee


def read(data: bytes, options: Options) -> Reading:
    document, text = parse(data)
    if isinstance(document, dict):
        top = Fields(document, "The document")
        if "BankAccounts" in top or "ApplicationId" in top:
            return from_document(document, text, options)
    if "baseType" in text and is_yodlee(document):
        return from_yodlee(document, options)
    if "transaction_id" in text and is_plaid(document):
        return from_plaid(document, options)
    try:
        return from_feed(document, text, options)
    except UnknownFeedError:
        return from_json_table(document, options)
