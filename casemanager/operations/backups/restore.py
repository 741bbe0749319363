"""Replacing an install with a backup, all or nothing."""

import json
import zlib
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from allauth.mfa.models import Authenticator
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from casemanager.operations import database
from casemanager.operations.backups import FORMAT, MANIFEST
from casemanager.operations.backups.tables import read_table, tables_at
from casemanager.privacy.orphan_files import stored_files
from casemanager.users import access_records
from core.access.encryption import decrypt
from core.access.revocations import revoked_digests
from core.db import bulk
from core.errors import InputError
from transactions.enrichment.models import ServiceKey


def check_backup(file: Path | IO[bytes]) -> dict[str, Any]:
    """Return the backup's manifest. Raise `InputError` if it is damaged or from a later release."""
    try:
        with ZipFile(file) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(f"It was written by release {manifest['release']}. Upgrade casemanager first.")
            if damaged := archive.testzip():
                raise InputError(f"The backup is damaged, at {damaged}.")
        manifest["migrations"] = [tuple(migration) for migration in manifest["migrations"]]
    except (BadZipFile, KeyError, ValueError, TypeError, EOFError, zlib.error):
        raise InputError("This is not a whole casemanager backup.") from None
    database.refuse_unknown_migrations(manifest["migrations"], MigrationLoader(None), holder="The backup")
    return manifest


def restore(file: IO[bytes], manifest: dict[str, Any]) -> None:
    """Replace the database and files. The schema is left at the backup's release, for `prepare_database` to migrate."""
    with database.install_lock(), ZipFile(file) as archive:
        loader = MigrationLoader(connection)
        if ("audit", "0001_initial") in loader.applied_migrations:
            access_records.write_every_record()
        old_files = stored_files(tables_at(loader.applied_migrations, loader))
        files = {name.removeprefix("files/") for name in archive.namelist() if name.startswith("files/")}
        try:
            with database.rebuilding():
                _load(archive, manifest)
                for name in files:
                    _restore_file(archive, name)
        except (DataError, IntegrityError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"The database refused a row, so nothing was changed: {cause}") from None
        for name in old_files - files:
            default_storage.delete(name)


def unreadable_secrets() -> list[str]:
    """The kinds of stored secret that cannot be decrypted with this install's secret keys."""
    stored = {
        "authenticators": [one.data["secret"] for one in Authenticator.objects.filter(type=Authenticator.Type.TOTP)],
        "web-service keys": list(ServiceKey.objects.values_list("key", flat=True)),
    }
    return [kind for kind, secrets in stored.items() if None in map(decrypt, secrets)]


def _load(archive: ZipFile, manifest: dict[str, Any]) -> None:
    executor = MigrationExecutor(connection)
    # In the graph's own order, since a target that is already applied would be migrated back to.
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    wanted = [step for step in plan if (step[0].app_label, step[0].name) in manifest["migrations"]]
    executor.migrate(None, plan=wanted)
    tables = {table._meta.label_lower: table for table in tables_at(manifest["migrations"], executor.loader)}
    with database.foreign_keys_checked_afterwards():
        for label, rows in manifest["rows"].items():
            table = tables[label]
            table._base_manager.all()._raw_delete(connection.alias)  # A migration may have filled it.
            read_table(archive, table)
            if table._base_manager.count() != rows:
                raise InputError(f"The backup lacks rows of {label}, so nothing was changed.")
            if last := manifest["last_ids"][label]:
                database.set_last_id(table, last)
    # Revoke the leases of running jobs, so that a live worker cannot continue one on the restored data.
    tables["jobs.job"]._base_manager.filter(status="running").update(status="queued", lease=None)
    for digests in bulk.chunks(revoked_digests()):
        tables["knox.authtoken"]._base_manager.filter(digest__in=digests).delete()
        if links := tables.get("intake.applicantlink"):
            links._base_manager.filter(token_hash__in=digests, revoked_at=None).update(revoked_at=timezone.now())
    # These users stay out until the schema is migrated, and `apply_newer_records` gives them today's access.
    changed = set(access_records.users_changed_since(datetime.fromisoformat(manifest["taken_at"])))
    users = tables["auth.user"]._base_manager
    for pk, joined in users.values_list("pk", "date_joined"):
        if (pk, joined.timestamp()) in changed:
            users.filter(pk=pk).update(is_active=False)


def _restore_file(archive: ZipFile, name: str) -> None:
    member = archive.getinfo(f"files/{name}")
    if default_storage.exists(name):
        if _checksum(name) == member.CRC:
            return
        default_storage.delete(name)
    with archive.open(member) as content:
        default_storage.save(name, File(content))


def _checksum(name: str) -> int:
    checksum = 0
    with default_storage.open(name) as file:
        for chunk in file.chunks():
            checksum = zlib.crc32(chunk, checksum)
    return checksum
