import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import factories
from transactions.alerts.models import FraudLabel


@pytest.fixture
def send(analyst, api_of):
    def send(text):
        file = SimpleUploadedFile("labels.csv", text.encode())
        return api_of(analyst).post("/api/v1/fraud-labels/import/", {"file": file}).json()

    return send


def test_rows_are_found_by_date_and_amount_however_the_file_is_saved(rows, send):
    text = "Known fraud\n\nDATE;Amount;Fraud\n20/03/2026;-9.000,00;Yes\n21/03/2026;-7.000,00;no\n01/03/2026;-100,50;\n"
    assert send(text) == {"fraud": 1, "genuine": 1}
    assert dict(FraudLabel.objects.values_list("transaction", "verdict")) == {
        rows[-2].pk: "fraud",
        rows[-1].pk: "genuine",
    }
    assert send(text) == {"fraud": 0, "genuine": 0}


def test_an_export_of_labels_can_be_imported_again(rows, send, analyst, client_of):
    send(f"id,fraud\n{rows[0].pk},1\n{rows[1].pk},0\n")
    exported = client_of(analyst).get("/alerts/labels/?export=csv").getvalue().decode()
    FraudLabel.objects.all().delete()
    assert send(exported) == {"fraud": 1, "genuine": 1}


def test_a_faulty_file_is_refused_whole_with_its_line(rows, send):
    factories.import_rows(factories.make_customer("Other Pty Ltd"), [("2026-03-20", "-9000.00", "RENT")])
    first, second = rows[0].pk, rows[1].pk
    for text, message in {
        f"id,fraud\n{first},1\n987654,1\n": "Line 3: no stored transaction",
        f"id,amount,fraud\n{first},-1.00,1\n": "Line 2: no stored transaction",
        f"id,fraud\n{first},1\n{second},maybe\n": "Line 3: “maybe”",
        f"id,fraud\n{first},1\n{first},0\n": "Line 3 contradicts",
        "date,amount,fraud\n2026-03-20,-9000,1\n": "Line 2 fits more than one",
        "id,fraud\nabc,1\n": "something other than ids",
        "payee,fraud\nColes,1\n": "Name each transaction",
        "id,label\n1,1\n": "no fraud column",
        "id,fraud\n": "has 0 labels",
    }.items():
        assert message in send(text)["detail"]
    assert not FraudLabel.objects.exists()
    assert send("customer,date,amount,fraud\nOTHER PTY. LTD.,2026-03-20,-9000,1\n") == {"fraud": 1, "genuine": 0}
