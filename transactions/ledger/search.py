"""Searching descriptions through the trigram index of their wordings: FTS5 on SQLite, and pg_trgm on PostgreSQL."""

import hashlib

import polars as pl
from django.db import connection
from django.db.models import BooleanField, Exists, Func, OuterRef, Q
from django.db.models.expressions import RawSQL

from transactions.ledger import bulk, paging
from transactions.ledger.models import Transaction, Wording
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


def containing(text: str, *, one_page: bool = False) -> Q:
    """The condition that a transaction's description contains `text`, in any letter case.

    With `one_page` it holds for the same rows, and is quickest when only the first few by date or id are read.
    """
    wording = wording_of(pl.Series([text]))[0]
    worded = _soonest_found if one_page else _wording_contains
    if "0" not in wording:
        return worded(wording)
    # The wording has lost its digits, so each run of them is confirmed on the row.
    confirmed = Q(*(Q(description__icontains=word) for word in text.split() if word.isascii()))
    numbers = Q(*(Q(description__contains=run) for run in pl.Series([text]).str.extract_all("[0-9]+")[0]))
    return (_wording_contains(wording) if len(wording) >= TRIGRAM else Q()) & numbers & confirmed


def equal_to(text: str) -> Q:
    """The condition that a transaction's whole description is `text`, in any letter case."""
    return Q(wording=_hash(wording_of(pl.Series([text]))[0])) & containing(text)


def _wording_contains(wording: str) -> Q:
    return Q(wording__in=_wordings_with(wording))


def _soonest_found(wording: str) -> Q:
    many = paging.many()
    some = Transaction.objects.filter(paging.among("wording", _wordings_with(wording, limit=many)))
    if not paging.are_many(some, index="wording", enough=many):
        return paging.fetched_first(Transaction.objects.filter(paging.among("wording", _wordings_with(wording))))
    found = Exists(Wording.objects.filter(pk=OuterRef("wording"), text__contains=wording))
    # IS TRUE keeps it a test of each row. PostgreSQL would turn a bare EXISTS into a join.
    return Q(Func(found, template="(%(expressions)s IS TRUE)", output_field=BooleanField()))


def _wordings_with(wording: str, *, limit: int | None = None) -> paging.Ids:
    if connection.vendor == "sqlite" and len(wording) >= TRIGRAM:
        phrase = '"{}"'.format(wording.replace('"', '""'))
        return RawSQL("SELECT rowid FROM ledger_search WHERE ledger_search MATCH %s LIMIT %s", [phrase, limit or -1])
    return Wording.objects.filter(text__contains=wording).values("pk")[:limit]


def _hash(wording: str) -> int:
    return int.from_bytes(hashlib.blake2b(wording.encode(), digest_size=8).digest()) >> 1
