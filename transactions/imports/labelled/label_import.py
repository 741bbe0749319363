"""Importing labels that were given elsewhere, such as in an accounting package. It never adds or changes a row."""

from typing import IO, NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction
from django.template.defaultfilters import pluralize

from core.db import bulk
from core.errors import InputError
from core.text import compact, compact_column
from transactions.formats.compression import unpack
from transactions.formats.dates import EITHER_ORDER
from transactions.formats.readers import TABLE_READER, read, recognise
from transactions.formats.reading import DateOrder, ReadError
from transactions.formats.text import quote
from transactions.imports.read_uploads import reader_settings
from transactions.ledger.labels import check_categories, label_locked, lock
from transactions.ledger.models import Account, Action, Category, Customer, Transaction
from transactions.review.corrections import ActionResult, finish_labelling

LARGEST_BYTES, MOST_ROWS = 32 * 2**20, 200_000
SAME_ROW = ["customer_id", "date", "amount", "wording"]
LINES_NAMED = 5
READERS = (TABLE_READER, "tabular.workbook", "tabular.html", "json_files", "qif")
GUESSERS = (Transaction.Source.MODEL.value, Transaction.Source.RULE.value)
MIN_SHARED_CHARS = 4


class LabelImportResult(NamedTuple):
    """Of the file's rows, people had already labelled those that were `kept`, and no person those that were `guessed`.

    `missing_lines` matched no stored row.
    """

    done: ActionResult | None
    kept: int
    guessed: int
    missing_lines: list[int]

    @property
    def missing(self) -> int:
        return len(self.missing_lines)

    @property
    def message(self) -> str:
        said = [self.done.message if self.done else "No stored row needed a label."]
        if self.kept:
            said.append(
                f"{self.kept:,} that people had already labelled {pluralize(self.kept, 'was,were')} left alone."
            )
        if self.guessed:
            said.append(
                f"{self.guessed:,} whose Source is the model or a rule {pluralize(self.guessed, 'was,were')} passed "
                "over. To vouch for one, change its Source to person."
            )
        if self.missing:
            lines = ", ".join(map(str, self.missing_lines[:LINES_NAMED])) + "…" * (self.missing > LINES_NAMED)
            said.append(
                f"{self.missing:,} matched no stored row (line{pluralize(self.missing)} {lines}). "
                "Upload the statement for those days, then import the labels again."
            )
        return " ".join(said)


def import_labels(
    file: IO[bytes],
    *,
    by: User,
    customer: Customer | None,
    account: Account | None = None,
    date_order: DateOrder | None = None,
    overwrite: bool = False,
) -> LabelImportResult:
    """Label the stored rows that the file holds. A fault anywhere in the file changes nothing."""
    labels = read_labels(file, date_order)
    with transaction.atomic():
        found = _match_stored_rows(labels, by=by, customer=customer, account=account)
        return _apply_labels(found, by=by, overwrite=overwrite)


def read_labels(file: IO[bytes], date_order: DateOrder | None) -> pl.DataFrame:
    """The file's rows, with the code of each one's category as `given`. That is null where the file gives none."""
    if File(file).size > LARGEST_BYTES:
        raise InputError(f"A file of labels can be {LARGEST_BYTES // 2**20} MB. Divide it by customer or by year.")
    data = unpack(file.read(), ceiling=LARGEST_BYTES)
    if recognise(data) not in READERS:
        raise ReadError("A file of labels is a table with a Category column, a QIF file or an application document.")
    reading = read(data, date_order=date_order, **reader_settings())
    if any(EITHER_ORDER in warning for warning in reading.warnings):
        raise ReadError("Every date in the file could be day first or month first. Choose its date order.")
    rows = reading.rows.sort("line", maintain_order=True)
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


def _match_stored_rows(
    labels: pl.DataFrame, *, by: User, customer: Customer | None, account: Account | None
) -> pl.DataFrame:
    """A row of the file is a stored one when their customer, date and amount agree, and no other could be meant."""
    labels = _with_customers(labels, by=by, customer=customer)
    period = Transaction.objects.ready().filter(date__range=(labels["date"].min(), labels["date"].max()))
    period = period.filter(account=account) if account else period
    customers = labels["customer_id"].drop_nulls().unique().to_list()
    stored = bulk.load_where_in(period, "customer", customers, "id", "customer_id", "date", "amount", "description")
    return _pair_rows(labels, stored)


def _apply_labels(found: pl.DataFrame, *, by: User, overwrite: bool) -> LabelImportResult:
    """`found` is the file's rows, with the `id` of each one's stored row if it has one."""
    given = found.drop_nulls("given")
    found = given.filter(~pl.col("category_source").str.to_lowercase().is_in(GUESSERS).fill_null(False))
    matched = found.drop_nulls("id").select("id", "given")
    rows = lock(Transaction.objects.filter(pk__in=bulk.id_list(matched["id"]))).join(matched, on="id").sort("id")
    changes = rows.filter(pl.col("label_id").is_null() | (overwrite & (pl.col("given") != pl.col("category_id"))))
    done = finish_labelling(label_locked(changes, by=by, kind=Action.Kind.IMPORT)) if len(changes) else None
    return LabelImportResult(
        done,
        kept=len(rows) - len(changes),
        guessed=len(given) - len(found),
        missing_lines=found.filter(pl.col("id").is_null())["line"].sort().to_list(),
    )


def _pair_rows(labels: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`labels` with the `id` of each one's stored row, if it has one. Identical rows are paired in order."""
    wording, nth = compact_column(pl.col("description")), pl.int_range(pl.len()).over(SAME_ROW)
    stored = stored.sort("id").with_columns(wording=wording).with_columns(nth=nth).drop("description")
    labels = _in_stored_wording(labels.with_columns(wording=wording), stored)
    found = labels.with_columns(nth=nth).join(stored, on=[*SAME_ROW, "nth"], how="left")
    # Whatever its words, a row is the stored one if each is the only one left of that day and amount.
    payment = SAME_ROW[:-1]
    ours = found.filter(pl.col("id").is_null()).select(payment).unique(keep="none")
    theirs = stored.join(found, on="id", how="anti").unique(payment, keep="none").select(*payment, only="id")
    return found.join(ours.join(theirs, on=payment), on=payment, how="left").with_columns(id=pl.coalesce("id", "only"))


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
