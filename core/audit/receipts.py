"""Receipts: a file outside the database that lists the audit entries committed on this host.

A hash chain cannot reveal that its last entries were removed, or that an entry was deleted before it was sealed. Nor
can gaps in the ids, since PostgreSQL uses up an id on an entry that is rolled back.
"""

from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils.text import slugify

from core.audit.models import Entry


def write_receipt(entry: Entry) -> None:
    # The line break comes first, so that a write that was cut short cannot run into the next.
    with _path().open("a") as receipts:
        receipts.write(f"\n{entry.pk} {entry.at.timestamp():.6f}")


def receipted_ids(*, since: datetime | None) -> set[int]:
    if not _path().exists():
        return set()
    with _path().open(errors="replace") as receipts:
        # A power cut can leave zeros at the end of a file.
        lines = (line.replace("\0", "").split() for line in receipts)
        start = since.timestamp() if since else 0
        return {int(line[0]) for line in lines if len(line) == 2 and float(line[1]) >= start}


def database_label() -> str:
    """A name for the current database, since one data folder may be used with several."""
    return f"{connection.vendor}-{slugify(Path(connection.settings_dict['NAME']).stem)}"


def _path() -> Path:
    return Path(settings.DATA_DIR) / f"audit-receipts-{database_label()}"
