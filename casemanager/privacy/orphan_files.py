"""Deletes orphan files: those that were saved, but whose database row was never committed.

An empty marker is saved before each file, and only marked files are ever deleted. Listing the whole store would be
simpler, but would empty it if the install were once started on the wrong database.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import IO, Any
from urllib.parse import quote, unquote

from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage
from django.db.models import FileField, Model
from django.utils import timezone

from casemanager.data_folder import clear_temporary_files
from core.audit.receipts import database_label
from core.db.batched_writes import Atomic

# Far longer than it takes to save a file and commit its row. The slowest is the first part of a large import.
COMMITTED_WITHIN = timedelta(hours=2)


class OrphanTrackingMixin(Storage):
    """Saves a marker before each file."""

    def _save(self, name: str, content: IO[Any]) -> str:
        super()._save(_marker_of(name), ContentFile(b""))  # type: ignore[misc]
        return str(super()._save(name, content))  # type: ignore[misc]


def delete_orphans(*, atomic: Atomic, is_unwanted: Callable[[str], bool] = lambda _: False) -> None:
    """Delete old orphan files. A recent one may yet be committed, so it is deleted only if it `is_unwanted`."""
    clear_temporary_files(settings.DATA_DIR)
    marked = _marked_files()
    committed = stored_files(apps.get_models()) if marked else set()
    for name in marked:
        if name in committed:
            default_storage.delete(_marker_of(name))
        elif _is_old(_marker_of(name)) or is_unwanted(name):
            with atomic():  # This waits for a restore, whose rows do not show until it has put every file back.
                if not stored_files(apps.get_models(), exact=name):
                    default_storage.delete(name)
            default_storage.delete(_marker_of(name))


def stored_files(tables: Iterable[type[Model]], *, exact: str | None = None) -> set[str]:
    """The file names that rows of `tables` refer to, optionally limited to the `exact` name."""
    return {
        name
        for table in tables
        for field in table._meta.concrete_fields
        if isinstance(field, FileField)
        for name in table._base_manager.filter(**{field.name: exact} if exact else {}).values_list(
            field.name, flat=True
        )
        if name
    }


def _marked_files() -> list[str]:
    with suppress(FileNotFoundError):
        return [unquote(marker) for marker in default_storage.listdir(_marker_folder())[1]]
    return []


def _is_old(name: str) -> bool:
    return default_storage.exists(name) and default_storage.get_modified_time(name) < timezone.now() - COMMITTED_WITHIN


def _marker_of(name: str) -> str:
    return f"{_marker_folder()}/{quote(name, safe='')}"


def _marker_folder() -> str:
    return f"saving/{database_label()}"
