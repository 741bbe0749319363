"""What is refused before anything is touched. Whole restores are in tests/faults."""

import json
import os
from zipfile import ZipFile

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from casemanager.install import prepare_database
from casemanager.operations.backups.create import back_up
from casemanager.operations.backups.restore import check_backup
from core.errors import InputError


def backup(path, **manifest):
    with ZipFile(path / "backup.zip", "w") as archive:
        archive.writestr("files/a", "an upload")
        archive.writestr("manifest.json", json.dumps({"format": 1, "release": "9", "migrations": []} | manifest))
    return path / "backup.zip"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], "not a whole"),
        (lambda data: b"", "not a whole"),
        (lambda data: data.replace(b"an upload", b"an uplOad"), "damaged, at files/a"),
    ],
)
def test_a_damaged_backup_is_refused(tmp_path, damage, message):
    check_backup(path := backup(tmp_path))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        check_backup(path)


@pytest.mark.parametrize("later", [{"format": 2}, {"migrations": [["ledger", "9999_later"]]}], ids=str)
def test_a_later_releases_backup_is_refused(tmp_path, later):
    with pytest.raises(InputError, match="Upgrade casemanager first"):
        check_backup(backup(tmp_path, **later))


def test_a_later_releases_database_is_refused(db):
    MigrationRecorder(connection).record_applied("ledger", "9999_later")
    with pytest.raises(InputError, match="later release"):
        prepare_database()


def test_a_backup_replaces_only_an_earlier_backup(tmp_path):
    (statement := tmp_path / "march.csv").write_text("date,amount")
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (statement, pipe):
        with pytest.raises(InputError, match="left alone"):
            back_up(path)
    assert (statement.read_text(), pipe.is_fifo()) == ("date,amount", True)


def test_another_programs_database_is_never_touched(db, monkeypatch):
    monkeypatch.setattr(connection.introspection, "table_names", lambda: ["auth_user", "payroll"])
    with pytest.raises(InputError, match="it has the table payroll"):
        prepare_database()
