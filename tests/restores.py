"""A restore is stood in for by rolling the database back, which leaves the data folder as it is."""

from contextlib import contextmanager

from django.db import transaction

from casemanager.users.access_records import apply_newer_records, write_every_record


@contextmanager
def undone_by_a_restore():
    with transaction.atomic():
        yield
        write_every_record()
        transaction.set_rollback(True)
    apply_newer_records()
