"""Datasets: immutable snapshots of labels. Creating ("freezing") one, reading it, and erasing a customer from it."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from core.audit.trail import record
from core.db.batched_writes import Atomic
from core.errors import InputError
from transactions.learning.labelled_rows import IMPORTED_PREFIX, SCHEMA, labelled_rows
from transactions.learning.merged_categories import in_current_categories
from transactions.learning.models import Dataset, DatasetPart
from transactions.ledger.models import Customer, Label


def freeze(
    *,
    by: User | None,
    sample: bool = False,
    note: str = "",
    with_imported: bool = True,
    may_be_empty: bool = False,
    atomic: Atomic = transaction.atomic,
    **limits: Any,
) -> Dataset:
    """Snapshot the current labels that match `limits`. If nothing has changed, return the previous dataset."""
    last_label = Label.objects.aggregate(last=Max("pk", default=0))["last"]
    rows = labelled_rows(sample=sample, **limits)
    if with_imported:
        rows = with_imported_rows(Dataset.objects.filter(origin=Dataset.Origin.IMPORTED, is_sample=sample), rows)
    if rows.is_empty() and not may_be_empty:
        raise InputError("There are no labels to freeze. Review some transactions first, or widen the limits.")
    previous = Dataset.objects.filter(origin=Dataset.Origin.REVIEWED, is_sample=sample).order_by("pk").last()
    dataset = Dataset(is_sample=sample, note=note, selection=limits, previous=previous, last_label=last_label)
    return store(dataset, rows, by=by, atomic=atomic)


def with_imported_rows(imported: Iterable[Dataset], rows: pl.DataFrame) -> pl.DataFrame:
    """Append these datasets' file-imported rows to `rows`, skipping duplicates. `rows` win, then newer datasets."""
    for dataset in sorted(imported, key=lambda one: -one.pk):
        part_rows = in_current_categories(dataset_rows(dataset)).filter(pl.col("id").is_null())
        rows = pl.concat([rows, part_rows.join(rows, on="fingerprint", how="anti", maintain_order="left")])
    return rows


def store(dataset: Dataset, rows: pl.DataFrame, *, by: User | None, atomic: Atomic = transaction.atomic) -> Dataset:
    """Save `dataset` with `rows`. If the previous dataset has identical rows, return that instead."""
    parts = list(_parts(dataset, rows))
    dataset.sha256 = _checksum(part.data for part in parts)
    if dataset.previous and dataset.previous.sha256 == dataset.sha256:
        return dataset.previous
    dataset.created_by, dataset.rows = by, len(rows)
    dataset.summary = _summary_counts(rows) | (
        {"changes": _changes(dataset.previous, rows)} if dataset.previous else {}
    )
    with atomic():
        dataset.save()
        DatasetPart.objects.bulk_create(parts, batch_size=200)
        record("dataset.create", dataset, by=by, origin=dataset.origin, rows=len(rows), sha256=dataset.sha256)
    return dataset


def dataset_rows(dataset: Dataset) -> pl.DataFrame:
    """Load a dataset's rows, after verifying its checksum."""
    if not is_intact(dataset):
        raise InputError(f"{dataset} no longer matches its checksum. Restore it from a backup, or discard it.")
    return _read(dataset)


def is_intact(dataset: Dataset) -> bool:
    return _checksum(_contents(dataset)) == dataset.sha256


@transaction.atomic
def discard(dataset: Dataset, *, by: User) -> None:
    if version := dataset.versions.first():
        raise InputError(f"{dataset} is kept, because {version} learned from it.")
    record("dataset.discard", dataset, by=by)
    dataset.delete()


def parts_of(customer: Customer) -> QuerySet[DatasetPart]:
    """The customer's dataset parts, including imported ones that match only by name."""
    named = Q(customer=None, name__iexact=customer.name)
    if customer.trading_name:
        named |= Q(customer=None, name__iexact=customer.trading_name)
    return DatasetPart.objects.filter(Q(customer=customer) | named)


@transaction.atomic
def erase_parts(parts: QuerySet[DatasetPart]) -> list[Dataset]:
    """Remove `parts` from their datasets, and return the datasets whose checksums were recomputed.

    A dataset that was already corrupt keeps its old checksum, so that it is still refused.
    """
    datasets = list(filter(is_intact, Dataset.objects.filter(pk__in=parts.values("dataset"))))
    parts.delete()
    for dataset in datasets:
        rows = _read(dataset)
        dataset.rows, dataset.sha256 = len(rows), _checksum(_contents(dataset))
        dataset.summary |= _summary_counts(rows) | {"erased": True}
        dataset.save()
    return datasets


def new_corrections(*, sample: bool) -> int:
    """The number of actions that have changed a category since the last dataset was frozen."""
    since = Dataset.objects.filter(is_sample=sample).aggregate(last=Max("last_label", default=0))["last"]
    labels = Label.objects.filter(pk__gt=since, transaction__customer__is_sample=sample, action__undone_by=None)
    return labels.filter(action__undoes=None).exclude(category=F("from_category")).values("action").distinct().count()


def _parts(dataset: Dataset, rows: pl.DataFrame) -> Iterator[DatasetPart]:
    for part_rows in rows.sort("customer", maintain_order=True).partition_by("customer", "customer_id"):
        data, key = io.BytesIO(), part_rows["customer"][0]
        part_rows.write_parquet(data, statistics=False)
        name = key.removeprefix(IMPORTED_PREFIX) if key.startswith(IMPORTED_PREFIX) else ""
        yield DatasetPart(dataset=dataset, customer_id=part_rows["customer_id"][0], name=name, data=data.getvalue())


def _contents(dataset: Dataset) -> Iterator[bytes]:
    return map(bytes, dataset.parts.order_by("pk").values_list("data", flat=True).iterator(chunk_size=200))


def _read(dataset: Dataset) -> pl.DataFrame:
    return pl.concat([SCHEMA.to_frame(), *map(pl.read_parquet, _contents(dataset))], how="diagonal", rechunk=True)


def _checksum(contents: Iterable[bytes | memoryview]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in contents)).hexdigest()


def _summary_counts(rows: pl.DataFrame) -> dict[str, Any]:
    return {
        "customers": rows["customer"].n_unique(),
        "judgements": rows["judgement"].n_unique(),
        "dates": [str(day) for day in (rows["date"].min(), rows["date"].max()) if day],
        "categories": dict(rows["category"].value_counts().iter_rows()),
        "sources": dict(rows["source"].value_counts().iter_rows()),
    }


def _changes(previous: Dataset, rows: pl.DataFrame) -> dict[str, int] | None:
    if not is_intact(previous):
        return None
    key = ["customer", "row"]
    before, after = (
        frame.with_columns(row=pl.coalesce("id", "fingerprint")).unique(key) for frame in (_read(previous), rows)
    )
    both = after.join(before, on=key)
    return {
        "added": len(after) - len(both),
        "removed": len(before) - len(both),
        "relabelled": int((both["category"] != both["category_right"]).sum()),
    }
