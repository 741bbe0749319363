import json

import polars as pl
import pytest
from click.testing import CliRunner

from casemanager.cli import main

HEADER = "customer,industry,bank,date,amount,description,category"
TRAIN = [
    f"c{n % 3},cafe,,2026-03-{n + 1:02},{amount},{description} {n},{category}"
    for n in range(8)
    for amount, description, category in (
        ("-80.50", "AMPOL", '"Fuel, oil"'),
        ("-900", "PAYROLL", "007"),
        ("55", "TILL", "NA"),
    )
]
TEST = ["z,,,2026-05-20,12.00,TILL 9,NA", "c1,,,2026-04-02,-70,AMPOL 4,007", "a,,,2026-05-01,-700,PAYROLL 1,007"]


@pytest.fixture
def run(tmp_path):
    def run(**tables):
        for name, lines in tables.items():
            (tmp_path / f"{name}.csv").write_text("\n".join(lines))
        files = [f"--{name}={tmp_path / name}.csv" for name in (*tables, "predictions")]
        return CliRunner().invoke(main, ["evaluate", *files])

    return run


def test_it_prints_metrics_and_writes_predictions_in_the_files_order(run, tmp_path):
    result = run(train=[HEADER, *TRAIN], test=[HEADER, *TEST])
    assert json.loads(result.stdout)["accuracy"] == pytest.approx(2 / 3)
    predictions = pl.read_csv(tmp_path / "predictions.csv")
    assert predictions.columns == ["category", "confidence"]
    assert predictions["category"].to_list() == ["NA", "Fuel, oil", "007"]


def test_the_test_file_may_lack_categories(run, tmp_path):
    result = run(train=[HEADER, *TRAIN], test=[line.rpartition(",")[0] for line in (HEADER, *TEST)])
    assert (result.exit_code, result.stdout) == (0, "")
    assert len(pl.read_csv(tmp_path / "predictions.csv")) == 3


def test_without_training_rows_it_measures_the_live_model(run, installed):
    result = run(test=[HEADER, "a,cafe,ANZ,2026-05-20,-120.00,BPAY TAX OFFICE PAYMENTS 5512,TAX"])
    assert json.loads(result.stdout)["accuracy"] == 1


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ([line.rpartition(",")[0] for line in (HEADER, *TEST)], "train.csv: There are no labelled rows"),
        ([HEADER, *TRAIN, "c1,,,2026-04-02,lots,AMPOL,007"], "train.csv: Line 26"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(run, train, message):
    result = run(train=train, test=[HEADER, *TEST])
    assert result.exit_code == 1
    assert message.lower() in result.stderr.lower()
