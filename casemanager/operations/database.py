"""Low-level database operations for setup, backup and restore, on SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from filelock import FileLock

from casemanager.platform_check import platform_problem
from core.db.sql import execute
from core.errors import InputError
from core.storage_errors import describe_storage_error

INSTALL_LOCK = 0x63617365  # Any number that nothing else in the database uses.
FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND connamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
"""
Migration = tuple[str, str]


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        if connection.vendor == "sqlite":
            raise InputError(f"{connection.settings_dict['NAME']}: {describe_storage_error(error)}") from None
        cause = str(error).partition("\n")[0]
        raise InputError(f"The database cannot be opened: {cause}") from None


def tables() -> list[str]:
    connect()
    return connection.introspection.table_names()


def refuse_empty() -> None:
    """Refuse an empty database, for commands that would otherwise create a new install and report on that."""
    if not tables():
        raise InputError("This install is empty. Check CASEMANAGER_DATA_DIR and DATABASE_URL.")


def refuse_unsuitable() -> None:
    """Refuse an unsupported platform, a database that is not UTF-8, or one that belongs to another program.

    The last matters because a restore drops every table.
    """
    if problem := platform_problem(uses_sqlite=connection.vendor == "sqlite"):
        raise InputError(problem)
    ours = ("django_", "casemanager_", *(f"{app.label}_" for app in apps.get_app_configs()))
    if (others := [name for name in tables() if not name.startswith(ours)]) and "audit_entry" not in tables():
        raise InputError(f"The database is another program's: it has the table {others[0]}. Check DATABASE_URL.")
    if connection.vendor == "postgresql" and execute("SHOW server_encoding") != [("UTF8",)]:
        raise InputError("The database cannot hold every letter. Create it with ENCODING 'UTF8'.")


@contextmanager
def install_lock() -> Iterator[None]:
    """Wait for any other process, on any host, that is setting up or restoring this database."""
    with FileLock(settings.DATA_DIR / "install.lock"):
        refuse_unsuitable()
        if connection.vendor == "sqlite":
            yield
            return
        execute("SELECT pg_advisory_lock(%s)", INSTALL_LOCK)
        try:
            yield
        finally:
            execute("SELECT pg_advisory_unlock(%s)", INSTALL_LOCK)


def refuse_unknown_migrations(migrations: Iterable[Migration], loader: MigrationLoader, *, holder: str) -> None:
    known = set(loader.disk_migrations).union(*(squashed.replaces for squashed in loader.replacements.values()))
    if unknown := sorted(set(migrations) - known):
        raise InputError(f"{holder} comes from a later release ({'.'.join(unknown[0])}). Upgrade casemanager first.")


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it was at one moment, without holding up writers."""
    execute("BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        execute("ROLLBACK")


@contextmanager
def rebuilding() -> Iterator[None]:
    """One transaction that starts by dropping every table. If it fails, the database is as it was."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        for table in tables():
            cascade = "CASCADE" if connection.vendor == "postgresql" else ""
            execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} {cascade}")
        yield
    execute("ANALYZE")


@contextmanager
def foreign_keys_checked_afterwards() -> Iterator[None]:
    """Inside `rebuilding`, load tables in any order. One join checks a key faster than a look-up for each row."""
    keys = execute(FOREIGN_KEYS) if connection.vendor == "postgresql" else []
    connection.check_constraints()
    for table, name, _ in keys:
        execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    for table, name, definition in keys:
        execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
    connection.check_constraints()


def last_id(model: type[Model]) -> int | None:
    """The highest id that the table has ever given out. The audit trail names rows that have since been deleted."""
    if not model._meta.auto_field:
        return None
    if connection.vendor == "sqlite":
        rows = execute("SELECT seq FROM sqlite_sequence WHERE name = %s", model._meta.db_table)
    else:
        rows = execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", *_id_column(model))
    return rows[0][0] if rows else None


def set_last_id(model: type[Model], last: int) -> None:
    if connection.vendor == "sqlite":
        execute("DELETE FROM sqlite_sequence WHERE name = %s", model._meta.db_table)
        execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", model._meta.db_table, last)
    else:
        execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", *_id_column(model), last)


def _id_column(model: type[Model]) -> tuple[str, str]:
    return connection.ops.quote_name(model._meta.db_table), str(model._meta.pk.column)
