"""Reading another system's predictions: a table, or documents shaped like our own answer."""

import json
from collections.abc import Mapping

import polars as pl

from core.errors import InputError
from core.text import compact
from transactions.formats.compression import unpack
from transactions.formats.encoding import ascii_head
from transactions.formats.json_fields import Fields, parse
from transactions.formats.reading import ReadError
from transactions.formats.tables import read_table
from transactions.formats.text import quote

CATEGORY_HEADINGS = ("FinalClassification", "predicted", "prediction", "category")
NOT_GIVEN = ["n/a", "na", "nan", "null", "none", "-"]
COLUMNS = ("Sha", "category", "Confidence", "ApplicationId")


def read_predictions(data: bytes, categories: Mapping[str, str]) -> pl.DataFrame:
    """Parse a file into unique rows of `sha`, `application`, `predicted` and `confidence`.

    `categories` maps each category code to its name. The file may use either.
    """
    is_json = ascii_head(unpack(data)).startswith(("{", "["))
    rows = _from_documents(data) if is_json else _from_table(data)
    if rows.is_empty():
        raise InputError("The file has no predictions.")
    for column in ("Sha", "category"):
        _refuse_first(rows.filter(pl.col(column).is_null()), f"this prediction has no {column}.")
    codes = {compact(spelling): code for code, name in categories.items() for spelling in (name, code)}
    known = {text: codes.get(compact(text)) for text in rows["category"].unique()}
    rows = rows.with_columns(predicted=pl.col("category").replace_strict(known, return_dtype=pl.String))
    _refuse_first(rows.filter(pl.col("predicted").is_null()), "{} is not the code or name of a category.", "category")

    # A spreadsheet turns an id such as 41007 into the number 41007.0.
    ids = pl.col("Sha", "ApplicationId").str.replace(r"^([0-9]+)\.0$", "${1}")
    rows = rows.with_columns(ids, confidence=_confidences(rows))
    rows = rows.unique(["Sha", "ApplicationId", "predicted", "confidence"], keep="first", maintain_order=True)
    repeated = rows.filter(~pl.struct("Sha", "ApplicationId").is_first_distinct())
    _refuse_first(repeated, "{} already has another prediction. Add an ApplicationId to tell them apart.", "Sha")
    return rows.select("predicted", "confidence", sha="Sha", application="ApplicationId")


def _from_table(data: bytes) -> pl.DataFrame:
    table = read_table(data, required=["Sha"], text=["Sha", "Confidence", "ApplicationId", *CATEGORY_HEADINGS])
    heading = next((name for name in CATEGORY_HEADINGS if name in table.columns), None)
    if heading is None:
        raise InputError("The header has no FinalClassification or Category column.")
    table = table.with_columns(category=heading)
    columns = (pl.col(name) if name in table.columns else pl.lit(None, pl.String).alias(name) for name in COLUMNS)
    return table.select(*columns, place=pl.format("Line {}", "line"))


def _from_documents(data: bytes) -> pl.DataFrame:
    """One document, a list of them, or one on each line as `classify` prints them."""
    try:
        parsed = parse(unpack(data))[0]
    except ReadError as error:
        try:
            parsed = [json.loads(line) for line in unpack(data).splitlines() if line.strip()]
        except (ValueError, RecursionError):
            raise error from None
    rows = []
    for number, value in enumerate(parsed if isinstance(parsed, list) else [parsed], start=1):
        document = Fields(value, f"Document {number}")
        for at, entry in enumerate(document.items("Transactions"), start=1):
            row = Fields(entry, f"Document {number}, transaction {at}")
            values = (row.text(key) for key in ("Sha", "FinalClassification", "Confidence"))
            rows.append((*values, document.text("ApplicationId"), row.place))
    return pl.DataFrame(rows, schema=dict.fromkeys((*COLUMNS, "place"), pl.String), orient="row")


def _confidences(rows: pl.DataFrame) -> pl.Series:
    """From 0 to 1. They are percentages where they say so, or where most are above 1."""
    rows = rows.with_columns(pl.col("Confidence").str.to_lowercase().replace(NOT_GIVEN, None))
    text = pl.col("Confidence").str.replace_all(r"\s", "").str.replace(",", ".", literal=True)
    number = text.str.strip_suffix("%").cast(pl.Float64, strict=False)
    in_percent = text.str.ends_with("%") | ((number > 1).mean() > 0.5)
    shares = rows.select(pl.when(in_percent).then(number / 100).otherwise(number)).to_series()
    unreadable = rows["Confidence"].is_not_null() & ~shares.is_between(0, 1).fill_null(False)
    _refuse_first(rows.filter(unreadable), "the confidence {} is not a number from 0 to 1.", "Confidence")
    return shares


def _refuse_first(faulty: pl.DataFrame, cause: str, column: str = "place") -> None:
    for row in faulty.head(1).to_dicts():
        raise InputError(f"{row['place']}: {cause.format(quote(row[column]))}")
