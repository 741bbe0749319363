"""The hashes of revoked tokens and links. They are kept in a file, so that restoring a backup does not revive them."""

import os
from pathlib import Path

from django.conf import settings
from django.db import transaction


def remember_revoked(digests: list[str]) -> None:
    """The file is written after the commit, so that a disk error cannot stop them from being revoked."""
    transaction.on_commit(lambda: _write_revoked(digests), robust=True)


def revoked_digests() -> list[str]:
    return _revoked_path().read_text(errors="replace").split() if _revoked_path().exists() else []


def _write_revoked(digests: list[str]) -> None:
    with _revoked_path().open("a") as file:
        print(*(f"\n{digest}" for digest in digests), sep="", end="", file=file, flush=True)
        os.fsync(file)


def _revoked_path() -> Path:
    return Path(settings.DATA_DIR) / "revoked-tokens"
