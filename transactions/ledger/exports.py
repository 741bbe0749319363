"""Exports of customers and transactions. There may be millions of transactions, so they are streamed in frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from core.db import bulk
from core.money import text_column
from core.web.exports import Export, escape_formulas
from transactions.ledger.categories import category_names
from transactions.ledger.models import Split, Tagging, Transaction


@dataclass(frozen=True)
class TransactionExport(Export):
    """Adds each row's split parts, its tags and its category's name to the usual columns.

    Under a filter on `categories`, the column `in_filter` has the part of the row's amount that is in them.
    """

    categories: frozenset[str] | None = None

    @property
    def headings(self) -> list[str]:
        return [*self.columns, "parts", "tags", "category_name", *([] if self.categories is None else ["in_filter"])]

    def rows(self, queryset: QuerySet[Any]) -> Iterator[tuple[Any, ...]]:
        for frame in self._frames(queryset):
            yield from frame.iter_rows()

    def csv_lines(self, queryset: QuerySet[Any]) -> Iterator[str]:
        for frame in self._frames(queryset):
            escaped = frame.with_columns(escape_formulas(pl.col(pl.String)).replace("", None).name.keep())
            yield escaped.write_csv(include_header=False, line_terminator="\r\n")

    def _frames(self, rows: QuerySet[Transaction]) -> Iterator[pl.DataFrame]:
        exported = Exists(rows.filter(pk=OuterRef("transaction")))
        parts = bulk.load(Split.in_force().filter(exported).order_by("pk"), "category", "amount", id="transaction")
        parts = parts.group_by("id").agg(
            parts=pl.format("{} {}", "category", text_column(pl.col("amount"))).str.join("; "),
            in_filter=pl.col("amount").filter(pl.col("category").is_in(list(self.categories or ()))).sum(),
        )
        tags = bulk.load(Tagging.in_force().filter(exported).order_by("pk"), "name", id="transaction")
        tags = tags.group_by("id").agg(tags=pl.col("name").str.join("; "))
        name = pl.col("category").replace(category_names())
        amounts = text_column(pl.col(*self.amounts, "in_filter")).cast(pl.Decimal(38, 2))
        # Confidence is the model's, so it is left out where a rule or a person set the category.
        confidence = pl.when(source=Transaction.Source.MODEL.value).then(pl.col("confidence").round(4))
        for frame in bulk.stream(rows if rows.ordered else rows.order_by("pk"), **self.columns):
            joined = frame.join(parts, on="id", how="left", maintain_order="left")
            joined = joined.join(tags, on="id", how="left", maintain_order="left")
            joined = joined.with_columns(pl.col("in_filter").fill_null(pl.col("amount")), category_name=name)
            yield joined.with_columns(amounts, confidence=confidence).select(self.headings)


CUSTOMER_EXPORT = Export(
    "customers", {name: name for name in ("id", "name", "trading_name", "abn", "industry", "state", "is_sample")}
)
TRANSACTION_EXPORT = TransactionExport(
    "transactions",
    {
        "id": "id",
        "customer": "customer__name",
        "industry": "customer__industry",
        "bank": "account__bank",
        "account": "account__number",
        **{name: name for name in ("date", "amount", "currency", "description", "balance", "category", "source")},
        "confidence": "confidence",
        "counterparty": "counterparty__name",
    },
    amounts={"amount", "balance"},
)
