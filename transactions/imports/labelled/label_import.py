"""Importing history that was labelled elsewhere, such as in an accounting package."""

from typing import IO, Any, NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction
from django.template.defaultfilters import pluralize

from core.db import bulk
from core.errors import InputError
from core.text import compact, compact_column
from transactions.formats.reading import ReadError
from transactions.formats.text import quote
from transactions.imports import remembered_layouts, uploads
from transactions.ledger.labels import check_categories, label_locked, lock
from transactions.ledger.models import Action, Category, Customer, Statement, Transaction
from transactions.review.corrections import ActionResult, finish_labelling

LARGEST_BYTES, MOST_ROWS = 32 * 2**20, 200_000
SAME_ROW = ["customer_id", "date", "amount", "wording"]
SAME_LINE = ["line", "date", "amount"]
MIN_SHARED_CHARS = 4


class LabelImportResult(NamedTuple):
    """`missing` rows were not stored. They come in as `statement`, and get their labels when that is ready."""

    done: ActionResult | None
    kept: int
    missing: int
    statement: Statement | None = None

    @property
    def message(self) -> str:
        said = [self.done.message if self.done else "No stored row needed a label."]
        if self.kept:
            said.append(
                f"{self.kept:,} that people had already labelled {pluralize(self.kept, 'was,were')} left alone."
            )
        if self.missing and self.statement:
            said.append(f"{self.missing:,} not yet stored will get their labels once the file is imported.")
        elif self.missing:
            said.append(f"{self.missing:,} matched no stored row.")
        return " ".join(said)


def import_labels(
    file: IO[bytes], filename: str, *, by: User, customer: Customer | None, overwrite: bool = False, **options: Any
) -> LabelImportResult:
    """Label the stored rows that the file holds, and import it as a statement if it holds others too.

    `options` are those of `uploads.receive`. A fault anywhere in the file changes nothing.
    """
    if File(file).size > LARGEST_BYTES:
        raise InputError(f"A file of labels can be {LARGEST_BYTES // 2**20} MB. Divide it by customer or by year.")
    labels = read_labels(file, options)
    with transaction.atomic():
        found = _match_stored_rows(labels, by=by, customer=customer)
        if not found.drop_nulls("given")["id"].has_nulls():
            return _apply_labels(found, by=by, overwrite=overwrite)
        statement, _ = uploads.receive(file, filename, by=by, customer=customer, **options)
        if statement.status == Statement.Status.READY:
            return label_own_rows(statement, labels, by=by, overwrite=overwrite)
        asked = {"labelled": True, "overwrite": overwrite}
        Statement.objects.filter(pk=statement.pk).update(options=statement.options | asked)
        return _apply_labels(found, by=by, overwrite=overwrite)._replace(statement=statement)


def read_labels(file: IO[bytes], options: dict[str, Any]) -> pl.DataFrame:
    """The file's rows, with the code of each one's category as `given`. That is null where the file gives none."""
    rows = pl.concat(reading.rows for reading in remembered_layouts.read_parts(file, options)).sort(
        "line", maintain_order=True
    )
    if len(rows) > MOST_ROWS:
        raise InputError(f"A file of labels can have {MOST_ROWS:,} rows. Divide it by customer or by year.")
    rows = rows.with_columns(pl.col("category").str.strip_chars().replace("", None))
    firsts = rows.drop_nulls("category").unique("category", keep="first", maintain_order=True)
    if firsts.is_empty():
        raise ReadError("No row has a category. The file needs a column headed Category.")
    known = {compact(name): each for each in Category.objects.all() for name in (each.name, each.code)}
    if unknown := [
        (line, name) for line, name in firsts.select("line", "category").rows() if compact(name) not in known
    ]:
        others = f" Nor are: {', '.join(quote(name) for _, name in unknown[1:6])}." if unknown[1:] else ""
        raise ReadError(
            f"{quote(unknown[0][1])} is not the name or code of a category.{others} "
            "Correct the file, or ask an admin to add the category.",
            unknown[0][0],
        )
    categories = {name: known[compact(name)].merged_into or known[compact(name)] for name in firsts["category"]}
    _check_signs(rows, categories)
    codes = {name: category.code for name, category in categories.items()}
    return rows.with_columns(given=pl.col("category").replace_strict(codes, default=None))


def _match_stored_rows(labels: pl.DataFrame, *, by: User, customer: Customer | None) -> pl.DataFrame:
    """A row of the file is a stored one when their customer, date, amount and description agree."""
    labels = _with_customers(labels, by=by, customer=customer)
    period = Transaction.objects.ready().filter(date__range=(labels["date"].min(), labels["date"].max()))
    customers = labels["customer_id"].drop_nulls().unique().to_list()
    stored = bulk.load_where_in(period, "customer", customers, "id", "customer_id", "date", "amount", "description")
    return _pair_rows(labels, stored)


