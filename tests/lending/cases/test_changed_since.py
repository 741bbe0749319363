from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from casemanager.privacy import erase_customer, erase_mentions
from casemanager.privacy.name_matcher import NameMatcher
from lending.cases import appeals, changes, workflow
from lending.cases.assessments import assess_case
from lending.cases.models import Case
from lending.cases.outcomes import import_outcomes
from tests.factories import make_customer
from tests.lending.cases.deciding import decide

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def follow(auditor, api_of):
    """Gives a function that returns the ids that have changed in a list since it was last called."""
    api = api_of(auditor)

    def start(name="cases"):
        query = {}

        def poll():
            answer = api.get(f"/api/v1/{name}/", query).json()
            query["changed_since"] = answer["as_of"]
            return [one["id"] for one in answer["results"]]

        poll()
        return poll

    return start


def test_a_new_assessment_is_a_change_and_so_is_an_appeal_to_its_decision(case, follow, relabel, analyst):
    cases = follow()
    assess_case(case)
    assert cases() == []
    relabel(case.customer, "HARBOUR", "FUNDING")
    assess_case(case)
    assert cases() == [case.pk]
    decision, decisions = decide(case, "decline", analyst, reason="Too thin."), follow("decisions")
    assert decisions() == []
    appeals.lodge(case, grounds="It is a customer.", by=analyst)
    assert decisions() == [decision.pk]


def test_a_change_that_commits_after_a_poll_is_in_the_next(bare_case, follow, analyst):
    def poll_meanwhile():
        with closing(connection):
            return cases()

    cases = follow()
    with transaction.atomic(), ThreadPoolExecutor() as pool:
        workflow.add_note(bare_case, "Rang them.", by=analyst)
        assert pool.submit(poll_meanwhile).result() == []
    assert (cases(), cases()) == ([bare_case.pk], [])


def test_a_change_whose_process_dies_as_it_commits_is_still_listed(bare_case, follow, analyst, monkeypatch):
    monkeypatch.setattr(changes, "_stamp_committed_changes", lambda: None)
    workflow.add_note(bare_case, "Rang them.", by=analyst)
    assert follow()() == [bare_case.pk]


def test_changes_that_no_timeline_shows_are_listed(bare_case, follow, admin, api_of):
    bare_case.accounts_left_out.add(account := bare_case.customer.accounts.create(name="Savings"))
    loan = Case.objects.create(
        customer=make_customer("Other"), term_months=1, rate=1, status="approved", application_id="A-1"
    )
    Case.objects.filter(pk=bare_case.pk).update(purpose="Buying from Zephyr Mills")
    cases = follow()
    account.delete()
    assert cases() == [bare_case.pk]
    import_outcomes(SimpleUploadedFile("loans.csv", b"application_id,defaulted\nA-1,1\n"), by=admin)
    assert cases() == [loan.pk]
    erase_mentions.blank_mentions(NameMatcher(["Zephyr Mills"]))
    assert cases() == [bare_case.pk]
    erasure = erase_customer.begin(bare_case.customer, by=None)
    assert cases() == [bare_case.pk]
    erase_customer.delete_customer(erasure)
    assert [one["case_id"] for one in api_of(admin).get("/api/v1/erased-cases/").json()["results"]] == [bare_case.pk]


def test_a_bad_time_is_refused(auditor, api_of):
    api = api_of(auditor)
    for text in ("yesterday", "0001-01-01T00:00:00+10:00", "9999-12-31T23:59:59-10:00"):
        assert api.get("/api/v1/cases/", {"changed_since": text}).status_code == 400
