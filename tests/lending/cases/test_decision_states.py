"""What pages, memos, letters and `verify` say of a decision that waits, was changed on appeal, or was tampered with."""

import io

from python_calamine import CalamineWorkbook

from casemanager.privacy.integrity import find_checksum_faults
from lending.cases import appeals
from lending.cases.models import Case
from tests.lending.cases.deciding import agree, approve, decide
from transactions.ledger.models import Statement


def memo_rows(client, case):
    book = CalamineWorkbook.from_filelike(io.BytesIO(client.get(f"/cases/{case.pk}/memo/?export=xlsx").getvalue()))
    return dict(book.get_sheet_by_name("Summary", load_merged_cells=False).to_python())


def test_the_memo_and_letter_follow_a_decline_through_its_appeal(make_case, analyst, colleague, admin, client_of):
    case, client = make_case(140_000), client_of(analyst)
    letter = f"/cases/decisions/{decide(case, 'decline', analyst).pk}/letter/"
    appeals.lodge(case, grounds="Please.", by=analyst)
    rows = memo_rows(client, case)
    assert (rows["Decision"], rows["Standing"]) == ("decline", "In force, under appeal")
    assert "In force, under appeal" in client.get(f"/cases/{case.pk}/memo/").text

    approval = approve(case, colleague)
    rows = memo_rows(client, case)
    assert rows["Decision"] == "Not in force: it waits for a second person"
    assert rows["Still in force"].startswith("analyst's decision to decline")
    assert "overturned" not in client.get(letter).text

    agree(approval, admin)
    assert memo_rows(client, case)["Decision"] == "approve"
    assert "overturned on appeal" in client.get(letter).text


def test_the_decide_tab_says_what_stands_and_what_can_follow(make_case, analyst, colleague, admin, client_of):
    case, client = make_case(140_000), client_of(colleague)
    url = f"/cases/{case.pk}/decide/"
    assert "would refer or decline it" in client.get(url).text
    decide(case, "decline", analyst)
    assert "To have it decided again, lodge an appeal" in client.get(url).text
    appeals.lodge(case, grounds="Please.", by=analyst)
    assert ["Record decision" in one.get(url).text for one in (client, client_of(analyst))] == [True, False]
    approval = approve(case, colleague)
    page = client.get(url).text
    assert ("waits for a second person, who can agree" in page, "Recommendation" in page) == (True, False)
    agree(approval, admin)
    assert "is in force, so there is nothing to decide" in client.get(url).text
    assert "Still in doubt" not in client.get(case.get_absolute_url()).text


def test_a_decision_that_comes_too_late_keeps_its_reason_and_has_no_button(case, analyst, colleague, client_of):
    approve(case, analyst)
    late = {"verdict": "decline", "reason": "The lease ends.", "frequency": "monthly", "seen": "x"}
    page = client_of(colleague).post(f"/cases/{case.pk}/decide/", late).text
    assert ["The lease ends." in page, "is in force" in page, "Record decision" in page] == [True, True, False]


def test_an_approved_case_shows_the_terms_that_were_given(make_case, analyst, client_of):
    case, client = make_case(140_000), client_of(analyst)
    approve(case, analyst, amount=91_000_00, term_months=36)
    assert "91,000</strong> over 36 months" in client.get(case.get_absolute_url()).text
    listed = client.get("/cases/").text
    assert ("91,000" in listed, "140,000" in listed) == (True, False)


def test_an_outcome_that_was_recorded_by_mistake_can_be_removed(case, analyst, api_of, client_of):
    approve(case, analyst)
    api, url = api_of(analyst), f"/api/v1/cases/{case.pk}/outcome/"
    api.post(url, {"outcome": "defaulted"})
    assert "Remove the outcome" in client_of(analyst).get(case.get_absolute_url()).text
    assert (api.delete(url).json()["outcome"], api.delete(url).status_code) == ("", 409)
    assert case.events.first().summary == "Removed the outcome: defaulted"


def test_verify_finds_a_missing_signature_and_a_missing_statement(make_case, analyst):
    decision = approve(make_case(140_000), analyst)
    assert list(find_checksum_faults()) == []
    Case.objects.update(status="approved", decision=decision)
    assert "no second person's agreement" in next(find_checksum_faults())
    Statement.objects.update(status="removing")
    assert "which has been removed" in next(find_checksum_faults())
