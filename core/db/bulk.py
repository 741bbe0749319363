"""Bulk reads and writes between Polars frames and either database, without creating model instances."""

# ruff: noqa: S608  # Only quoted table and column names are written into SQL.

import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL

COLUMN_TYPES: dict[str, pl.DataType] = {
    "BooleanField": pl.Boolean(),
    "CharField": pl.String(),
    "DateField": pl.Date(),
    "DateTimeField": pl.Datetime("us", "UTC"),
    "FloatField": pl.Float64(),
    "JSONField": pl.String(),
    "SlugField": pl.String(),
    "TextField": pl.String(),
}
MAX_PARAMETERS = 30_000
FETCH_SIZE = 10_000
Schema = dict[str, pl.DataType]
Sql = tuple[str, Sequence[Any]]


def load(queryset: models.QuerySet[Any, Any], *fields: str, **renamed: str) -> pl.DataFrame:
    """Load `fields` into a frame. `renamed` maps further column names to lookups. JSON fields arrive as text."""
    schema, statement = _compile(queryset, fields, renamed)
    if statement and connection.vendor == "postgresql":
        with connection.cursor() as cursor, connection.wrap_database_errors:
            return _copy_out(cursor, *statement, schema)
    return pl.concat([pl.DataFrame(schema=schema), *_fetch_frames(schema, statement)])


def stream(queryset: models.QuerySet[Any, Any], *fields: str, **renamed: str) -> Iterator[pl.DataFrame]:
    """Like `load`, but yield the rows as a series of frames, in constant memory."""
    return _fetch_frames(*_compile(queryset, fields, renamed))


def id_list(ids: pl.Series | Sequence[int]) -> RawSQL:
    """Pack any number of `ids` into a single SQL parameter, for an `__in` lookup."""
    numbers = pl.Series(ids, dtype=pl.Int64).cast(pl.String).str.join(",").item()
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [f"[{numbers}]"])
    return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{numbers}}}"])


def load_where_in(
    queryset: models.QuerySet[Any, Any], field: str, values: pl.Series | Sequence[Any], /, *fields: str, **renamed: str
) -> pl.DataFrame:
    """Like `load` with a `field__in` filter, for any number of `values`, which are whole numbers or texts."""
    values = pl.Series(values)
    among = _text_list(values) if values.dtype == pl.String else id_list(values)
    return load(queryset.filter(**{f"{field}__in": among if len(values) else []}), *fields, **renamed)


