"""How to connect to each database, so that it behaves as the code assumes whatever its server's defaults are."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from environ import Env

from core.errors import InputError

SQLITE_PRAGMAS = {
    "journal_mode": "WAL",  # Readers and the one writer do not wait for each other.
    "synchronous": "FULL",  # With NORMAL, a power cut can undo the last commits.
    "fullfsync": "ON",  # On macOS, a plain fsync leaves them in the drive's cache.
    "journal_size_limit": 64 * 2**20,  # The log would otherwise stay as large as the largest transaction.
    "cache_size": -65_536,
}
POSTGRES_SETTINGS = {
    "jit": "off",  # On large tables it would compile small queries, which takes longer than running them.
    "default_transaction_isolation": r"read\ committed",  # After waiting for a lock, a query sees its holder's work.
    "DateStyle": "ISO",  # Frames are read from the text of COPY.
    # A host that vanishes would otherwise keep its locks, and so its jobs, for the system's two hours.
    "tcp_keepalives_idle": 15,
    "tcp_keepalives_interval": 5,
    "tcp_keepalives_count": 3,
}
# The same from this end, for a server that vanishes while it works on a query.
POSTGRES_CLIENT = {"connect_timeout": 5, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}


def database_settings(url: str, data_folder: Path) -> dict[str, Any]:
    database: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):  # Their messages could contain the password.
        database = Env.db_url_config(url or "sqlite://")
    given = database.get("OPTIONS", {})
    if database.get("ENGINE") == "django.db.backends.sqlite3":
        if database["NAME"] == ":memory:":
            database["NAME"] = data_folder / "casemanager.sqlite3"
        os.environ["SQLITE_TMPDIR"] = str(data_folder)  # VACUUM makes a whole copy, and /tmp may be small.
        database["OPTIONS"] = {
            "init_command": "; ".join(f"PRAGMA {name}={value}" for name, value in SQLITE_PRAGMAS.items()),
            # A deferred transaction would fail at once when another writes. This waits.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        }
    elif database.get("ENGINE") == "django.db.backends.postgresql":
        options = [f"-c {name}={value}" for name, value in POSTGRES_SETTINGS.items()]
        database["OPTIONS"] = POSTGRES_CLIENT | given | {"options": " ".join([*options, given.get("options", "")])}
    else:
        raise InputError("DATABASE_URL must be like postgres://user:password@host/name, or else not be set.")
    return database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
