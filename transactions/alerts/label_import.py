"""Importing fraud labels from a table that names stored transactions."""

import polars as pl
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from core.db import bulk
from core.errors import InputError
from core.text import compact_column
from ml.symbolic.tables import parse_labels
from transactions.alerts.fraud_labels import label_rows
from transactions.alerts.models import FraudLabel
from transactions.alerts.rule_features import LabelCounts
from transactions.formats.tables import read_table
from transactions.ledger.models import Transaction

MAX_BYTES = 20 * 2**20
MAX_LABELS = 50_000
KEY_TYPES: dict[str, list[type[pl.DataType]]] = {"id": [pl.Int64], "date": [pl.Date], "amount": [pl.Int64, pl.Float64]}
TEXT_KEYS = ("external_id", "customer", "description")


def import_fraud_labels(file: "UploadedFile[bytes]", *, by: User) -> LabelCounts:
    """Store all of a file's labels or none of them, and count those that were not there already."""
    if (file.size or 0) > MAX_BYTES:
        raise InputError(f"A file of fraud labels may be at most {MAX_BYTES // 2**20} MB.")
    table = read_table(
        file.read(),
        required=["fraud"],
        optional=["id", "date", "amount"],
        text=TEXT_KEYS,
        usual_order=settings.DATE_ORDER,
    )
    table = table.with_columns(fraud=parse_labels(table, "fraud")).drop_nulls("fraud")
    if not 0 < len(table) <= MAX_LABELS:
        raise InputError(f"The file has {len(table):,} labels. It needs between 1 and {MAX_LABELS:,}.")
    labels = _matched(table, by=by)
    if line := _first_line(labels, pl.col("fraud") != pl.col("fraud").first().over("row")):
        raise InputError(f"Line {line} contradicts an earlier line about the same transaction.")
    verdict = (
        pl.when("fraud")
        .then(pl.lit(FraudLabel.Verdict.FRAUD.value))
        .otherwise(pl.lit(FraudLabel.Verdict.GENUINE.value))
    )
    return _store(labels.select("row", verdict=verdict).unique(), by=by)


def _matched(table: pl.DataFrame, *, by: User) -> pl.DataFrame:
    """Match each line to a transaction, whose id is added as `row`. A date or amount given with an id must agree."""
    keys = _keys(table)
    lines = table.select("line", "fraud", *(_comparable(table, key) for key in keys))
    rows = bulk.load_where_in(
        Transaction.objects.visible_to(by),
        keys[0],
        lines[keys[0]].drop_nulls().unique().to_list(),
        *("id", "external_id", "date", "amount", "description"),
        customer="customer__name",
    )
    rows = rows.select(*(_text_key(key) if key in ("customer", "description") else key for key in keys), row="id")
    matched = lines.join(rows, on=keys, how="left").sort("line")
    if line := _first_line(matched, pl.col("row").is_null()):
        raise InputError(f"Line {line}: no stored transaction has this {', '.join(keys)}. Money out is negative.")
    # Identical rows, such as a card charged twice, are fine where the file lists each of them.
    if line := _first_line(matched, pl.col("row").n_unique().over(keys) > pl.col("line").n_unique().over(keys)):
        raise InputError(f"Line {line} fits more than one transaction. Add an id, customer or description column.")
    return matched


def _first_line(lines: pl.DataFrame, fault: pl.Expr) -> int | None:
    return next(iter(lines.filter(fault)["line"]), None)


def _keys(table: pl.DataFrame) -> list[str]:
    filled = [name for name in table.columns if table[name].null_count() < len(table)]
    if "id" in filled:
        return [key for key in ("id", "date", "amount") if key in filled]
    if "external_id" in filled:
        return [key for key in ("external_id", "customer", "date", "amount") if key in filled]
    if "date" in filled and "amount" in filled:
        return [key for key in ("amount", "date", "customer", "description") if key in filled]
    raise InputError("Name each transaction by an id column, an external_id column, or date and amount columns.")


def _comparable(table: pl.DataFrame, key: str) -> pl.Expr:
    if key in TEXT_KEYS:
        return pl.col(key) if key == "external_id" else _text_key(key)
    if table[key].dtype not in KEY_TYPES[key]:
        raise InputError(f"The {key} column holds something other than {key}s.")
    return (pl.col(key).cast(pl.Float64) * 100).round().cast(pl.Int64, strict=False) if key == "amount" else pl.col(key)


def _text_key(key: str) -> pl.Expr:
    return compact_column(pl.col(key).fill_null(""))


@transaction.atomic
def _store(labels: pl.DataFrame, *, by: User) -> LabelCounts:
    known = bulk.load_where_in(
        FraudLabel.objects.in_force(), "transaction", labels["row"].to_list(), "verdict", row="transaction_id"
    )
    new = labels.join(known, on=["row", "verdict"], how="anti").sort("row")
    rows = {verdict: new.filter(verdict=verdict.value)["row"].to_list() for verdict in FraudLabel.Verdict}
    for verdict, ids in rows.items():
        label_rows(ids, verdict, source=FraudLabel.Source.IMPORT, by=by)
    return LabelCounts(len(rows[FraudLabel.Verdict.FRAUD]), len(rows[FraudLabel.Verdict.GENUINE]))
