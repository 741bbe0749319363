"""Checks that casemanager can run on this machine, and says in one sentence why not.

`make` runs this module before anything is installed, so it uses only the standard library, and only syntax that an
unsupported Python can parse.
"""

import os
import platform
import sys

MIN_PYTHON, MAX_PYTHON = (3, 11), (3, 14)  # Keep `requires-python` in pyproject.toml in step.
MIN_MACOS = 14  # The pinned dependencies have no builds for earlier versions, or for Intel Macs.
MIN_SQLITE = (3, 35)  # Before this, `bulk_create` cannot return the new rows' ids.


def platform_problem(*, uses_sqlite: bool) -> str:
    """Return why this platform is not supported, or "" if it is."""
    python = sys.version_info[:2]
    if not MIN_PYTHON <= python <= MAX_PYTHON:
        return (
            f"casemanager needs Python {_dotted(*MIN_PYTHON)} to {_dotted(*MAX_PYTHON)}, and this is "
            f"{_dotted(*python)}: install one of those, and name it as in `make PYTHON=python{_dotted(*MAX_PYTHON)}`."
        )
    if platform.system() == "Darwin":
        if platform.machine() != "arm64":
            return "On a Mac, casemanager needs Apple silicon and an arm64 Python, and this Python is for Intel."
        macos = platform.mac_ver()[0]
        if macos and int(macos.split(".")[0]) < MIN_MACOS:
            return f"casemanager needs macOS {MIN_MACOS} or later, and this is {macos}."
    if uses_sqlite:
        import sqlite3  # A Python that is only used with PostgreSQL may be built without it.

        if sqlite3.sqlite_version_info < MIN_SQLITE:
            return (
                f"casemanager needs SQLite {_dotted(*MIN_SQLITE)} or later, and this Python has "
                f"{_dotted(*sqlite3.sqlite_version_info)}: use a newer build of Python, or PostgreSQL."
            )
    return ""


def _dotted(*version: int) -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    database_url = os.environ.get("DATABASE_URL", "").strip() or "sqlite://"
    sys.exit(platform_problem(uses_sqlite=database_url.startswith("sqlite")) or 0)
