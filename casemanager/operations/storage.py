"""Files and the cache in the data folder."""

import os
from pathlib import Path
from typing import IO, Any

from django.core.cache.backends.filebased import FileBasedCache
from django.core.files.storage import FileSystemStorage
from filelock import FileLock

from casemanager.privacy.orphan_files import OrphanTrackingMixin


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DurableStorage(OrphanTrackingMixin, FileSystemStorage):
    """File storage that fsyncs each saved file, so that it survives a power cut, and removes a failed write."""

    def _save(self, name: str, content: IO[Any]) -> str:
        try:
            name = str(super()._save(name, content))
        except OSError:
            self.delete(name)
            raise
        path = Path(self.path(name))
        for written in (path, *path.parents[: len(Path(name).parts)]):
            sync(written)
        return name


class FolderCache(FileBasedCache):
    """allauth's login limits use `add` as a lock, and Django's own lets several callers add the same key at once."""

    def add(self, *arguments: Any, **options: Any) -> bool:
        with FileLock(Path(self._dir) / "lock"):  # type: ignore[attr-defined]
            return super().add(*arguments, **options)
