"""Writing a backup of one moment, while the site runs."""

import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from casemanager.operations import database
from casemanager.operations.backups import FORMAT, MANIFEST
from casemanager.operations.backups.tables import stored_files, tables_at, write_table
from ml.errors import InputError


def back_up(path: Path) -> set[str]:
    """Returns the files that the database names and the file store has lost. `path` is replaced only by a whole
    backup, which only its owner can read. The database is taken as it is, and not upgraded."""
    database.connect()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        # A file can be deleted after the snapshot that names it began. One that is missing twice over is really lost.
        lost: set[str] = set()
        while True:
            with draft.open("wb") as file:
                missing = _write(file, lost=lost)
                file.flush()
                os.fsync(file.fileno())
            if missing <= lost:
                draft.replace(path)
                return missing
            lost = missing


def _write(file: IO[bytes], *, lost: set[str]) -> set[str]:
    """Returns the files that are missing. If any is not known to be `lost`, the backup is left unfinished."""
    with database.snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        loader = MigrationLoader(connection)
        if not (migrations := sorted(loader.applied_migrations)):
            raise InputError("This install is empty. Check CASEMANAGER_DATA_DIR and DATABASE_URL.")
        database.refuse_unknown(migrations, loader, holder="The database")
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
