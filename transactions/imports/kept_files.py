"""Keeping a customer's file that is not imported, with the reason."""

import hashlib
import io
from functools import partial
from typing import IO

from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from core.audit.trail import record
from transactions.formats import limits
from transactions.formats.packs import is_document
from transactions.formats.reading import PasswordNeeded
from transactions.imports import match_customers
from transactions.imports.models import KeptFile, Pack
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Customer, Statement

REMOVAL_WARNING = "The file is deleted for good, except from earlier backups. The audit trail records who removed it."


@transaction.atomic
def keep_file(
    file: IO[bytes], filename: str, error: Exception, *, customer: Customer, pack: Pack | None, by: User | None
) -> KeptFile:
    """The same file under the same name is kept once for a pack, or for a customer if it came alone."""
    match_customers.lock_destination(customer, None)
    content, filename = File(file), filename[-255:]
    sha256 = checksum(content)
    if earlier := KeptFile.objects.filter(customer=customer, pack=pack, sha256=sha256, filename=filename).first():
        return earlier
    kind = KeptFile.Kind.DOCUMENT if is_document(filename, error) else KeptFile.Kind.UNREADABLE
    kept = KeptFile(
        customer=customer,
        pack=pack,
        filename=filename,
        sha256=sha256,
        size=content.size,
        kind=KeptFile.Kind.LOCKED if isinstance(error, PasswordNeeded) else kind,
        reason=str(error),
    )
    kept.file.save("kept", content)
    record("file.keep", kept, by=by, sha256=sha256, kind=kept.kind)
    findings_changed.send(KeptFile, customers=[customer.pk])
    return kept


def keep_lone_file(
    file: IO[bytes], filename: str, error: Exception, *, customer: Customer | None, by: User | None
) -> None:
    """Keep a refused file that came in no pack, if its customer is stored and does not have it as a statement already.

    Of a large file, only the name and the reason are kept.
    """
    content = File(file)
    if customer and customer.pk and not customer.statements.filter(sha256=checksum(content)).exists():
        kept = file if content.size <= limits.DOCUMENT_BYTES else io.BytesIO()
        keep_file(kept, filename, error, customer=customer, pack=None, by=by)


def checksum(content: "File[bytes]") -> str:
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    return digest.hexdigest()


@transaction.atomic
def forget_locked_copies(statement: Statement) -> None:
    """Delete the kept files that were waiting for the password which has now opened `statement`."""
    locked = KeptFile.objects.filter(customer=statement.customer, sha256=statement.sha256, kind=KeptFile.Kind.LOCKED)
    statement.packs.add(*Pack.objects.filter(kept_files__in=locked))
    forget(locked)


def forget_refused_copies(statement: Statement) -> None:
    """Delete what was kept when this file was sent alone and refused, as with the wrong order of dates."""
    copies = KeptFile.objects.filter(customer=statement.customer, sha256=statement.sha256)
    forget(copies.filter(pack=None, kind=KeptFile.Kind.UNREADABLE))


@transaction.atomic
def remove_kept_file(kept: KeptFile, *, by: User) -> None:
    """Delete a file that was sent by mistake. Any hold that it caused goes with it."""
    match_customers.lock_destination(kept.customer, None)
    if stored := KeptFile.objects.filter(pk=kept.pk):
        record("file.remove", kept, by=by, customer=kept.customer_id, kind=kept.kind)
        forget(stored)
        findings_changed.send(KeptFile, customers=[kept.customer_id])


@transaction.atomic
def forget(files: QuerySet[KeptFile]) -> None:
    for kept in files:
        transaction.on_commit(partial(kept.file.storage.delete, str(kept.file.name)))
        kept.delete()
