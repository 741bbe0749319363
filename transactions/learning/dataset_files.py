"""Exporting a dataset as a labelled table, and importing one."""

from collections.abc import Iterator
from typing import IO, Any

import polars as pl
from django.conf import settings
from django.contrib.auth.models import User
from django.http import StreamingHttpResponse

from core import money
from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from core.web.exports import csv_response, unescape_formulas
from ml.behaviour.facts import with_behaviour
from ml.features.hashing import keys_of
from transactions.enrichment.enrich import enrich_rows
from transactions.formats import limits
from transactions.formats.labelled import read_labelled
from transactions.formats.reading import DateOrder, ReadError
from transactions.learning import datasets
from transactions.learning.labelled_rows import FROM_FILE, IMPORTED_PREFIX, to_dataset_schema
from transactions.learning.merged_categories import in_current_categories
from transactions.learning.models import Dataset
from transactions.ledger.models import Category, Customer

COLUMNS = ("customer", "industry", "bank", "date", "amount", "currency", "description", "category")
MAX_BYTES, MAX_ROWS = 128 * limits.MB, 1_000_000


def export(dataset: Dataset, *, by: User) -> StreamingHttpResponse:
    """Stream a CSV file in the layout that `import_dataset` and `casemanager evaluate` read."""
    names = {str(pk): name for pk, name in dataset.parts.filter(name="").values_list("customer", "customer__name")}
    rows = datasets.dataset_rows(dataset).with_columns(
        pl.col("customer").replace(names).str.strip_prefix(IMPORTED_PREFIX)
    )
    record("export", dataset, by=by, what="dataset", format="csv", rows=len(rows))

    def lines() -> Iterator[Any]:
        for row in rows.select(COLUMNS).iter_rows(named=True):
            yield list((row | {"amount": money.to_decimal(row["amount"])}).values())

    return csv_response(f"dataset-{dataset.pk}", COLUMNS, lines())


def import_dataset(file: IO[bytes], *, by: User, note: str = "", date_order: DateOrder | None = None) -> Dataset:
    """A dataset of the labelled rows of a table. It adds no customer or transaction."""
    data = file.read(MAX_BYTES + 1)
    limits.at_most_bytes(len(data), MAX_BYTES, "for a dataset")
    table = read_labelled(data, date_order=date_order, usual_order=settings.DATE_ORDER)
    limits.at_most(len(table), MAX_ROWS, "rows for a dataset")
    rows = table.with_columns(_as_written(name) for name in ("customer", "industry", "bank", "description", "category"))
    if (rows["description"] == "").all():
        raise InputError("No row of the file has a description. It needs a column headed “description”.")
    rows = _with_stored_customers(rows).with_columns(customer=IMPORTED_PREFIX + pl.col("customer"))
    labelled = _with_codes(with_behaviour(enrich_rows(rows)).filter(pl.col("category") != ""))
    if labelled["is_sample"].any() and not labelled["is_sample"].all():
        raise InputError("The file mixes sample customers with others. A dataset holds one or the other.")
    judgements = labelled.select(pl.concat_str("customer", "date", "amount", "description", separator="|")).to_series()
    kept = labelled.with_columns(
        id=None, region=pl.lit(""), source=pl.lit(FROM_FILE), label_id=0, judgement=keys_of(judgements).view("int64")
    )
    dataset = Dataset(origin=Dataset.Origin.IMPORTED, note=note, is_sample=labelled["is_sample"][0])
    dataset.selection = {"left_out": len(table) - len(kept)}
    return datasets.store(dataset, to_dataset_schema(kept), by=by)


def _as_written(column: str) -> pl.Expr:
    return unescape_formulas(pl.col(column).fill_null(""))


def _with_stored_customers(rows: pl.DataFrame) -> pl.DataFrame:
    """Link each name that matches exactly one stored customer, so that erasing the customer also erases these rows."""
    names = rows["customer"].unique().to_list()
    stored = bulk.load_where_in(Customer.objects.all(), "name", names, "is_sample", customer="name", customer_id="id")
    linked = rows.join(stored.unique("customer", keep="none"), on="customer", how="left", maintain_order="left")
    return linked.with_columns(pl.col("is_sample").fill_null(False))


def _with_codes(rows: pl.DataFrame) -> pl.DataFrame:
    """A file may give each category by its code or by its name. Rows of a retired one are left out."""
    categories = list(Category.objects.all())
    codes = {text.lower(): one.code for one in categories for text in (one.name, one.code)}
    code = pl.col("category").str.strip_chars().str.to_lowercase().replace_strict(codes, default=None)
    for line, name in rows.filter(code.is_null()).head(1).select("line", "category").iter_rows():
        raise ReadError(f"“{name[:80]}” is not one of this install's categories. Add it, or change the file.", line)
    rows = in_current_categories(rows.with_columns(category=code))
    if rows.is_empty():
        raise InputError("No row of the file has a category. It needs a column headed “category”.")
    direction = pl.col("category").replace_strict({one.code: one.direction for one in categories})
    wrong_sign = (direction == "in") & (pl.col("amount") < 0) | (direction == "out") & (pl.col("amount") > 0)
    if len(wrong := rows.filter(wrong_sign)) > len(rows) / 10:
        message = f"{wrong['category'][0]} does not go with this amount's sign. Money out must be negative."
        raise ReadError(message, wrong["line"][0])
    return rows.filter(~wrong_sign)
