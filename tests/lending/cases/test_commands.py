import json
from datetime import date, timedelta

import polars as pl
import pytest
from click.testing import CliRunner

from casemanager.commands import analyse, scorecard
from core.errors import InputError
from core.money import to_cents
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from tests.factories import statement_file
from tests.lending.cases.bakery import bakery_rows
from transactions.ledger.models import Transaction

END = date(2026, 12, 31)
YEAR = bakery_rows(END)


def run(module, *arguments):
    return json.loads(CliRunner().invoke(module.command, list(map(str, arguments)), catch_exceptions=False).stdout)


@pytest.fixture
def analysed(installed, tmp_path):
    def of(*files):
        paths = [tmp_path / f"{name}.csv" for name, _ in zip("abcd", files, strict=False)]
        for path, rows in zip(paths, files, strict=True):
            path.write_bytes(rows if isinstance(rows, bytes) else statement_file(rows).getvalue())
        return run(analyse, *paths)

    return of


@pytest.mark.parametrize("bank", ["CommBank", "Westpac"])
def test_a_simulated_business_gets_its_true_figures(analysed, bank):
    simulation = simulate(customers=1, months=7, seed=8, end=END, bank=bank, scenarios=["stacked"], simple=True)
    [business] = simulation.businesses
    found = analysed(*(bank_csv(simulation.rows, account) for account in business.accounts if account.supplied))
    for key in ("transactions", "own_transfer_pairs", "dishonours", "active_lenders", "negative_days"):
        assert found[key] == getattr(business.figures, key), key
    assert to_cents(found["true_revenue"]) == pytest.approx(business.figures.true_revenue, rel=0.02)
    assert (found["reconciled"], Transaction.objects.count()) == (True, 0)


def test_overlapping_files_of_one_account_count_their_rows_once(analysed):
    whole, parts = analysed(YEAR), analysed(YEAR[60:], YEAR[:90])
    assert [parts[key] for key in ("transactions", "average_daily_balance")] == [156, whole["average_daily_balance"]]


def test_a_month_missing_between_two_files_is_a_gap(analysed):
    found = analysed(YEAR[:60], YEAR[72:])
    assert (len(found["gaps"]), found["largest_affordable_loan"]) == (1, None)
    assert "No statement covers" in found["not_known"]["largest_affordable_loan"]


def test_an_altered_amount_is_a_break_and_never_joins_its_original(analysed):
    forged = [*YEAR[:30], (YEAR[30][0], 9500, *YEAR[30][2:]), *YEAR[31:]]
    found = analysed(forged)
    assert (found["reconciled"], [place["line"] for place in found["breaks"]]) == (False, [32])
    with pytest.raises(InputError, match=r"b\.csv: line 32"):
        analysed(YEAR, forged)


def test_a_copy_that_leaves_out_a_row_is_refused_as_an_import_would_hold_it(analysed):
    with pytest.raises(InputError, match=r"a\.csv: line 32 is not in another file"):
        analysed(YEAR, [*YEAR[:30], *YEAR[31:]])


def test_the_scorecard_ranks_loans_and_sees_no_later_rows(tmp_path):
    loans = pl.DataFrame({"customer": range(30), "date": END, "amount": 9000, "term_months": 12})
    loans = loans.with_columns(defaulted=(pl.col("customer") < 8).cast(int))
    rows = [
        (customer, *row) for customer in range(30) for row in bakery_rows(END, weeks=20, opening=300 * customer - 4000)
    ]
    rows = pl.DataFrame(rows, schema=["customer", "date", "amount", "description", "balance"], orient="row")
    later = rows.with_columns(date=pl.lit(str(END + timedelta(days=5))), balance=pl.lit(-(10**6), pl.Int64))
    tables = {"loans": loans, "unseen": loans.drop("defaulted"), "rows": rows, "more": pl.concat([rows, later])}
    for name, table in tables.items():
        table.write_csv(tmp_path / name)

    def predict(*test):
        train = tmp_path / "loans", tmp_path / "rows"
        report = run(
            scorecard, "--train", *train, "--test", *(tmp_path / one for one in test), "--predictions", tmp_path / "out"
        )
        return report, pl.read_csv(tmp_path / "out")

    (report, first), (_, second) = predict("loans", "rows"), predict("unseen", "more")
    assert report["auc"] == 1
    assert first.columns == ["customer", "default_probability"]
    assert first.equals(second)
