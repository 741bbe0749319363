"""Keeping what was read from an upload until it is imported, so that no step has to parse the file again."""

import io
from dataclasses import replace

import msgspec
import polars as pl

from transactions.formats.reading import Reading

MAX_ROWS = 100_000


def encode(reading: Reading) -> bytes:
    """A Parquet file of the first `MAX_ROWS` rows, with the rest of the reading as its metadata."""
    data, details = io.BytesIO(), msgspec.json.encode(reading, enc_hook=lambda _rows: None)
    reading.rows.head(MAX_ROWS).write_parquet(data, metadata={"reading": details.decode()})
    return data.getvalue()


def decode(data: bytes) -> Reading:
    details = pl.read_parquet_metadata(io.BytesIO(data))["reading"]
    reading = msgspec.json.decode(details, type=Reading, dec_hook=lambda _kind, _rows: pl.DataFrame())
    return replace(reading, rows=pl.read_parquet(data))
