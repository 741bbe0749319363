from dataclasses import replace
from decimal import Decimal

import pytest

from lending.cases import workflow
from lending.cases.assessments import calculate_case
from lending.cases.models import Case
from lending.cases.replays import replay
from lending.cashflow.loans import Loan
from lending.policy.models import PolicyVersion
from tests.factories import run_jobs
from tests.lending.cases.deciding import approve, decide, status

AMOUNTS = {"least_amount": "5000", "most_amount": "50000", "shortest_term": 6, "longest_term": 18}
FLEX = {"name": "Flex", **AMOUNTS, "frequency": "weekly", "fee_percent": 2, "rate_a": 20, "rate_b": 25}
TERM = FLEX | {"name": "Term", "most_amount": "500000", "longest_term": 36, "frequency": "monthly", "fee_percent": 0}


@pytest.fixture
def post(api_of, admin):
    return lambda path="", **body: api_of(admin).post(f"/api/v1/policies/{path}", {"reason": "x"} | body, format="json")


@pytest.fixture
def products(bakery, post):
    assert post(products=[FLEX, TERM], settings={"grade_a_from": 90}).status_code == 201


def test_a_product_prices_a_loan_by_the_grade_that_it_earns(products, make_case, analyst):
    strong, weaker = make_case(20_000, term_months=12, product="Flex"), make_case(95_000, product="Term")
    assert calculate_case(strong).request.loan == Loan(20_000_00, 12, 20, 400_00, "weekly")
    assert [(case.grade, case.rate) for case in (strong, weaker)] == [("A", 20), ("B", 25)]
    decision = approve(strong, analyst)
    assert (decision.loan, status(strong)) == (Loan(20_000_00, 12, 20, 400_00, "weekly"), "approved")
    assert replay(decision).matches


def test_an_approval_under_the_products_price_waits(products, make_case, analyst):
    decision = approve(make_case(20_000, term_months=12, product="Flex"), analyst, rate=Decimal(10))
    assert (decision.needs_second, "price of Flex" in decision.second_reasons[0]) == (True, True)


@pytest.mark.parametrize(
    ("dollars", "months", "rate", "outcome"),
    [
        (20_000, 12, 20, "approved"),
        (20_000, 12, 19, "awaiting"),
        (20_000, 48, 20, "awaiting"),
        (900, 12, 20, "awaiting"),
    ],
)
def test_a_loan_with_no_product_waits_unless_one_would_make_it(
    dollars, months, rate, outcome, products, make_case, analyst
):
    decision = approve(make_case(dollars, term_months=months, rate=Decimal(rate)), analyst)
    assert (decision.recommendation, status(decision.case)) == ("approve", outcome)


def test_taking_the_product_off_a_case_does_not_lift_its_price(products, make_case, analyst, colleague):
    case = make_case(20_000, term_months=12)
    for product, by in (("Flex", colleague), ("", analyst)):
        case.product = product
        workflow.save_case(case, by=by)
    decision = approve(case, analyst, rate=Decimal(10))
    assert (decision.needs_second, "price of Flex" in " ".join(decision.second_reasons)) == (True, True)


def test_a_products_limits_and_rules_bind_only_its_own_cases(products, make_case, post):
    flex, term = (make_case(20_000, term_months=12, product=name) for name in ("Flex", "Term"))
    assert make_case(20_000, term_months=24, product="Flex").recommendation == "decline"
    rule = {"when": "amount > 1", "then": "refer", "product": "Term"}
    assert [one["case"] for one in post("try/", rules=[rule]).json()["changed"]] == [term.pk]
    assert [one["case"] for one in post("try/", products=[FLEX | {"cover_floor": 9}, TERM]).json()["changed"]] == [
        flex.pk
    ]
    post(products=[TERM])
    run_jobs()
    assert [Case.objects.get(pk=case.pk).recommendation for case in (flex, term)] == ["refer", "approve"]


def test_a_draft_that_withdraws_a_product_does_not_approve_what_its_limits_declined(products, make_case, post, analyst):
    decide(make_case(20_000, term_months=24, product="Flex"), "decline", analyst)
    answer = post("try/", products=[TERM]).json()
    assert ([one["after"] for one in answer["changed"]], answer["after"]["approved"]) == (["refer"], 0)


def test_passing_only_under_a_product_that_the_decider_chose_waits(bakery, post, make_case, analyst, colleague):
    post(products=[TERM | {"cover_floor": 1}])
    case = make_case(110_000)
    case.product = "Term"
    assert workflow.save_case(case, by=analyst).recommendation == "approve"
    assert "the request's details" in approve(case, analyst).second_reasons[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"products": [FLEX | {"most_amount": "10"}]}, "Product 1. Most amount: This is under the least"),
        ({"products": [FLEX | {"rate_b": 5}]}, "Grade B, % a year: This is under"),
        ({"products": [FLEX | {"rate_d": 40}]}, "grade C needs one"),
        ({"products": [FLEX, FLEX]}, "Product 2"),
        ({"rules": [{"when": "amount > 1", "then": "flag", "product": "Gone"}]}, "Rule 1"),
    ],
)
def test_a_product_that_contradicts_itself_changes_nothing(change, message, post):
    answer = post(**change)
    assert (answer.status_code, message in answer.text, PolicyVersion.objects.exists()) == (400, True, False)


@pytest.mark.parametrize("has_products", [False, True])
def test_the_best_offer_passes_and_a_little_more_would_not(has_products, make_case, post, analyst, api_of, client_of):
    if has_products:
        post(products=[FLEX, TERM])
    case = make_case(400_000, term_months=36)
    offer = api_of(analyst).get(f"/api/v1/cases/{case.pk}/offer/").json()["offer"]
    assert (offer["product"], offer["schedule"][-1]["balance"]) == ("Term" if has_products else "", "0.00")
    assert sum(Decimal(line["payment"]) for line in offer["schedule"]) == Decimal(offer["total_cost"])

    client, url = client_of(analyst), f"/cases/{case.pk}/offer/"
    client.post(url, {"seen": "an earlier offer"})
    assert Case.objects.get().amount == 400_000_00
    client.post(url, {"seen": client.get(url).context["seen"]})
    case.refresh_from_db()
    assert (case.amount, case.recommendation) == (Decimal(offer["amount"]) * 100, "approve")
    case.amount += 4000_00
    assert workflow.save_case(case, by=analyst).recommendation == "decline"


def test_the_editing_page_sends_back_what_is_stored_and_can_remove_a_product(products, post, admin, client_of):
    post(rules=[{"when": 'state is "NSW"', "then": "flag", "product": "Term"}])
    before, client = PolicyVersion.objects.in_force().policy, client_of(admin)
    editor = client.get("/cases/policy/edit/").context["editor"]
    forms = [editor.settings, *editor.rules, *editor.products]
    forms += [editor.rules.management_form, editor.products.management_form]
    typed = {field.html_name: field.value() for form in forms for field in form if field.value() is not None}
    typed |= {"reason": "Simpler", "products-0-DELETE": "on"}
    refused = client.post("/cases/policy/edit/", typed | {"products-1-longest_term": 1})
    assert refused.context["editor"].products[1].errors == {"longest_term": ["This is under the shortest term."]}
    client.post("/cases/policy/edit/", typed)
    assert PolicyVersion.objects.in_force().policy == replace(before, products=before.products[1:])