def chunks(values: Sequence[Any], size: int = MAX_PARAMETERS) -> Iterator[Sequence[Any]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def insert(model: type[models.Model], rows: pl.DataFrame, *, skip_existing: bool = False) -> None:
    """Insert `rows`, whose columns are named as the table's are. Fields that they lack take their defaults."""
    if rows.is_empty():
        return
    absent = (field for field in model._meta.concrete_fields if field.attname not in rows and not field.primary_key)
    rows = rows.with_columns(_default(field) for field in absent)
    table, names = _quote_names([model._meta.db_table]), _quote_names(rows.columns)
    conflict = "ON CONFLICT DO NOTHING" if skip_existing else ""
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor == "postgresql" and not skip_existing:
            _copy_in(cursor, table, rows)
            return
        # Use a single statement on SQLite too, because the full-text index is flushed after each one.
        with _staging_table(cursor, table, rows) as staged:
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM {staged} WHERE true {conflict}")


def update(model: type[models.Model], rows: pl.DataFrame, *, where: str = "true") -> None:
    """Update the row that each `id` in `rows` names, with the frame's other columns.

    `where` is an SQL condition on the existing row, aliased as `stored`. It is evaluated during the update, so it can
    protect a change that somebody made after the rows were read.
    """
    if rows.is_empty():
        return
    table = _quote_names([model._meta.db_table])
    values = ", ".join(
        f"{name} = staged.{name}" for name in (_quote_names([name]) for name in rows.columns if name != "id")
    )
    with (
        transaction.atomic(savepoint=False),
        connection.cursor() as cursor,
        _staging_table(cursor, table, rows) as staged,
    ):
        changed = f"{staged} AS staged WHERE stored.id = staged.id AND ({where})"
        cursor.execute(f"UPDATE {table} AS stored SET {values} FROM {changed}")


def delete(model: type[models.Model], ids: pl.Series) -> None:
    """Delete rows by id, without cascading to rows that refer to them."""
    among = id_list(ids)
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {_quote_names([model._meta.db_table])} WHERE id IN ({among.sql})", among.params)


def _text_list(texts: pl.Series) -> RawSQL:
    packed = [json.dumps(texts.to_list(), ensure_ascii=False)]
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", packed)
    return RawSQL("SELECT json_array_elements_text(%s::json)", packed)


def _compile(
    queryset: models.QuerySet[Any, Any], fields: Sequence[str], renamed: dict[str, str]
) -> tuple[Schema, Sql | None]:
    """Return the frame's schema and the SQL query. The query is None if it could not match any row."""
    compiler = queryset.values_list(*fields, *renamed.values()).query.get_compiler(connection=connection)
    compiler.setup_query()
    types = [_column_type(expression.output_field) for expression, _, _ in compiler.select]
    schema = dict(zip([*fields, *renamed], types, strict=True))
    try:
        return schema, compiler.as_sql()
    except EmptyResultSet:
        return schema, None


def _fetch_frames(schema: Schema, statement: Sql | None) -> Iterator[pl.DataFrame]:
    if statement:
        with connection.chunked_cursor() as cursor:
            cursor.execute(*statement)
            while batch := cursor.fetchmany(FETCH_SIZE):
                yield _to_frame(batch, schema)


def _column_type(field: "models.Field[Any, Any]") -> pl.DataType:
    field = field.target_field if isinstance(field, models.ForeignKey) else field
    return COLUMN_TYPES.get(field.get_internal_type(), pl.Int64())


def _default(field: "models.Field[Any, Any]") -> pl.Expr:
    value = json.dumps(field.get_default()) if isinstance(field, models.JSONField) else field.get_default()
    return pl.lit(str(value) if isinstance(value, str) else value, _column_type(field)).alias(field.attname)


def _quote_names(names: Sequence[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def _to_frame(batch: list[tuple[Any, ...]], schema: Schema) -> pl.DataFrame:
    # `zip(*batch)` would make an iterator for each row, and so keep the garbage collector busy.
    columns = ((column, list(map(itemgetter(at), batch))) for at, column in enumerate(schema.items()))
    return pl.DataFrame([pl.Series(name, values, strict=False).cast(dtype) for (name, dtype), values in columns])


def _fill_sqlite_table(cursor: Any, table: str, rows: pl.DataFrame) -> None:
    """Python is several times slower to bind a None or a bool than a number, so empty columns are left out."""
    rows = rows.drop(column.name for column in rows.iter_columns() if column.null_count() == len(rows)).with_columns(
        pl.col(pl.Date).cast(pl.String), pl.col(pl.Datetime).dt.to_string("%F %T%.6f"), pl.col(pl.Boolean).cast(pl.Int8)
    )
    statement = f"INSERT INTO {table} ({_quote_names(rows.columns)}) VALUES ({', '.join(['%s'] * rows.width)})"
    cursor.executemany(statement, zip(*(column.to_list() for column in rows.iter_columns()), strict=True))


def _copy_in(cursor: Any, table: str, rows: pl.DataFrame) -> None:
    into = f"{table} ({_quote_names(rows.columns)})"
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, quote_style="non_numeric")
    with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN (FORMAT csv)") as copy:
        copy.write(text.getbuffer())


def _copy_out(cursor: Any, sql: str, parameters: Sequence[Any], schema: Schema) -> pl.DataFrame:
    # With DEBUG on, Django's wrapper of `copy` takes no parameters.
    with cursor.cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)", parameters) as copy:
        text = _read_all(copy)
    flags = [name for name, dtype in schema.items() if dtype == pl.Boolean]
    rows = pl.read_csv(
        text, has_header=False, skip_rows=1, raise_if_empty=False, schema=schema | dict.fromkeys(flags, pl.String())
    )
    return rows.with_columns(pl.col(name) == "t" for name in flags)


def _read_all(copy: Any) -> bytes:
    """As `b"".join(copy)`, which waits on the socket for each row. This takes all that have arrived, far sooner."""
    from psycopg import errors, pq

    libpq, text = copy.connection.pgconn, bytearray()
    while row := copy.read():
        size = len(row)
        while size > 0:
            text += row
            size, row = libpq.get_copy_data(1)
        if size < 0:  # The end of the rows, after which the server says whether they were all.
            for result in list(iter(libpq.get_result, None)):
                if result.status != pq.ExecStatus.COMMAND_OK:
                    raise errors.error_from_result(result)
            break
    return bytes(text)


@contextmanager
def _staging_table(cursor: Any, table: str, rows: pl.DataFrame) -> Iterator[str]:
    """Fill a temporary table with `rows` and yield its name. If the block fails, the rollback cleans it up."""
    columns = _quote_names(rows.columns)
    if connection.vendor == "postgresql":
        cursor.execute(f"CREATE TEMPORARY TABLE staged AS SELECT {columns} FROM {table} WITH NO DATA")
        _copy_in(cursor, "staged", rows)
        cursor.execute("ANALYZE staged")
        yield "staged"
        cursor.execute("DROP TABLE staged")
        return
    # SQLite cannot drop a table while any query is being read, so each shape of table is kept, and emptied.
    name = f"staged_{hashlib.blake2b(columns.encode(), digest_size=8).hexdigest()}"
    cursor.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS {name} ({columns})")
    _fill_sqlite_table(cursor, name, rows)
    yield name
    cursor.execute(f"DELETE FROM {name}")
