"""Comparing a part with the stored rows, and applying what a person has chosen where they disagree."""

from typing import NamedTuple

import polars as pl

from core.db import bulk
from transactions.alerts.models import FraudLabel
from transactions.formats.reading import ACCOUNT_KEY
from transactions.imports import conflicts, dedupe, twins
from transactions.imports.models import Part
from transactions.imports.row_order import with_places
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Account, Coverage, Statement, Transaction


class ComparedRows(NamedTuple):
    """A part's rows: those to add, those that are stored already, and those that gave way to other stored rows."""

    new: pl.DataFrame
    duplicates: pl.DataFrame
    left_out: pl.DataFrame


def compare_part(part: Part, accounts: pl.DataFrame, stored: pl.DataFrame) -> ComparedRows:
    """`accounts` and `stored` are from `load_ledger`. It sets the part's `holds` and `replaces`, and writes nothing."""
    incoming = load_part(part).join(accounts, on="account_id", maintain_order="left")
    periods = _periods(part)
    same_accounts = stored.filter(pl.col("account_id").is_in(part.account_ids))
    found, undecided = _resolve_twins(part.statement, dedupe.compare(incoming, same_accounts), periods)
    found = found._replace(new=with_places(found, incoming, same_accounts))
    left_out = _resolve_conflicts(part, found, undecided, periods, stored)
    new = found.new.join(left_out, on="row", how="anti").sort("account_id", "row").select(*incoming.columns, "place")
    duplicates = found.pairs.join(incoming, on="row").select("line", "account_id", transaction_id="id")
    return ComparedRows(new, duplicates, left_out)


def load_ledger(account_ids: list[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accounts, and all the stored rows of their customers.

    Revisions are read before rows, so an import that lands in between shows as a changed revision.
    """
    accounts = bulk.load(
        Account.objects.filter(pk__in=account_ids),
        *("customer_id", "bank", "revision"),
        account_id="id",
        industry="customer__industry",
        is_sample="customer__is_sample",
    )
    rows = Transaction.objects.ready().filter(customer__in=accounts["customer_id"].unique().to_list())
    compared = ("external_id", "bank_id", "other_date", "statement_id", "order")
    stored = load_rows(rows.in_order().order_by(), *compared, format="statement__format")
    return accounts, stored.sort("date", "order")


def load_part(part: Part) -> pl.DataFrame:
    rows = part.rows().with_columns(format=pl.lit(part.statement.format))
    schema = {**dict.fromkeys(ACCOUNT_KEY, pl.String), "account_id": pl.Int64}
    accounts = pl.DataFrame(part.accounts, schema=schema, orient="row")
    rows = rows.join(accounts, on=ACCOUNT_KEY, nulls_equal=True, how="left", maintain_order="left")
    if rows["account_id"].has_nulls():
        raise RuntimeError("A reader gave rows of an account that it did not list.")
    return rows.drop("customer", "account").with_row_index("row")


def _periods(part: Part) -> dedupe.ComparedPeriods:
    coverages = Coverage.objects.filter(account__in=part.account_ids, start__isnull=False)
    return dedupe.ComparedPeriods(
        incoming=bulk.load(coverages.filter(statement=part.statement), "account_id", "start", "end"),
        stored=bulk.load(coverages.ready(), "account_id", "statement_id", "start", "end"),
    )


def _resolve_twins(
    statement: Statement, found: dedupe.DedupeResult, periods: dedupe.ComparedPeriods
) -> tuple[dedupe.DedupeResult, pl.DataFrame]:
    """Apply the person's answers about rows that may be twins of stored ones, and return the pairs that have none."""
    found, alike = twins.find_twins(found, periods)
    same, different = (
        pl.col("line").is_in(statement.options.get(key, [])) for key in ("same_lines", "different_lines")
    )
    unanswered, keep = alike.filter(~same, ~different), statement.options.get("keep")
    found = found.minus(alike.filter(~same if keep == "both" else different))
    return found, unanswered.clear() if keep else unanswered


def _resolve_conflicts(
    part: Part,
    found: dedupe.DedupeResult,
    undecided: pl.DataFrame,
    periods: dedupe.ComparedPeriods,
    stored: pl.DataFrame,
) -> pl.DataFrame:
    """Apply the person's choice of rows to keep, and return the new rows to leave out.

    Where nobody has chosen yet, the conflicts and the `undecided` twins become the part's `holds`.
    """
    part.holds, part.replaces = [], []
    options = part.statement.options
    keep = options.get("keep")
    nothing = found.new.clear().with_columns(winner_id=0)
    if stored.is_empty() or keep == "both":
        return nothing
    clashes = conflicts.find_conflicts(found, periods)
    if keep == "stored":
        return clashes.extra
    fraud_labels = FraudLabel.objects.filter(transaction__account__in=part.account_ids)
    fraud_labelled = bulk.load(fraud_labels, "transaction_id").rename({"transaction_id": "id"})
    # A row may have been given a fraud label while the file was held.
    is_barred = options.get("spare_marked") and len(clashes.lacking.join(fraud_labelled, on="id"))
    if keep == "file" and not is_barred:
        part.replaces = clashes.lacking["id"].to_list()
    else:
        unconfirmed = found.new.filter(~pl.col("account_id").is_in(options.get("rightly_placed", [])))
        misplaced = conflicts.find_wrong_accounts(unconfirmed, stored)
        disputed = conflicts.describe_conflicts(clashes, fraud_labelled=fraud_labelled["id"])
        part.holds = [*misplaced, *twins.describe_twins(undecided), *disputed]
    return nothing
