import json
from datetime import date, timedelta

import polars as pl
import pytest
from click.testing import CliRunner

from casemanager.cli import main

ROWS = pl.DataFrame(
    {
        "When": [date(2025, 1, 1) + timedelta(days=n) for n in range(280)],
        "Amount": [n * 37 % 101 + 0.5 for n in range(280)],
        "Type": ["Cash", "Card"] * 140,
    }
).with_columns(Fraud=((pl.col("Amount") > 60) & (pl.col("Type") == "Cash")).cast(int))


@pytest.fixture
def run(tmp_path):
    def run(train=ROWS, test=ROWS, *options):
        train.write_csv(tmp_path / "train.csv")
        test.write_csv(tmp_path / "test.csv")
        files = [f"--{name}={tmp_path / name}.csv" for name in ("train", "test", "predictions")]
        return CliRunner().invoke(main, ["rules", *files, "--target=fraud", "--effort=0.01", *options])

    return run


@pytest.mark.slow
def test_it_prints_the_front_and_flags_each_test_row(run, tmp_path):
    result = run(ROWS, ROWS.drop("Fraud").rename(str.upper).with_columns(pl.col("TYPE").str.to_uppercase()))

    report = json.loads(result.stdout)
    assert report["chosen"] == report["front"][-1]
    assert (report["chosen"]["complexity"], report["chosen"]["f1"]) == (5, 1)
    assert pl.read_csv(tmp_path / "predictions.csv")["flagged"].to_list() == ROWS["Fraud"].to_list()


def test_rules_can_use_the_parts_of_a_date(run):
    rows = ROWS.with_columns(Fraud=pl.col("When").dt.weekday() == 7)
    report = json.loads(run(rows, rows).stdout)
    assert (report["chosen"]["rule"], report["test"]["f1"]) == ("When_weekday > 6", 1)


def test_a_stray_word_does_not_turn_a_quantity_into_text(run):
    rows = ROWS.with_columns(ROWS["Amount"].cast(str).scatter(1, "unknown"), ROWS["Fraud"].clone().scatter(3, None))
    result = run(rows, rows)
    assert json.loads(result.stdout)["test"]["f1"] == 1
    assert "line 3: Amount is not a number" in result.stderr
    assert "blank fraud" in result.stderr


def test_any_value_can_be_named_as_the_positive_one(run):
    rows = ROWS.with_columns(pl.col("Fraud").replace_strict({0: "good", 1: "Bad"}))
    assert "train.csv: Line 2: “good”" in run(rows, rows).stderr
    assert json.loads(run(rows, rows, "--positive=bad").stdout)["test"]["f1"] == 1


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (ROWS.drop("Fraud"), ROWS, "train.csv: There is no column called fraud"),
        (ROWS.head(30), ROWS, "at least 20 rows marked as fraud"),
        (ROWS, ROWS.drop("Amount"), "test.csv: The column Amount is missing"),
        (ROWS, ROWS.with_columns(Amount=pl.lit("lots")), "test.csv: Line 2: “lots” in the column Amount"),
    ],
)
def test_bad_input_exits_with_its_cause(run, train, test, message):
    result = run(train, test)
    assert result.exit_code == 1
    assert message in result.stderr


def test_boosted_trees_are_measured_on_the_test_rows_or_else_cross_validated(run):
    boosted = json.loads(run(ROWS, ROWS.with_columns(Fraud=1 - pl.col("Fraud")), "--boosted").stdout)["boosted"]
    assert (boosted["f1"], set(list(boosted["importance"])[:2])) == (0, {"Amount", "Type"})
    assert boosted["residual"] < 1e-6
    assert json.loads(run(ROWS, ROWS.drop("Fraud"), "--boosted").stdout)["boosted"]["f1"] > 0.95
