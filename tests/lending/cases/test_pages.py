import io
import re
from datetime import timedelta
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from python_calamine import CalamineWorkbook

from lending.cases.assessments import calculate_case
from lending.cases.models import Case, Decision
from lending.cases.policy_forms import PolicyForm
from lending.policy.models import PolicyVersion
from lending.policy.versions import set_policy
from tests.factories import import_rows, make_customer, run_jobs
from tests.lending.cases.bakery import bakery_policy, bakery_rows

TABS = ["", "review/", "rows/", "transfers/", "score/", "timeline/", "memo/", "memo/?export=xlsx", "decide/", "edit/"]


@pytest.fixture
def client(client_of, analyst):
    return client_of(analyst)


def figure(case, key):
    return calculate_case(Case.objects.get(pk=case.pk)).analysis.value(key)


def test_every_kind_of_link_on_the_overview_leads_to_rows(case, client):
    page = client.get(case.get_absolute_url()).text
    assert "260,000" in page
    links = {unescape(link) for link in re.findall(r'class="behind" href="([^"]*rows/[^"]*)"', page)}
    kinds = {re.sub(r"=[^&]*", "", link): link for link in sorted(links)}
    assert len(kinds) >= 4
    assert {client.get(link).status_code for link in kinds.values()} == {200}
    assert "104 rows, largest first · 260,000.00 in" in client.get(f"/cases/{case.pk}/rows/?figure=true_revenue").text
    assert "52 rows, largest first · 26,000.00 in" in client.get(f"/cases/{case.pk}/rows/?q=harbour&flow=revenue").text
    assert client.get(f"/cases/{case.pk}/rows/?figure=nonsense").status_code == 400


@pytest.mark.parametrize("weeks", [0, 8])
def test_a_case_that_lacks_statements_opens_everywhere_and_says_what_to_ask_for(weeks, make_case, client):
    case = make_case(customer=make_customer("Thin File Pty Ltd"))
    if weeks:
        import_rows(case.customer, [row[:3] for row in bakery_rows(case.applied_on, weeks=weeks)])
    assert {client.get(f"/cases/{case.pk}/{tab}").status_code for tab in TABS} == {200}
    page = client.get(case.get_absolute_url()).text
    assert "Not known" in page
    assert "for the last 6 months or more" in page
    assert Case.objects.get(pk=case.pk).recommendation == "refer"


def test_a_correction_moves_the_figures_and_a_stale_one_is_refused(case, client):
    row = case.customer.transactions.filter(amount=500_00).first()
    correction = {"row": row.pk, "revision": row.revision, "category": "FUNDING"}
    assert client.post(f"/cases/{case.pk}/correct-row/", correction).status_code == 302
    assert "259,500" in client.get(case.get_absolute_url()).text
    assert client.post(f"/cases/{case.pk}/correct-row/", correction).status_code == 409


def test_confirming_a_payer_in_the_queue_makes_it_safe_to_stop(case, client):
    doubtful = case.customer.transactions.filter(amount=500_00)
    doubtful.update(source="model", probabilities={"INCOME_INVOICE": 0.7, "FUNDING": 0.3})
    page = client.get(f"/cases/{case.pk}/review/").text
    assert "Keep reviewing" in page
    payer = re.search(r'name="payer" value="([^"]*)"', page)[1]
    client.post(f"/cases/{case.pk}/correct-payer/", {"payer": payer, "money_in": True, "category": "INCOME_INVOICE"})
    assert set(doubtful.values_list("source", flat=True)) == {"person"}
    assert "Safe to stop" in client.get(f"/cases/{case.pk}/review/").text


def test_an_analyst_makes_and_undoes_a_transfer_pair(case, client):
    credit = case.customer.transactions.filter(amount=500_00).last()
    [debit] = import_rows(case.customer, [(str(credit.date), -500, "WITHDRAWAL", 100)], account="Saver")
    assert "Equal and opposite, but not paired" in client.get(f"/cases/{case.pk}/transfers/").text
    legs = {"debit": debit.pk, "credit": credit.pk}
    client.post(f"/cases/{case.pk}/pair/", legs | {"is_transfer": "true"})
    assert (figure(case, "own_transfer_pairs"), figure(case, "true_revenue")) == (1, 259_500_00)
    client.post(f"/cases/{case.pk}/pair/", legs | {"is_transfer": "false"})
    assert (figure(case, "own_transfer_pairs"), figure(case, "true_revenue")) == (0, 260_000_00)
    assert client.post(f"/cases/{case.pk}/pair/", {"debit": credit.pk, "credit": credit.pk}).status_code == 400


