"""Recognises database and file-store failures, which may be temporary, and describes them safely."""

from botocore.exceptions import BotoCoreError, ClientError
from django.db import DatabaseError, InterfaceError, OperationalError

STORAGE_ERRORS = (OperationalError, InterfaceError, OSError, BotoCoreError, ClientError)
DAMAGED_FILE = "The database is damaged. Move its file, and its -wal and -shm files, away. Then restore a backup."
# By SQLite's primary result codes, and PostgreSQL's SQLSTATEs.
CAUSES = {
    **dict.fromkeys(["SQLITE_FULL", "53100"], "The database's disk is full."),
    **dict.fromkeys(["SQLITE_READONLY", "25006"], "The database is read-only."),
    **dict.fromkeys(["SQLITE_CORRUPT", "SQLITE_NOTADB"], DAMAGED_FILE),
    **dict.fromkeys(["XX001", "XX002"], "The database is damaged. Restore a backup into a new one."),
    "SQLITE_BUSY": "The database was busy for too long.",
    "SQLITE_CANTOPEN": "The database's file cannot be opened. Its folder must exist, and be writable.",
    "SQLITE_IOERR": "The database's disk failed, or is full.",
    "53300": "The database has too many connections.",
}


def is_storage_error(error: BaseException) -> bool:
    """Also true for a corrupt database, which the drivers do not report as an `OperationalError`."""
    return isinstance(error, STORAGE_ERRORS) or (
        isinstance(error, DatabaseError) and database_error_code(error) in CAUSES
    )


def describe_storage_error(error: BaseException) -> str:
    """Describe the cause, leaving out the addresses, paths and values that the error's own text may contain."""
    if isinstance(error, DatabaseError | InterfaceError):
        code = database_error_code(error)
        return (
            CAUSES.get(code, f"The database failed with error {code}.") if code else "The database cannot be reached."
        )
    if isinstance(error, ClientError):
        return f"The file store refused the request: {error.response['Error'].get('Code')}."
    if isinstance(error, BotoCoreError):
        return f"The file store failed: {type(error).__name__}."
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError | TimeoutError):
        return f"The file store failed: {error.strerror}."
    return f"A connection or a file failed: {type(error).__name__}."


def database_error_code(error: BaseException) -> str:
    """SQLite's primary result code or PostgreSQL's SQLSTATE, or empty if the database gave none."""
    if name := getattr(error.__cause__, "sqlite_errorname", None):
        return "_".join(name.split("_")[:2])
    return getattr(error.__cause__, "sqlstate", None) or ""
