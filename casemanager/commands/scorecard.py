"""`casemanager scorecard`: fit a scorecard to one book of loans, and score another."""

import json
from pathlib import Path
from typing import Any

import click
import polars as pl

from casemanager.commands.files import FILE, OUTPUT, check_output, errors_prefixed_with, write_predictions
from core.errors import InputError
from lending.cases.loan_tables import raise_where, read_columns
from lending.cashflow.loans import Loan
from lending.cashflow.trends import Floats
from lending.scoring.features import compute_features
from lending.scoring.fit_scorecard import auc, fit_scorecard
from lending.scoring.past_loans import histories
from lending.scoring.scorecard import default_probability


@click.command()
@click.option("--train", required=True, type=(FILE, FILE), metavar="LOANS ROWS", help="Loans with known outcomes.")
@click.option("--test", required=True, type=(FILE, FILE), metavar="LOANS ROWS", help="Loans to score.")
@click.option("--predictions", type=OUTPUT, help="Where to write a CSV of them.")
def command(train: tuple[Path, Path], test: tuple[Path, Path], predictions: Path | None) -> None:
    """Fit and test a scorecard on loan outcomes.

    LOANS has customer, date, amount, term_months, defaulted, and monthly_repayment or rate. ROWS has customer, date,
    amount, description and balance. Only rows from before a loan's date are used. No other column reaches the model.
    """
    check_output(predictions, inputs=[*train, *test])
    known, known_features = read_loans(*train, outcomes=["defaulted"])
    unseen, unseen_features = read_loans(*test, outcomes=[])
    defaulted = known["defaulted"].to_numpy()
    fit = fit_scorecard(known_features, defaulted)
    scores = fit.scorecard.score(unseen_features)
    if predictions:
        write_predictions(predictions, unseen.select("customer", default_probability=default_probability(scores)))

    report: dict[str, Any] = {"loans": len(known), "defaults": int(defaulted.sum()), "test_loans": len(unseen)}
    report["held_out_auc"] = auc(defaulted, fit.held_out)
    outcomes = unseen["defaulted"]
    if outcomes.drop_nulls().n_unique() == 2:
        report["auc"] = auc(outcomes.drop_nulls().to_numpy(), scores[outcomes.is_not_null().to_numpy()])
    click.echo(json.dumps(report | {"scorecard": fit.scorecard.to_dict()}))


def read_loans(loans_path: Path, rows_path: Path, *, outcomes: list[str]) -> tuple[pl.DataFrame, dict[str, Floats]]:
    with errors_prefixed_with(loans_path):
        loans = read_columns(loans_path.read_bytes(), needed=["customer", "date", "amount", *outcomes])
        raise_where(loans, pl.col("amount") <= 0, "amount should be above zero")
        unpriced = pl.col("monthly_repayment").is_null() & pl.col("term_months").is_null()
        raise_where(loans, unpriced, "a loan needs a monthly_repayment or a term_months")
    with errors_prefixed_with(rows_path):
        rows = read_columns(rows_path.read_bytes(), needed=["customer", "date", "amount"])
        rows = rows.select("customer", "date", "amount", "balance", pl.col("description").fill_null(""))
        repayments = [
            stated or Loan(amount, term, rate or 0).monthly_repayment
            for amount, term, rate, stated in loans.select("amount", "term_months", "rate", "monthly_repayment").rows()
        ]
        history = histories(loans.with_columns(repayment=pl.Series(repayments, dtype=pl.Int64)), rows)
        unmeasured = int((history.months["days"].sum(-1) == 0).sum())
        if unmeasured == len(loans):
            raise InputError(f"No row is dated before a loan of its customer in {loans_path}.")
    if unmeasured:
        click.echo(f"{loans_path}: {unmeasured:,} loans have no earlier rows, and score as a typical loan.", err=True)
    return loans, compute_features(history)
