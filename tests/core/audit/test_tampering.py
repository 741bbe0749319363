import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F

from core.audit import chain, signatures
from core.audit.chain import ChainHead, find_trail_faults, seal_new_entries
from core.audit.models import Entry, Key
from core.audit.trail import record
from core.errors import InputError


@pytest.fixture(autouse=True)
def own_receipts(settings, tmp_path):
    settings.DATA_DIR = tmp_path


@pytest.fixture
def write(db, django_capture_on_commit_callbacks):
    def write_entries(count, action="thing.do", **details):
        with django_capture_on_commit_callbacks(execute=True):
            return [record(action, by=None, number=number, **details).pk for number in range(count)]

    return write_entries


def faults(**options):
    return list(find_trail_faults(**options))


def test_a_trail_that_was_left_alone_verifies_before_and_after_sealing(write, monkeypatch):
    monkeypatch.setattr(chain, "SEAL_BATCH_SIZE", 2)
    write(5, numbers=[1e23, -0.0, 1.0, 1e-7, 2**62], nested={"é": None, "a": (1, 2)})
    assert faults() == []
    head = seal_new_entries()
    write(1)
    assert (head.position, seal_new_entries().position) == (5, 6)
    assert faults(kept=ChainHead.parse(f" {head}\n".upper())) == []


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize(
    "edit", [{"action": "other"}, {"subject": "user:1"}, {"details": {}}, {"at": F("at") - timedelta(seconds=1)}]
)
def test_an_edit_is_found_and_sealing_does_not_hide_it(write, sealed, edit):
    last = write(3)[-1]
    if sealed:
        seal_new_entries()
    Entry.objects.filter(pk=last).update(**edit)
    seal_new_entries()
    assert faults() == [f"Audit entry {last} was edited, or was not written by this install."]


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_deletion_is_found_even_of_the_last_entry(write, sealed, place):
    gone = write(3)[place]
    if sealed:
        seal_new_entries()
    Entry.objects.filter(pk=gone).delete()
    seal_new_entries()
    assert f"Audit entry {gone} is missing." in faults()


def test_a_copied_entry_is_found(write):
    copy = Entry.objects.get(pk=write(1)[0])
    copy.pk = None
    copy.save()
    assert faults() == [f"Audit entry {copy.pk} was edited, or was not written by this install."]


def test_the_chain_finds_a_deletion_on_a_host_with_no_receipts(db):
    entries = [record("thing.do", by=None) for _ in range(3)]
    seal_new_entries()
    entries[1].delete()
    assert faults() == ["The audit chain jumps from position 1 to 3."]


def test_a_kept_head_finds_a_rewrite_by_someone_who_has_the_key(write):
    first, _ = write(2)
    kept = seal_new_entries()
    entry = Entry.objects.get(pk=first)
    entry.action = "other"
    entry.signature = signatures.signature(entry, signatures.signing_key())
    entry.save()
    assert faults() == [f"Audit entry {first} breaks the chain at position 1."]
    Entry.objects.update(position=None)
    seal_new_entries()
    assert faults() == []
    assert faults(kept=kept) == ["The audit chain does not pass through the head that was kept, at position 2."]


def test_entries_that_a_recorded_restore_left_behind_are_not_missing(write):
    Entry.objects.filter(pk=write(2)[-1]).delete()
    write(1, action="backup.restore")
    assert faults() == []


def test_work_goes_on_without_the_key_and_verifying_says_that_it_is_lost(write):
    write(1)
    key = Key.objects.get()
    key.file.storage.delete(key.file.name)
    signatures._read.cache_clear()
    write(1)
    assert faults() == ["The audit trail's key is missing from the file store, so no signature can be checked."]


def test_a_mistyped_head_is_refused():
    with pytest.raises(InputError, match="64 hexadecimal"):
        ChainHead.parse("12:abc")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
def test_late_commits_and_rollbacks_leave_a_whole_chain(transactional_db):
    def overtake():
        record("third", by=None)
        seal_new_entries()
        connection.close()

    record("first", by=None)
    with transaction.atomic():
        record("rolled back", by=None)
        transaction.set_rollback(True)
    with transaction.atomic():
        record("second", by=None)
        other = threading.Thread(target=overtake)
        other.start()
        other.join()
    seal_new_entries()
    assert list(Entry.objects.order_by("position").values_list("action", flat=True)) == ["first", "third", "second"]
    assert faults() == []
