import pytest

from core.audit.models import Entry
from lending.cases.models import Case
from tests.factories import run_jobs
from tests.lending.cases.bakery import application
from transactions.ledger.models import Account, Customer, Statement, Transaction


@pytest.fixture
def api(api_of, analyst, installed):
    return api_of(analyst)


def post(api, document):
    return api.post("/api/v1/cases/", document, content_type="application/json")


def stored():
    return [model.objects.count() for model in (Customer, Account, Statement, Transaction, Case, Entry)]


def test_an_application_becomes_a_case_and_posting_it_again_changes_nothing(api):
    first = post(api, application())
    run_jobs()
    assert (first.status_code, first.json()["amount"], first.json()["rate"]) == (201, "20000.00", "12.500")
    before = stored()
    again = post(api, application())
    assert (again.status_code, again.json()["id"], again.json()["grade"]) == (
        200,
        first.json()["id"],
        "A",
    )
    assert stored() == before
    assert before[:5] == [1, 1, 1, 156, 1]

    assert post(api, application(LoanAmount=30000)).json()["amount"] == "30000.00"
    run_jobs()
    assert Transaction.objects.count() == 156


@pytest.mark.parametrize("fault", [{"TermMonths": 999}, {"LoanAmount": -1}, {"Rate": 900}, {"BankAccounts": 3}])
def test_a_bad_application_stores_nothing(api, fault):
    before = stored()
    assert post(api, application(**fault)).status_code == 400
    assert stored() == before


def test_a_known_abn_joins_its_customer(api):
    for number in ("1", "2"):
        post(api, application(ApplicationId=number, Abn="51 824 753 556", BusinessName=f"Name {number}"))
    assert Customer.objects.get().cases.count() == 2


def test_a_case_goes_from_decline_to_appeal_to_outcome(api, api_of, make_case, colleague):
    url = f"/api/v1/cases/{make_case(140_000).pk}/"
    assert api.get(f"{url}figures/").json()["debt_service_cover"] == 1.11
    assert len(api.get(f"{url}rows/?figure=true_revenue&page_size=200").json()["results"]) == 104
    assert api.get(f"{url}rows/?figure=gambling").json()["results"] == []
    assert api.get(f"{url}queue/").json()["safe_to_stop"]
    assert len(api.get(f"{url}explanation/").json()["months"]) >= 12
    seen = api.get(f"{url}assessment/").json()["fingerprint"]
    declined = api.post(f"{url}decide/", {"verdict": "decline", "seen": seen}, format="json").json()
    assert api.get(f"/api/v1/decisions/{declined['id']}/replay/").json()["matches"]
    assert api.get(f"/api/v1/decisions/{declined['id']}/letter/").json()["smallest_change"]
    assert api.post(f"{url}outcome/", {"outcome": "repaid"}).status_code == 409

    assert api.post(f"{url}appeals/", {"grounds": "We need less."}).status_code == 201
    assert api.patch(url, {"amount": "80000"}, format="json").json()["recommendation"] == "approve"
    assert api_of(colleague).post(f"{url}decide/", {"verdict": "approve"}, format="json").status_code == 201
    assert api.post(f"{url}outcome/", {"outcome": "repaid"}).json()["outcome"] == "repaid"
    actions = [event["action"] for event in api.get(f"{url}timeline/").json()["results"]]
    assert sorted(actions) == ["appeal", "change", "decide", "decide", "open", "outcome"]


def test_an_admin_changes_one_setting_of_the_policy(api_of, admin):
    def change(**settings):
        return api_of(admin).post("/api/v1/policies/", {"settings": settings, "reason": "Review"}, format="json")

    assert change(cover_floor=1.4).json()["settings"]["second_analyst_above"] == "150000.00"
    assert [change(cover_floor="nan").status_code, change(cover_flor=1).status_code] == [400, 400]
    assert api_of(admin).get("/api/v1/policies/in-force/").json()["settings"]["cover_floor"] == 1.4