def test_a_broken_balance_refers_until_it_is_cleared_with_a_reason(case, client):
    day = case.applied_on - timedelta(days=9)
    import_rows(case.customer, [(str(day), 5, "INTEREST", 100), (str(day), 5, "INTEREST", 900)], account="Saver")
    [hold] = calculate_case(case).assessment.holds
    assert "do not tie at line 3" in client.get(case.get_absolute_url()).text
    clearing = {"kind": "hold", "target": hold.key}
    assert client.post(f"/cases/{case.pk}/adjust/", clearing).status_code == 400
    client.post(f"/cases/{case.pk}/adjust/", clearing | {"reason": "The bank confirmed it."})
    assert calculate_case(case).assessment.recommendation == "approve"
    client.post(f"/cases/adjustments/{case.adjustments.get().pk}/undo/")
    assert calculate_case(case).assessment.recommendation == "refer"


def test_a_case_is_opened_worked_and_noted(bakery, client, analyst):
    request = {"applied_on": "2020-01-01", "amount": "$20,000", "term_months": 12, "rate": "9.5"}
    assert client.post(f"/customers/{bakery.pk}/cases/new/", request | {"amount": "-5"}).status_code == 400
    url = client.post(f"/customers/{bakery.pk}/cases/new/", request).url
    client.post(f"{url}move/", {"status": "in_review"})
    client.post(f"{url}note/", {"text": "<b>Rang</b> the owner"})
    client.post(f"{url}attach/", {"file": SimpleUploadedFile("lease.html", b"<script>")})
    assert "&lt;b&gt;Rang" in client.get(f"{url}timeline/").text
    case = Case.objects.get()
    assert (case.status, case.assignee, case.amount) == ("in_review", analyst, 20_000_00)
    download = client.get(case.documents.get().get_absolute_url())
    assert (download.getvalue(), download["Content-Type"]) == (b"<script>", "application/octet-stream")


def test_two_cases_side_by_side_split_their_scores_difference(case, make_case, client):
    other = make_case(170_000)
    context = client.get(f"/cases/{case.pk}/compare/?other={other.pk}").context
    assert context["gap"] == pytest.approx(case.score - other.score, abs=0.1)
    assert [contrast.line.feature for contrast in context["contrasts"] if contrast.difference] == ["cover"]


def test_cases_in_different_currencies_are_not_compared(case, make_case, client):
    unstated, yen = make_case(120_000), make_case(170_000)
    Case.objects.filter(pk=unstated.pk).update(currency="")
    Case.objects.filter(pk=yen.pk).update(currency="JPY")
    assert list(client.get(f"/cases/{case.pk}/score/").context["others"]) == [unstated]
    assert "is in JPY, so their figures cannot" in client.get(f"/cases/{case.pk}/compare/?other={yen.pk}").text


def test_the_memo_exports_the_frozen_figures_with_text_as_text(make_case, client, relabel):
    case = make_case(purpose="=1+1")
    seen = client.get(f"/cases/{case.pk}/decide/").context["seen"]
    terms = {"verdict": "approve", "amount": "90,000", "term_months": 24, "rate": 0, "seen": seen}
    assert client.post(f"/cases/{case.pk}/decide/", terms).url == Decision.objects.get().get_absolute_url()
    relabel(case.customer, "HARBOUR", "FUNDING")
    assert "260,000.00" in client.get(f"/cases/{case.pk}/memo/").text
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(client.get(f"/cases/{case.pk}/memo/?export=xlsx").getvalue()))
    assert ["Purpose", "=1+1"] in workbook.get_sheet_by_name("Summary", load_merged_cells=False).to_python()
    assert workbook.get_sheet_by_name("Figures", load_merged_cells=False).to_python()[3][:2] == [
        "True revenue",
        260_000,
    ]


def test_a_new_policy_is_a_version_that_open_cases_follow(case, client_of, admin):
    client, settings = client_of(admin), PolicyForm.values_of(bakery_policy()) | {"reason": "Rates rose."}
    assert client.post("/cases/policy/edit/", settings | {"approve_from": 10}).status_code == 400
    client.post("/cases/policy/edit/", settings | {"cover_floor": 1.75})
    run_jobs()
    assert (PolicyVersion.objects.count(), Case.objects.get().recommendation) == (2, "decline")
    assert "Least cover: from 1.25 to 1.75" in client.get("/cases/policy/").text


def test_the_list_does_not_round_a_short_score_up_to_the_pass_mark(case, analyst, client_of):
    Case.objects.update(score=59.6, grade="D")
    assert "59.6 · D" in client_of(analyst).get("/cases/").text


def test_the_policy_page_groups_an_amounts_digits_but_not_a_phone_numbers(admin, client_of):
    set_policy(
        bakery_policy(lender_contact="0299991234", second_analyst_above=1_250_000_00), reason="Letters", by=admin
    )
    page = client_of(admin).get(reverse("cases:policy")).text
    assert ">0299991234<" in page
    assert ">1,250,000<" in page


def test_the_form_for_a_positions_kind_names_the_lender(case, client):
    page = client.get(f"/cases/{case.pk}/adjust/", {"kind": "position", "target": "unsecured:harbour finance"}).text
    assert "What Harbour Finance provides" in page
