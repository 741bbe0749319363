"""Telling whether a customer's rows have changed, without loading them.

The database itself notices each change, so no writer has to. PostgreSQL marks every version of a row. On SQLite, a
trigger draws a new random number for each customer who has been asked about, so that none recurs after a rollback.
"""

from collections.abc import Hashable

from django.db import connection

from core.db.sql import execute
from transactions.ledger.models import Coverage

_ON_POSTGRESQL = """
    SELECT count(*), sum(hashint8(xmin::text::bigint) # hashtid(ctid)) FROM ledger_transaction WHERE customer_id = %s
"""
# Inserts are counted, since a trigger on them would slow every import.
_ON_SQLITE = """
    SELECT version, (SELECT count(*) FROM ledger_transaction WHERE customer_id = versions.customer_id)
    FROM ledger_row_versions AS versions WHERE customer_id = %s
"""


def rows_version(customer: int) -> Hashable:
    """A value that changes when any of the customer's rows is added, changed or deleted, or is shown or hidden."""
    query = _ON_SQLITE if connection.vendor == "sqlite" else _ON_POSTGRESQL
    while not (found := execute(query, customer)):
        execute("INSERT OR IGNORE INTO ledger_row_versions VALUES (%s, random())", customer)
    ready = Coverage.objects.ready().filter(account__customer=customer).values_list("statement", flat=True)
    return customer, found[0], frozenset(ready)
