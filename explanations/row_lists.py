"""Listing and exporting reviewed rows and stored explanations."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from django.http.response import HttpResponseBase
from django.urls import reverse

from core.db import bulk
from core.errors import InputError
from core.money import to_decimal
from core.web.exports import Rows, csv_response, xlsx_response
from explanations.bulk_explanations import ROWS_PER_BATCH, load_explanations
from explanations.models import StoredExplanation
from ml.features.groups import GROUPS
from transactions.ledger.categories import category_names
from transactions.ledger.models import Customer

ROW_COLUMNS = ("id", "customer", "date", "amount", "currency", "description", "category", "predicted", "confidence")
EXPLAINED = ("id", "date", "amount", "currency", "description", "category", "source", "reason", "applicant_reason")


def listed_rows(rows: pl.DataFrame, *more: str) -> list[dict[str, Any]]:
    """A page of a selection's rows, with their customers' names."""
    names = dict(Customer.objects.filter(pk__in=rows["customer"].unique().to_list()).values_list("pk", "name"))
    return [
        row | {"customer_name": names.get(row["customer"], ""), "url": reverse("ledger:transaction", args=[row["id"]])}
        for row in rows.select(*ROW_COLUMNS, "right", "labelled", *more).to_dicts()
    ]


def export_rows(rows: pl.DataFrame, extension: str) -> HttpResponseBase:
    names = bulk.load(Customer.objects.all(), "name", customer="id")
    table = rows.join(names, on="customer", maintain_order="left").with_columns(customer="name")
    titles = pl.col("category", "predicted").cast(pl.String).replace(category_names()).name.suffix("_name")
    table = table.select(*ROW_COLUMNS, "right", titles)
    found = table.iter_rows(named=True)
    lines = (list((row | {"amount": to_decimal(row["amount"])}).values()) for row in found)
    return _download("evidence", table.columns, lines, extension)


def export_explanations(customer: Customer, extension: str) -> HttpResponseBase:
    stored = StoredExplanation.objects.filter(transaction__customer=customer).select_related("version")
    ids = list(stored.order_by("transaction__date", "pk").values_list("pk", flat=True))
    names = category_names()

    def lines() -> Iterator[list[Any]]:
        for some in bulk.chunks(ids, ROWS_PER_BATCH):
            for row, explanation in load_explanations(
                list(stored.filter(pk__in=some).order_by("transaction__date", "pk"))
            ):
                row["amount"] = to_decimal(row["amount"])
                figures = (
                    explanation.confidence,
                    explanation.base,
                    *(explanation.groups.get(group, 0) for group in GROUPS),
                )
                titles = (names.get(code, code) for code in (row["category"], explanation.category))
                yield [*(row[name] for name in EXPLAINED), row["version"], explanation.category, *figures, *titles]

    headings = [*EXPLAINED, "model_version", "predicted", "confidence", "base", *(f"from_{name}" for name in GROUPS)]
    return _download("explanations", [*headings, "category_name", "predicted_name"], lines(), extension)


def _download(name: str, headings: list[str], lines: Rows, extension: str) -> HttpResponseBase:
    if extension not in ("csv", "xlsx"):
        raise InputError("An export is csv or xlsx.")
    return csv_response(name, headings, lines) if extension == "csv" else xlsx_response(name, {name: (headings, lines)})
