"""Searching descriptions through two trigram indexes, of their wordings and of their numbers.

They are FTS5 tables on SQLite, and pg_trgm indexes on PostgreSQL.
"""

import hashlib
import re
from functools import partial

import polars as pl
from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.db.models.expressions import RawSQL

from core.db import bulk
from core.db.batched_writes import write_in_batches
from core.text import plain_column
from transactions.ledger import index_hints
from transactions.ledger.index_hints import TRIGRAM
from transactions.ledger.models import Transaction, Wording

DIGITS = "[0-9]+"


def wording_of(descriptions: pl.Series) -> pl.Series:
    return descriptions.str.to_lowercase().str.replace_all(DIGITS, "0").str.replace_all(r"\s+", " ")


def _searchable(wordings: pl.Series) -> pl.Series:
    return pl.select(plain_column(pl.lit(wordings))).to_series()


def numbers_in(descriptions: pl.Series) -> pl.Series:
    """Each description's runs of digits that are long enough to index."""
    return descriptions.str.extract_all(f"[0-9]{{{TRIGRAM},}}").list.join(" ")


def store_wordings(descriptions: pl.Series) -> pl.Series:
    """The id of each description's wording. New ones are stored."""
    texts = wording_of(descriptions)
    distinct = texts.unique().rename("text")
    wordings = distinct.to_frame().with_columns(id=pl.Series(map(_hash, distinct), dtype=pl.Int64))
    stored = bulk.load_where_in(Wording.objects.all(), "pk", wordings["id"], "id")
    new = wordings.join(stored, on="id", how="anti").sort("id")
    new = new.with_columns(text=_searchable(new["text"]))
    write_in_batches(new, lambda batch: bulk.insert(Wording, batch, skip_existing=True))
    return texts.replace_strict(wordings["text"], wordings["id"], return_dtype=pl.Int64)


def containing(text: str, *, one_page: bool = False) -> Q:
    """The condition that a transaction's description contains `text`, whatever its letter case and accents.

    With `one_page`, the same rows match, but the query is tuned for reading only the first few by date or id.
    """
    wording, numbers = _searchable(wording_of(pl.Series([text])))[0], numbers_in(pl.Series([text]))[0].split()
    digits_match = _digit_check(text)
    if numbers and (number_hint := index_hints.index_hint(partial(_rows_with, numbers), index="pk")):
        return number_hint & digits_match & _wording_scan(wording)
    if digits_match and len(wording) < TRIGRAM:
        return digits_match
    if not one_page:
        return digits_match & Q(wording__in=_wordings_with(wording, None))
    hint = index_hints.index_hint(partial(_wordings_with, wording), index="wording")
    return digits_match & (hint or _wording_scan(wording))


def equal_to(text: str) -> Q:
    """The condition that a transaction's whole description is `text`, in any letter case."""
    return Q(wording=_hash(wording_of(pl.Series([text]))[0])) & _digit_check(text)


def _digit_check(text: str) -> Q:
    """Wordings have their digits masked, so a `text` with digits must also be checked against the description."""
    if not (runs := re.findall(DIGITS, text)):
        return Q()
    words = (Q(description__mentions=word) for word in text.split() if re.search(DIGITS, word))
    return Q(*(Q(description__contains=run) for run in runs), *words)


def _wording_scan(wording: str) -> Q:
    return index_hints.unindexed(Exists(Wording.objects.filter(pk=OuterRef("wording"), text__contains=wording)))


def _wordings_with(wording: str, limit: int | None) -> index_hints.Ids:
    if connection.vendor == "sqlite" and len(wording) >= TRIGRAM:
        return _fts_match("ledger_search", '"{}"'.format(wording.replace('"', '""')), limit)
    return Wording.objects.filter(text__contains=wording).values("pk")[:limit]


def _rows_with(numbers: list[str], limit: int | None) -> index_hints.Ids:
    """The ids of rows that contain these numbers, with some false positives, as SQLite's index stores no positions."""
    if connection.vendor == "sqlite":
        trigrams = {number[at : at + TRIGRAM] for number in numbers for at in range(len(number) - TRIGRAM + 1)}
        return _fts_match("ledger_numbers", " AND ".join(sorted(trigrams)), limit)
    return Transaction.objects.filter(*(Q(numbers__contains=number) for number in numbers)).values("pk")[:limit]


def _fts_match(index: str, query: str, limit: int | None) -> RawSQL:
    return RawSQL(f"SELECT rowid FROM {index} WHERE {index} MATCH %s LIMIT %s", [query, limit or -1])  # noqa: S608, S611


def _hash(wording: str) -> int:
    return int.from_bytes(hashlib.blake2b(wording.encode(), digest_size=8).digest()) >> 1
