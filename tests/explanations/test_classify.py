import csv
import io
import json

import pytest
from click.testing import CliRunner
from django.test import Client

from casemanager.cli import main
from transactions.ledger.models import Customer, Transaction

CREDITS = {"income_invoice", "income_cash", "income_cheque", "asset_sale", "funding", "other"}
DOCUMENT = {
    "ApplicationId": "77",
    "IndustryCategory": "Bakery",
    "BankAccounts": [
        {
            "AccountNumber": "1",
            "Transactions": [
                {"Sha": "late", "Date": "2026-09-09", "Amount": 25000, "Description": "PROSPA ADVANCE 77120"},
                {"Sha": "early", "Date": "2026-09-01", "Amount": 612.4, "Description": "EFTPOS SETTLEMENT 3108"},
                {"Sha": "middle", "Date": "2026-09-05", "Amount": -40, "Description": 'SPORTSBET "é"'},
                {"Sha": "nothing", "Date": "2026-09-05", "Amount": 0, "Description": ""},
            ],
        }
    ],
}


@pytest.fixture
def post(installed, bookkeeper, api_of):
    return lambda document, query="": api_of(bookkeeper).post(f"/api/v1/classify/{query}", document, format="json")


def run(*arguments):
    return CliRunner().invoke(main, ["classify", *map(str, arguments)], catch_exceptions=False)


def test_a_document_is_answered_in_its_own_order_and_nothing_is_stored(post):
    answer = post(DOCUMENT).json()

    assert (answer["ApplicationId"], answer["ModelVersion"]) == ("77", "1")
    assert [row["Sha"] for row in answer["Transactions"]] == ["late", "early", "middle", "nothing"]
    assert [row["FinalClassification"] for row in answer["Transactions"][:3]] == ["FUNDING", "INCOME_CASH", "GAMBLING"]
    assert not Transaction.objects.exists()
    assert not Customer.objects.exists()


def test_the_lower_case_keys_are_those_of_the_direction_and_sum_to_one(post):
    rows = post(DOCUMENT).json()["Transactions"]
    shares = [{key: value for key, value in row.items() if key.islower()} for row in rows]

    assert set(shares[0]) == CREDITS
    assert not set(shares[2]) & CREDITS
    for row, share in zip(rows, shares, strict=True):
        assert sum(share.values()) == pytest.approx(1, abs=1e-12)
        assert share[row["FinalClassification"].lower()] == row["Confidence"] == max(share.values())


def test_the_base_and_the_groups_add_up_to_the_confidence_as_printed(post):
    for row in post(DOCUMENT, "?explain=true").json()["Transactions"]:
        why = row["Explanation"]
        assert why["base"] + sum(why["groups"].values()) == pytest.approx(row["Confidence"], abs=1e-12)
        assert "because" in why["reason"]
        assert {"description", "category", "weight"} <= set(why["evidence"][0])


def test_a_document_with_no_rows_has_an_empty_answer(post):
    assert post({"ApplicationId": 1, "BankAccounts": []}, "?explain=true").json()["Transactions"] == []


@pytest.mark.parametrize(("document", "query"), [({"BankAccounts": []}, ""), ([], ""), (DOCUMENT, "?explain=maybe")])
def test_bad_input_answers_400(document, query, post):
    assert post(document, query).status_code == 400


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded"])
def test_a_document_is_read_whatever_type_it_is_sent_as(content_type, installed, bookkeeper, api_of):
    response = api_of(bookkeeper).post("/api/v1/classify/", json.dumps(DOCUMENT), content_type=content_type)
    assert len(response.json()["Transactions"]) == 4


def test_a_logged_in_browser_can_post_a_document(installed, bookkeeper):
    browser, token = Client(enforce_csrf_checks=True), "t" * 32
    browser.force_login(bookkeeper)
    browser.cookies["csrftoken"] = token
    response = browser.post("/api/v1/classify/", DOCUMENT, "application/json", headers={"X-CSRFToken": token})
    assert len(response.json()["Transactions"]) == 4


def test_the_command_gives_the_apis_answer(post, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(DOCUMENT))
    printed = run(tmp_path / "a.json", "--format", "json", "--explain").stdout
    assert json.loads(printed) == post(DOCUMENT, "?explain=true").json()


def test_the_command_prints_one_table_and_carries_on_past_a_bad_file(installed, tmp_path):
    good = tmp_path / "good.csv"
    good.write_text("Date,Amount,Description\n2026-03-14,-5.00,=1+1\n2026-03-13,80.10,CHEQUE DEPOSIT\n")
    result = run(good, tmp_path / "missing.csv", good, "--explain")
    table = list(csv.DictReader(io.StringIO(result.stdout)))

    assert result.exit_code == 1
    assert "missing.csv" in result.stderr
    assert list(table[0]) == ["file", "line", "date", "amount", "description", "category", "confidence", "reason"]
    assert [(row["line"], row["amount"], row["description"]) for row in table] == [
        ("2", "-5.00", "'=1+1"),
        ("3", "80.10", "CHEQUE DEPOSIT"),
    ] * 2


def test_identical_rows_without_ids_get_different_fingerprints(installed, tmp_path):
    (tmp_path / "a.csv").write_text("Date,Amount,Description\n" + "2026-03-14,-5.00,COFFEE\n" * 2)
    first, second = json.loads(run(tmp_path / "a.csv", "--format", "json").stdout)["Transactions"]
    assert first["Sha"] != second["Sha"]
