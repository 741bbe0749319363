"""Locks that are held until the end of the current transaction."""

import zlib

from django.db import connection


def advisory_lock(name: str, *, shared: bool = False) -> None:
    """Wait for any other transaction that holds the lock `name`. SQLite needs none, since it has one writer.

    Those who hold it as `shared` do not wait for each other.
    """
    if connection.vendor == "postgresql":
        query = "SELECT pg_advisory_xact_lock_shared(%s)" if shared else "SELECT pg_advisory_xact_lock(%s)"
        with connection.cursor() as cursor:
            cursor.execute(query, [zlib.crc32(name.encode())])
