"""Writes a consistent backup while the site keeps running."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from casemanager.operations import database
from casemanager.operations.backups import FORMAT, MANIFEST
from casemanager.operations.backups.tables import tables_at, write_table
from casemanager.operations.storage import sync
from casemanager.privacy.orphan_files import stored_files
from core.errors import InputError


def back_up(path: Path) -> set[str]:
    """Write a backup to `path` atomically, without migrating the database first.

    Return the files that the database refers to but the file store has lost.
    """
    path = path.resolve()
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_backup(path))):
        raise InputError("It exists and is not a backup, so it is left alone. For standard output, write -.")
    # Only its owner can read the draft. It is not hidden, so that one left by a power cut is seen.
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".unfinished")
    try:
        with os.fdopen(descriptor, "wb") as draft:
            lost = _write_with_retries(draft)
        sync(Path(name))
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync(path.parent)
    return lost


def back_up_to_stream(stream: IO[bytes]) -> set[str]:
    with tempfile.TemporaryFile() as draft:  # Writing may have to start again, which a pipe cannot.
        lost = _write_with_retries(draft)
        draft.seek(0)
        shutil.copyfileobj(draft, stream, 2**20)
    stream.flush()
    return lost


def _is_backup(path: Path) -> bool:
    with suppress(BadZipFile), ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def _write_with_retries(file: IO[bytes]) -> set[str]:
    """Write the backup and return the lost files.

    A file may be deleted after the snapshot begins, so it counts as lost only if two attempts both miss it.
    """
    database.refuse_empty()
    lost: set[str] = set()
    while not (missing := _write(file, lost=lost)) <= lost:
        lost = missing
        file.seek(0)
        file.truncate()
    return missing


def _write(file: IO[bytes], *, lost: set[str]) -> set[str]:
    """Make one attempt and return the missing files. The manifest is written only if all are known to be `lost`."""
    with database.snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        loader = MigrationLoader(connection)
        migrations = sorted(loader.applied_migrations)
        database.refuse_unknown_migrations(migrations, loader, holder="The database")
        tables = tables_at(migrations, loader)
        missing = {name for name in sorted(stored_files(tables)) if not _copy(name, archive)}
        if missing <= lost:
            manifest = {
                "format": FORMAT,
                "release": version("casemanager"),
                "taken_at": timezone.now().isoformat(),
                "migrations": migrations,
                "rows": {table._meta.label_lower: write_table(archive, table) for table in tables},
                "last_ids": {table._meta.label_lower: database.last_id(table) for table in tables},
            }
            archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        return missing


def _copy(name: str, archive: ZipFile) -> bool:
    try:
        with default_storage.open(name) as source, archive.open(f"files/{name}", "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, 2**20)
    except FileNotFoundError:
        return False
    return True
