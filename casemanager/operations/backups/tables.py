"""Writes and reads a backup's tables in bounded memory, using historical models from the migration state."""

import io
import json
from collections.abc import Iterable
from typing import Any
from zipfile import ZIP_STORED, ZipFile

import polars as pl
from django.db import models
from django.db.migrations.loader import MigrationLoader

from casemanager.operations.database import Migration
from core.db import bulk

FRAME_ROWS = 20_000
LEFT_OUT = {"sessions.session", "submissions.submission"}
PLAIN_TYPES = {*bulk.COLUMN_TYPES, "ForeignKey", "OneToOneField"}
Table = type[models.Model]


def tables_at(migrations: Iterable[Migration], loader: MigrationLoader) -> list[Table]:
    """The tables of a database to which `migrations` had been applied."""
    nodes = [migration for migration in migrations if migration in loader.graph.nodes]
    every = loader.project_state(nodes).apps.get_models(include_auto_created=True) if nodes else []
    stored = [table for table in every if table._meta.managed and not table._meta.proxy]
    return [table for table in stored if table._meta.label_lower not in LEFT_OUT]


def write_table(archive: ZipFile, table: Table) -> int:
    """Returns the number of rows."""
    return _write_frames(archive, table) if _is_plain(table) else _write_rows(archive, table)


def read_table(archive: ZipFile, table: Table) -> None:
    fields = {field.attname: field for field in table._meta.concrete_fields}
    for name in (name for name in archive.namelist() if name.startswith(_folder(table))):
        if name.endswith(".parquet"):
            bulk.insert(table, pl.read_parquet(archive.read(name)))
            continue
        with archive.open(name) as lines:
            for line in lines:
                row = table(**{column: fields[column].to_python(value) for column, value in json.loads(line).items()})
                row.save_base(raw=True, force_insert=True)


def _is_plain(table: Table) -> bool:
    types = [field.get_internal_type() for field in table._meta.concrete_fields]
    return all(name in PLAIN_TYPES or name.endswith(("IntegerField", "AutoField")) for name in types)


def _write_frames(archive: ZipFile, table: Table) -> int:
    rows = remaining = table._base_manager.order_by("pk")
    columns, count = [field.attname for field in table._meta.concrete_fields], 0
    while len(frame := bulk.load(remaining[:FRAME_ROWS], *columns)):
        frame.write_parquet(parquet := io.BytesIO())
        archive.writestr(f"{_folder(table)}{count}.parquet", parquet.getvalue(), ZIP_STORED)
        remaining, count = rows.filter(pk__gt=frame[table._meta.pk.attname][-1]), count + len(frame)
    return count


def _write_rows(archive: ZipFile, table: Table) -> int:
    fields, count = table._meta.concrete_fields, 0
    has_blobs = any(isinstance(field, models.BinaryField) for field in fields)
    rows = remaining = table._base_manager.order_by("pk")
    with archive.open(f"{_folder(table)}rows.jsonl", "w", force_zip64=True) as lines:
        while batch := list(remaining[: 1 if has_blobs else 500]):
            for row in batch:
                lines.write(json.dumps({field.attname: _value(field, row) for field in fields}).encode() + b"\n")
            remaining, count = rows.filter(pk__gt=batch[-1].pk), count + len(batch)
    return count


def _value(field: "models.Field[Any, Any]", row: models.Model) -> Any:
    return None if field.value_from_object(row) is None else field.value_to_string(row)


def _folder(table: Table) -> str:
    return f"tables/{table._meta.label_lower}/"
