import os
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class DurableStorage(FileSystemStorage):
    """A saved file outlives a power cut, as the database row that names it does. One that failed is not left."""

    def _save(self, name: str, content: IO[Any]) -> str:
        try:
            name = str(super()._save(name, content))  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise
        path = Path(self.path(name))
        for written in (path, *path.parents[: len(Path(name).parts)]):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name
