"""The audit trail's hash chain: sealing new entries into it, and verifying signatures, links and receipts."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from django.db import transaction
from django.db.models import F

from core.audit.models import Entry, Key
from core.audit.receipts import receipted_ids
from core.audit.signatures import signature, signing_key
from core.errors import InputError

SEAL_BATCH_SIZE = 200
RESTORE = "backup.restore"


class ChainHead(NamedTuple):
    """The position and hash of the chain's last entry. A copy kept elsewhere proves the entries up to it."""

    position: int = 0
    seal: str = ""

    def __str__(self) -> str:
        return f"{self.position}:{self.seal}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := re.fullmatch(r"([1-9][0-9]{0,17}):([0-9a-f]{64})", "".join(text.lower().split()))):
            raise InputError("A head is a position, a colon and 64 hexadecimal digits.")
        return cls(int(parts[1]), parts[2])

    def followed_by(self, entry: Entry) -> "ChainHead":
        return ChainHead(self.position + 1, hashlib.sha256((self.seal + entry.content).encode()).hexdigest())


def current_head() -> ChainHead:
    last = Entry.objects.sealed().order_by("position").values_list("position", "seal").last()
    return ChainHead(last[0] or 0, last[1]) if last else ChainHead()


def seal_new_entries() -> ChainHead:
    """Append unsealed entries to the chain and return its head.

    Entries are chained in the order that their commits become visible, which on PostgreSQL may not be id order.
    """
    while True:
        with transaction.atomic():
            list(Key.objects.select_for_update())  # One sealer at a time.
            head, entries = current_head(), list(Entry.objects.filter(position=None).order_by("pk")[:SEAL_BATCH_SIZE])
            for entry in entries:
                entry.position, entry.seal = head = head.followed_by(entry)
            Entry.objects.bulk_update(entries, ["position", "seal"])
        if len(entries) < SEAL_BATCH_SIZE:
            return head


def find_trail_faults(*, kept: ChainHead | None = None) -> Iterator[str]:
    """Yield a message for each sign of tampering. `kept` is an earlier head that the chain must still contain."""
    # A restore rewinds the trail and records that in a signed entry, so receipts from before it are ignored.
    restored_at = Entry.objects.filter(action=RESTORE).order_by("pk").values_list("at", flat=True).last()
    expected = receipted_ids(since=restored_at)
    key, head, kept_found = None, ChainHead(), False
    if Entry.objects.exists() and not (key := signing_key()):
        yield "The audit trail's key is missing from the file store, so no signature can be checked."
    for entry in Entry.objects.order_by(F("position").asc(nulls_last=True), "pk").iterator():
        expected.discard(entry.pk)
        is_signed = not key or entry.signature == signature(entry, key)
        if not is_signed:
            yield f"Audit entry {entry.pk} was edited, or was not written by this install."
        if entry.position is None:
            continue
        stated = ChainHead(entry.position, entry.seal)
        if stated.position != head.position + 1:
            yield f"The audit chain jumps from position {head.position} to {stated.position}."
        elif is_signed and stated != head.followed_by(entry):
            yield f"Audit entry {entry.pk} breaks the chain at position {stated.position}."
        head, kept_found = stated, kept_found or stated == kept
    for pk in sorted(expected):
        yield f"Audit entry {pk} is missing."
    if kept and not kept_found:
        yield f"The audit chain does not pass through the head that was kept, at position {kept.position}."
