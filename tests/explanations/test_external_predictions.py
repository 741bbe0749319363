import io
import json

import pytest
from click.testing import CliRunner

from casemanager.cli import main
from core.errors import InputError
from explanations.models import ExternalPredictionRow, ExternalPredictions
from explanations.read_predictions import read_predictions
from tests.explanations.conftest import ROWS
from tests.factories import import_rows, run_jobs, statement_file
from transactions.ledger.models import Transaction

NAMES = {"FUNDING": "Funding", "INCOME_CASH": "Income: takings"}
CLEAN = [("FUNDING", 0.9, "007", None), ("INCOME_CASH", 0.55, "b", None)]


@pytest.fixture
def upload(analyst, api_of):
    def post(text, name="Theirs"):
        file = io.BytesIO(text.encode())
        file.name = "predictions"
        response = api_of(analyst).post("/api/v1/systems/", {"name": name, "file": file})
        run_jobs()
        return response

    return post


@pytest.mark.parametrize(
    "text",
    [
        "Sha,FinalClassification,Confidence\n007,FUNDING,0.9\nb,INCOME_CASH,0.55\n",
        "Their export\n\nSHA;category;confidence\n007;funding;0,9\n\nb;Income: takings;0,55\nb;Income: takings;0,55\n",
        "sha\tpredicted\tconfidence\n007\tFunding\t90%\nb\tincome cash\t55%\n",
        '{"Transactions": [{"Sha": "007", "FinalClassification": "FUNDING", "Confidence": 0.9}]}\n'
        '{"Transactions": [{"Sha": "b", "FinalClassification": "INCOME_CASH", "Confidence": 0.55}]}\n',
    ],
)
def test_predictions_are_read_as_people_save_them(text):
    assert read_predictions(text.encode(), NAMES).rows() == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sha,category\na,FUNDING\nb,LOANS\n", "Line 3: .*LOANS.* is not the code or name"),
        ("Sha,category\na,FUNDING\na,INCOME_CASH\n", "Line 3: .* already has another prediction"),
        ("Sha,category,confidence\na,FUNDING,inf\n", "Line 2: the confidence"),
        ("Sha,category\n,FUNDING\n", "Line 2: this prediction has no Sha"),
        ("Sha,answer\na,FUNDING\n", "no FinalClassification or Category column"),
        ('{"Transactions": []}', "no predictions"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_predictions(text.encode(), NAMES)


def test_another_system_is_measured_beside_ours_on_the_same_labels(rows, give, upload, analyst, api_of, client_of):
    for row in rows:
        Transaction.objects.filter(pk=row.pk).update(external_id=f"row {row.line}")
    give([rows[0]], "INCOME_CASH")
    give([rows[1]], "FUNDING")
    give([rows[5]], "GAMBLING")
    system = upload("Sha,category\nrow 2,INCOME_CASH\nrow 3,OTHER\nrow 99,OTHER\n").json()["id"]

    found = api_of(analyst).get("/api/v1/evidence/", {"system": system}).json()
    assert (found["labels"], found["accuracy"], found["ours"]["accuracy"], found["only_ours"]) == (2, 0.5, 1, 1)
    assert api_of(analyst).get(f"/api/v1/systems/{system}/").json()["unknown"] == 1
    for page in ("", "rows/", "weak-spots/", "suspect-labels/", "systems/"):
        assert "Theirs" in client_of(analyst).get(f"/evidence/{page}?system={system}").text
    assert upload("Sha,category\nrow 2,OTHER\n").status_code == 400
    assert api_of(analyst).delete(f"/api/v1/systems/{system}/").status_code == 204
    assert not ExternalPredictionRow.objects.exists()


def test_the_fingerprints_that_classify_prints_find_the_stored_rows(rows, upload, tmp_path):
    (tmp_path / "a.csv").write_bytes(statement_file(ROWS).getvalue())
    printed = CliRunner().invoke(main, ["classify", str(tmp_path / "a.csv"), "--format", "json", "--confirmed"]).stdout
    upload(printed)

    said = [row["FinalClassification"] for row in json.loads(printed)["Transactions"]]
    assert dict(ExternalPredictionRow.objects.values_list("transaction", "predicted")) == {
        row.pk: code for row, code in zip(rows, said, strict=True)
    }


def test_a_sha_that_two_customers_use_is_left_out_and_counted(rows, other_customer, upload):
    (theirs,) = import_rows(other_customer, ROWS[:1])
    Transaction.objects.filter(pk__in=[rows[0].pk, theirs.pk]).update(external_id="1")
    upload("Sha,category\n1,OTHER\n")
    assert (ExternalPredictions.objects.get().matched, ExternalPredictions.objects.get().ambiguous) == (0, 1)
