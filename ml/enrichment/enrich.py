"""Enrich bank transactions, offline."""

import polars as pl

from ml.enrichment import references
from ml.enrichment.describe import ACCOUNT, COLUMNS, STRATA_PLAN, describe
from ml.enrichment.listed_names import search_tables
from ml.enrichment.lists import Lists, default_lists
from ml.enrichment.ownership import tag_own_rows
from ml.enrichment.recurrence import CREDIT, recurrence_of
from ml.enrichment.text import lower_and_mask, mask_digits, mask_digits_except, may_hold, part_at_case_changes

NUMBERED_PARTIES = {ACCOUNT: references.account_digits, STRATA_PLAN: references.strata_plan_digits}
EXTRAS = ("reference", "abn", "recurrence")
DESCRIPTION = pl.col("description").fill_null("")


def enrich(
    rows: pl.DataFrame, *, lists: Lists | None = None, history: pl.DataFrame | None = None, extras: bool = True
) -> pl.DataFrame:
    """Return the rows, in order, with the string columns `COLUMNS` and `EXTRAS`. An empty string means none.

    Rows need `customer`, `date`, `amount` and `description`, and may have each customer's `own_names`, `owners`
    and `own_accounts`. `history` is the customers' earlier rows (`customer`, `date`, `amount`, `counterparty`), and
    only informs recurrence. `extras=False` leaves out `EXTRAS`, which cost work for every row.
    """
    rows = rows.drop(*COLUMNS, *EXTRAS, strict=False)
    lists = lists or default_lists()
    rows = tag_own_rows(rows.hstack(_describe_rows(rows, lists=lists)), lists=lists)
    if not extras:
        return rows
    abn = references.abns(rows["description"].fill_null(""))
    return rows.with_columns(
        reference=references.reference(DESCRIPTION), abn=abn, recurrence=recurrence_of(rows, history)
    )


def _describe_rows(rows: pl.DataFrame, *, lists: Lists) -> pl.DataFrame:
    """Do the text work once for each distinct text, and spread the result over the rows."""
    masked, masked_of_row = _distinct_masked(rows, keep=search_tables(lists).numbered)
    folded, folded_of_masked = _distinct(
        masked.select("credit", folded=lower_and_mask(part_at_case_changes(pl.col("masked"))))
    )
    described = describe(folded, lists=lists)[folded_of_masked.gather(masked_of_row)]

    # Masking has hidden the only name that an account or a strata plan has.
    counterparty = described["counterparty"]
    for prefix, digits in NUMBERED_PARTIES.items():
        if len(positions := (described["numbered"] == prefix).arg_true()):
            keys = rows.select("description")[positions].select(f"{prefix} " + digits(DESCRIPTION)).to_series()
            counterparty = counterparty.scatter(positions, keys.fill_null(counterparty.gather(positions)))
    return described.with_columns(counterparty).select(COLUMNS)


def _distinct_masked(rows: pl.DataFrame, *, keep: tuple[str, ...]) -> tuple[pl.DataFrame, pl.Series]:
    """Like `_distinct`, on the masked descriptions. The few rows that may hold a name to `keep` are masked again."""
    masked = rows.select(masked=mask_digits(DESCRIPTION), credit=CREDIT)
    distinct, of_row = _distinct(masked)
    suspect = distinct.with_columns(suspect=may_hold(pl.col("masked"), names=keep))["suspect"]
    if not suspect.any():
        return distinct, of_row
    positions = suspect.gather(of_row).arg_true()
    again = rows.select("description", "amount")[positions]
    added, of_again = _distinct(again.select(masked=mask_digits_except(DESCRIPTION, names=keep), credit=CREDIT))
    return pl.concat([distinct, added]), of_row.scatter(positions, of_again + distinct.height)


def _distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Return the distinct rows, and each row's position among them."""
    row = pl.int_range(pl.len(), dtype=pl.get_index_type())
    firsts = frame.with_columns(row=row).select(first=pl.col("row").first().over(frame.columns), row="row")
    is_first = firsts["first"] == firsts["row"]
    return frame.filter(is_first), (is_first.cum_sum() - 1).gather(firsts["first"])