@transaction.atomic
def label_own_rows(statement: Statement, labels: pl.DataFrame, *, by: User, overwrite: bool) -> LabelImportResult:
    """Label the rows of an imported file. They are matched by line number, so their descriptions may differ."""
    visible = Transaction.objects.visible_to(by)
    added = bulk.load(visible.filter(statement=statement), "id", *SAME_LINE)
    seen = statement.sightings.filter(transaction__in=visible.filter(account__coverages__statement=statement))
    already_there = bulk.load(seen, "line", id="transaction_id", date="transaction__date", amount="transaction__amount")
    nth = pl.int_range(pl.len()).over(SAME_LINE)  # A JSON document may be written on one line.
    stored = pl.concat([added, already_there], how="diagonal").sort("id").with_columns(nth=nth)
    found = labels.with_columns(nth=nth).join(stored, on=[*SAME_LINE, "nth"], how="left")
    return _apply_labels(found, by=by, overwrite=overwrite)


def _apply_labels(found: pl.DataFrame, *, by: User, overwrite: bool) -> LabelImportResult:
    """`found` is the file's rows, with the `id` of each one's stored row if it has one."""
    found = found.drop_nulls("given")
    matched = found.drop_nulls("id").select("id", "given")
    rows = lock(Transaction.objects.filter(pk__in=bulk.id_list(matched["id"]))).join(matched, on="id").sort("id")
    changes = rows.filter(pl.col("label_id").is_null() | (overwrite & (pl.col("given") != pl.col("category_id"))))
    done = finish_labelling(label_locked(changes, by=by, kind=Action.Kind.IMPORT)) if len(changes) else None
    return LabelImportResult(done, kept=len(rows) - len(changes), missing=len(found) - len(matched))


def _pair_rows(labels: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`labels` with the `id` of each one's stored row, if it has one. Identical rows are paired in order."""
    wording, nth = compact_column(pl.col("description")), pl.int_range(pl.len()).over(SAME_ROW)
    stored = stored.sort("id").with_columns(wording=wording).with_columns(nth=nth).drop("description")
    labels = _in_stored_wording(labels.with_columns(wording=wording), stored)
    return labels.with_columns(nth=nth).join(stored, on=[*SAME_ROW, "nth"], how="left")


def _in_stored_wording(labels: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Replace a description with the stored one where exactly one contains it, or is contained in it.

    Accounting packages add a payee to the bank's text, or cut it short.
    """
    theirs, ours = pl.col("wording"), pl.col("stored")
    reworded = labels.select(SAME_ROW).unique().join(stored, on=SAME_ROW, how="anti")
    pairs = reworded.join(stored.select(SAME_ROW).unique().rename({"wording": "stored"}), on=SAME_ROW[:-1])
    clear = pairs.filter(
        theirs.str.contains(ours, literal=True) | ours.str.contains(theirs, literal=True),
        pl.min_horizontal(theirs.str.len_chars(), ours.str.len_chars()) >= MIN_SHARED_CHARS,
    ).unique(SAME_ROW, keep="none")
    labels = labels.join(clear, on=SAME_ROW, how="left", maintain_order="left")
    return labels.with_columns(wording=pl.coalesce(ours, theirs))


def _with_customers(labels: pl.DataFrame, *, by: User, customer: Customer | None) -> pl.DataFrame:
    names = labels["customer"].drop_nulls().unique().to_list()
    if customer:
        if len(names) > 1:
            raise InputError(f"The file names {len(names):,} customers, so do not choose one.")
        return labels.with_columns(customer_id=pl.lit(customer.pk, pl.Int64))
    if not names:
        raise InputError("The file names no customer. Choose whose it is.")
    name, in_file = pl.col("name").str.to_lowercase(), pl.col("customer").str.to_lowercase()
    visible = bulk.load(Customer.objects.visible_to(by).filter(is_sample=False), "name", "id")
    known = visible.with_columns(key=name).join(labels.select(key=in_file), on="key", how="semi")
    if (twins := known.filter(pl.col("key").is_duplicated())).height:
        raise InputError(f"Several customers are called {quote(twins['name'][0])}. Import from the right one's page.")
    ids = in_file.replace_strict(known["key"], known["id"], default=None, return_dtype=pl.Int64)
    return labels.with_columns(customer_id=ids)


def _check_signs(rows: pl.DataFrame, categories: dict[str, Category]) -> None:
    signs = rows.drop_nulls("category").select("line", "category", pl.col("amount").sign())
    for line, name, sign in signs.unique(["category", "amount"], keep="first", maintain_order=True).iter_rows():
        try:
            check_categories(pl.DataFrame({"given": [categories[name].code], "amount": [sign]}))
        except InputError as error:
            raise ReadError(str(error), line) from None
