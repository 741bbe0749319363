"""Searching descriptions through the trigram index of their wordings: FTS5 on SQLite, and pg_trgm on PostgreSQL."""

import hashlib

import polars as pl
from django.db import connection
from django.db.models import Q
from django.db.models.expressions import RawSQL

from transactions.ledger import bulk
from transactions.ledger.models import Wording
from transactions.ledger.pacing import write_in_batches

TRIGRAM = 3


def wording_of(descriptions: pl.Series) -> pl.Series:
    return descriptions.str.to_lowercase().str.replace_all("[0-9]+", "0").str.replace_all(r"\s+", " ")


def store_wordings(descriptions: pl.Series) -> pl.Series:
    """The id of each description's wording. New ones are stored."""
    texts = wording_of(descriptions)
    distinct = texts.unique().rename("text")
    wordings = distinct.to_frame().with_columns(id=pl.Series(map(_hash, distinct), dtype=pl.Int64))
    stored = bulk.load_where_in(Wording.objects.all(), "pk", wordings["id"].to_list(), "id")
    new = wordings.join(stored, on="id", how="anti").sort("id")
    write_in_batches(new, lambda batch: bulk.insert(Wording, batch, skip_existing=True))
    return texts.replace_strict(wordings["text"], wordings["id"], return_dtype=pl.Int64)


def containing(text: str) -> Q:
    """The condition that a transaction's description contains `text`, in any letter case."""
    wording = wording_of(pl.Series([text]))[0]
    if "0" not in wording:
        return _wording_contains(wording)
    # The wording has lost its digits, so each run of them is confirmed on the row.
    confirmed = Q(*(Q(description__icontains=word) for word in text.split() if word.isascii()))
    numbers = Q(*(Q(description__contains=run) for run in pl.Series([text]).str.extract_all("[0-9]+")[0]))
    return (_wording_contains(wording) if len(wording) >= TRIGRAM else Q()) & numbers & confirmed


def equal_to(text: str) -> Q:
    """The condition that a transaction's whole description is `text`, in any letter case."""
    return Q(wording=_hash(wording_of(pl.Series([text]))[0])) & containing(text)


def _wording_contains(wording: str) -> Q:
    if connection.vendor == "sqlite" and len(wording) >= TRIGRAM:
        phrase = '"{}"'.format(wording.replace('"', '""'))
        return Q(wording__in=RawSQL("SELECT rowid FROM ledger_search WHERE ledger_search MATCH %s", [phrase]))
    return Q(wording__in=Wording.objects.filter(text__contains=wording))


def _hash(wording: str) -> int:
    return int.from_bytes(hashlib.blake2b(wording.encode(), digest_size=8).digest()) >> 1
