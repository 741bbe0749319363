"""Locks that are held until the end of the current transaction."""

import zlib

from django.db import connection


def advisory_lock(name: str) -> None:
    """Wait for any other transaction that holds the lock `name`. SQLite needs none, since it has one writer."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])
