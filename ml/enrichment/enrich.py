"""Enrich bank transactions, offline."""

import polars as pl

from ml.enrichment import references
from ml.enrichment.describe import ACCOUNT, COLUMNS, STRATA_PLAN, describe
from ml.enrichment.lists import Lists, default_lists
from ml.enrichment.matching import search_tables
from ml.enrichment.ownership import tag_own_rows
from ml.enrichment.recurrence import SERIES, recurrences
from ml.enrichment.text import fold, mask_digits, part_at_case_changes

NUMBERED_PARTIES = {ACCOUNT: references.account_digits, STRATA_PLAN: references.strata_plan_digits}
EXTRAS = ("reference", "abn", "recurrence")
DESCRIPTION = pl.col("description").fill_null("")
CREDIT = (pl.col("amount") > 0).fill_null(False)


def enrich(
    rows: pl.DataFrame, *, lists: Lists | None = None, history: pl.DataFrame | None = None, extras: bool = True
) -> pl.DataFrame:
    """Return the rows, in order, with the string columns `COLUMNS` and `EXTRAS`. An empty string means none.

    Rows need `customer`, `date`, `amount` and `description`, and may have each customer's `own_names` and
    `own_accounts`. `history` is the customers' earlier rows (`customer`, `date`, `amount`, `counterparty`), and only
    informs recurrence. `extras=False` leaves out the columns that cost work for every row and that no model reads.
    """
    rows = rows.drop(*COLUMNS, *EXTRAS, strict=False)
    rows = tag_own_rows(rows.hstack(_describe_rows(rows, lists=lists or default_lists())))
    if not extras:
        return rows
    rows = rows.with_columns(
        reference=references.reference(DESCRIPTION), abn=references.abn(DESCRIPTION), credit=CREDIT
    )
    known = [rows] if history is None or history.is_empty() else [rows, history.with_columns(credit=CREDIT)]
    cadences = recurrences(pl.concat([frame.select(*SERIES, "date") for frame in known], how="vertical_relaxed"))
    return (
        rows.join(cadences, on=SERIES, how="left", maintain_order="left")
        .with_columns(pl.col("recurrence").fill_null(""))
        .drop("credit")
    )


def _describe_rows(rows: pl.DataFrame, *, lists: Lists) -> pl.DataFrame:
    """Do the text work once for each distinct text, and spread the result over the rows."""
    numbered = search_tables(lists).numbered
    masked, masked_of_row = _distinct(rows.select(masked=mask_digits(DESCRIPTION, keep=numbered), credit=CREDIT))
    folded, folded_of_masked = _distinct(masked.select("credit", folded=fold(part_at_case_changes(pl.col("masked")))))
    described = describe(folded, lists=lists)[folded_of_masked.gather(masked_of_row)]

    # Masking has hidden the only name that an account or a strata plan has.
    counterparty = described["counterparty"]
    for prefix, digits in NUMBERED_PARTIES.items():
        if len(positions := (described["numbered"] == prefix).arg_true()):
            keys = rows.select("description")[positions].select(f"{prefix} " + digits(DESCRIPTION)).to_series()
            counterparty = counterparty.scatter(positions, keys.fill_null(counterparty.gather(positions)))
    return described.with_columns(counterparty).select(COLUMNS)


def _distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Return the distinct rows, and each row's position among them."""
    row = pl.int_range(pl.len(), dtype=pl.get_index_type())
    firsts = frame.with_columns(row=row).select(first=pl.col("row").first().over(frame.columns), row="row")
    is_first = firsts["first"] == firsts["row"]
    return frame.filter(is_first), (is_first.cum_sum() - 1).gather(firsts["first"])
