"""Failures of the database or the file store, which may pass by themselves."""

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError

STORAGE_ERRORS = (OperationalError, InterfaceError, OSError, BotoCoreError, ClientError)


def describe_storage_error(error: BaseException) -> str:
    """Its cause, without the addresses, paths and values that its own text may hold."""
    code = getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None)
    if code in ("SQLITE_FULL", "53100"):
        return "The database's disk is full."
    if code == "SQLITE_BUSY":
        return "The database was busy for too long."
    if isinstance(error, OperationalError | InterfaceError):
        return f"The database failed with error {code}." if code else "The database cannot be reached."
    if isinstance(error, ClientError):
        return f"The file store refused the request: {error.response['Error'].get('Code')}."
    if isinstance(error, BotoCoreError):
        return f"The file store failed: {type(error).__name__}."
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError | TimeoutError):
        return f"The file store failed: {error.strerror}."
    return f"A connection or a file failed: {type(error).__name__}."
