"""Checking the audit trail, and stored files, datasets and decisions against their checksums."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from casemanager.privacy.models import Erasure
from core.audit.chain import ChainHead, current_head, find_trail_faults
from core.audit.models import Entry
from core.audit.trail import subject_key
from lending.cases.models import Decision, Document
from transactions.imports.models import KeptFile
from transactions.learning.datasets import is_intact
from transactions.learning.models import Dataset, ModelVersion
from transactions.ledger.models import Statement

MAX_FAULTS = 100
Checksummed = Statement | Document | KeptFile | ModelVersion | Dataset | Decision


class TrailCheck(NamedTuple):
    entries: int
    head: ChainHead
    kept: ChainHead | None
    faults: list[str]


def check_trail(kept_head: str | None = None) -> TrailCheck:
    """Verify the audit trail, reporting at most `MAX_FAULTS`. An empty `kept_head` is an error, but None is not."""
    kept = None if kept_head is None else ChainHead.parse(kept_head)
    return TrailCheck(
        Entry.objects.count(), current_head(), kept, list(islice(find_trail_faults(kept=kept), MAX_FAULTS))
    )


def checksummed() -> dict[str, QuerySet[Checksummed]]:
    """The objects that have checksums, except those that are being deleted."""
    leaving = Erasure.objects.unfinished().values("customer_id")
    return {
        "uploads": Statement.objects.exclude(status=Statement.Status.REMOVING),
        "documents": Document.objects.exclude(case__customer__in=leaving),
        "kept files": KeptFile.objects.exclude(customer__in=leaving),
        "models": ModelVersion.objects.all(),
        "datasets": Dataset.objects.all(),
        "decisions": Decision.objects.exclude(case__customer__in=leaving),
    }


def find_checksum_faults() -> Iterator[str]:
    recorded = _recorded_checksums()
    for things in checksummed().values():
        for pk in list(things.order_by("pk").values_list("pk", flat=True)):
            # An erasure or an undo can change a thing while it is being read, so a fault must be seen twice.
            if _fault(things, pk, recorded) and (fault := _fault(things, pk, recorded := _recorded_checksums())):
                yield f"{things.model._meta.verbose_name} {pk} {fault}.".capitalize()


def checksum_of(name: str) -> str:
    digest = hashlib.sha256()
    with default_storage.open(name) as file:
        for chunk in file.chunks(2**20):
            digest.update(chunk)
    return digest.hexdigest()


def _fault(things: QuerySet[Checksummed], pk: int, recorded: dict[str, str]) -> str | None:
    thing = things.filter(pk=pk).first()
    if thing is None:
        return None
    checksum = thing.checksum if isinstance(thing, Decision) else thing.sha256
    if recorded.get(subject_key(thing), checksum) != checksum:
        return "has another checksum than the audit trail recorded"
    if isinstance(thing, Decision):
        if thing.is_intact():
            return _decision_fault(thing)
        matches = False
    elif isinstance(thing, Dataset):
        matches = is_intact(thing)
    else:
        try:
            matches = checksum_of(str(thing.file.name)) == checksum
        except FileNotFoundError:
            return "has lost its file"
    return None if matches else "does not match its checksum"


def _decision_fault(decision: Decision) -> str | None:
    relied_on = {*decision.statements, *decision.reliances.values_list("statement", flat=True)}
    if lost := relied_on.difference(Statement.objects.ready().filter(pk__in=relied_on).values_list("pk", flat=True)):
        return f"rests on statement {min(lost)}, which has been removed"
    if decision.needs_second and decision.is_in_force:
        opinions = Entry.objects.filter(action="case.second", subject=subject_key(decision.case))
        if (
            not opinions.filter(details__decision=decision.pk, details__agrees=True)
            .exclude(user=decision.by_id)
            .exists()
        ):
            return "is in force, but the audit trail has no second person's agreement to it"
    return None


def _recorded_checksums() -> dict[str, str]:
    """Each object's latest checksum in the audit trail. Unlike the one on its own row, this cannot be forged."""
    entries = Entry.objects.filter(details__has_any_keys=["sha256", "checksum"]).order_by("pk")
    recorded = {}
    for subject, details in entries.values_list("subject", "details").iterator():
        # A decision or a document is recorded under its case.
        inner = next((f"{kind}:{details[kind]}" for kind in ("decision", "document") if kind in details), None)
        recorded[inner or subject] = details.get("sha256") or details["checksum"]
    return recorded
