"""Which decisions wait for a second person, and who that may be."""

from types import SimpleNamespace

import pytest

from casemanager.users.manage_users import reset_password
from core.audit.models import Entry
from core.errors import ConflictError, InputError
from core.notifications.models import Notice
from lending.cases import appeals, signatories
from lending.cases.models import Decision
from lending.cases.signatories import cases_waiting_for
from lending.policy.versions import set_policy
from tests.lending.cases.bakery import bakery_policy
from tests.lending.cases.deciding import (
    agree,
    approve,
    clear_holds,
    decide,
    raise_alerts,
    record_concern,
    send_back,
    status,
)
from transactions.alerts.fraud_labels import label_row, label_rows
from transactions.alerts.models import Alert
from transactions.ledger.models import Customer


def test_a_lone_analysts_override_waits_until_there_is_a_second(make_case, analyst, make_user, client_of):
    decision = approve(make_case(140_000), analyst)
    assert status(decision.case) == "awaiting"
    assert "Nobody can give the second signature yet" in client_of(analyst).get(decision.get_absolute_url()).text
    agree(decision, make_user("analyst", "newcomer"))
    assert status(decision.case) == "approved"


def test_an_approval_on_appeal_waits_for_somebody_who_did_not_decline(make_case, analyst, colleague, admin):
    case = make_case(500_000)
    decide(case, "decline", analyst)
    appeals.lodge(case, grounds="Please.", by=analyst)
    decision = approve(case, colleague)
    assert status(case) == "awaiting"
    for answer in (agree, send_back):
        with pytest.raises(InputError, match="has been appealed"):
            answer(decision, analyst)
    agree(decision, admin)
    assert list(Decision.objects.in_force()) == [decision]


def test_nobody_who_has_declined_hears_a_second_appeal(make_case, analyst, colleague, make_user):
    case = make_case(140_000)
    for decider in (analyst, colleague):
        decide(case, "decline", decider)
        appeals.lodge(case, grounds="Please.", by=decider)
    for decider in (analyst, colleague):
        assert not cases_waiting_for(decider).exists()
        with pytest.raises(InputError, match="another analyst"):
            decide(case, "decline", decider)
    decide(case, "decline", make_user("analyst", "third"))


def test_a_send_back_is_not_undone_by_clearing_the_hold(case, analyst, colleague, client_of):
    record_concern(case.customer)
    send_back(approve(case, analyst), colleague)
    assert "Check the lease." in Notice.objects.get(user=analyst).text
    assert "Check the lease." in client_of(analyst).get(case.get_absolute_url()).text
    clear_holds(case, analyst)
    again = decide(case, "approve", analyst)
    assert (status(case), again.is_override, again in Decision.objects.overrides()) == ("awaiting", True, True)


TURNS = {
    "a label": ("now say to decline", lambda case, t: t.relabel(case.customer, "HARBOUR", "OTHER")),
    "the policy": (
        "now say to decline",
        lambda _, t: set_policy(bakery_policy(cover_floor=2), reason="Tight", by=t.admin),
    ),
    "fraud": ("marked as fraud", lambda case, t: label_row(case.customer.transactions.first(), "fraud", by=t.admin)),
}


@pytest.mark.parametrize("turn", TURNS)
def test_an_approval_cannot_be_agreed_to_once_the_case_has_turned(
    turn, case, analyst, colleague, admin, relabel, client_of, api_of
):
    set_policy(bakery_policy(second_analyst_above=1), reason="Always", by=admin)
    decision = approve(case, analyst)
    change, make_change = TURNS[turn]
    make_change(case, SimpleNamespace(relabel=relabel, admin=admin))

    page = client_of(colleague).get(decision.get_absolute_url()).text
    assert (change in page, ">Agree<" in page) == (True, False)
    answer = api_of(colleague).post(f"/api/v1/decisions/{decision.pk}/second-opinion/", {"agrees": True})
    assert (answer.status_code, change in answer.text, status(case)) == (409, True, "awaiting")
    send_back(decision, colleague)
    assert status(case) == "in_review"


def test_an_override_cannot_be_agreed_to_once_it_is_weaker_still(make_case, analyst, colleague, relabel):
    decision = approve(make_case(140_000), analyst)
    relabel(decision.case.customer, "HARBOUR", "OTHER")
    with pytest.raises(ConflictError, match=r"Cover has fallen from 1\.11 to 0\.74"):
        agree(decision, colleague)


def test_a_decline_cannot_be_agreed_to_once_the_numbers_pass(case, analyst, colleague, relabel):
    record_concern(case.customer)
    relabel(case.customer, "HARBOUR", "OTHER")
    decision = decide(case, "decline", analyst, reason="Too little cover.")
    relabel(case.customer, "HARBOUR", "INCOME_INVOICE")
    with pytest.raises(ConflictError, match="now say to approve"):
        agree(decision, colleague)


def test_a_decider_cannot_hide_a_new_hold_from_the_second_person(make_case, analyst, colleague):
    decision = approve(make_case(140_000), analyst)
    row = decision.case.customer.transactions.first()
    label_row(row, "fraud", by=colleague)
    raise_alerts()
    label_rows(list(Alert.objects.values_list("transaction", flat=True)), "genuine", source="alert", by=analyst)
    label_row(row, "withdrawn", by=colleague)
    with pytest.raises(ConflictError, match="Without analyst's own changes: A new hold"):
        agree(decision, colleague)


def test_an_opinion_on_a_decision_that_was_replaced_is_refused(make_case, analyst, colleague):
    case = make_case(140_000)
    send_back(first := approve(case, analyst), analyst)
    approve(case, analyst, amount=900_000_00)
    with pytest.raises(ConflictError, match="later decision"):
        agree(first, colleague)


def test_an_admin_who_changed_the_policy_while_the_case_was_open_cannot_agree(make_case, analyst, admin, make_user):
    set_policy(bakery_policy(cover_floor=1.3), reason="Before", by=(earlier := make_user("admin", "earlier")))
    case = make_case(140_000)
    set_policy(bakery_policy(cover_floor=1.2), reason="During", by=admin)
    decision = approve(case, analyst)
    assert [notice.user for notice in Notice.objects.all()] == [earlier]
    with pytest.raises(InputError, match="changed the policy"):
        agree(decision, admin)
    with pytest.raises(InputError, match="Only an analyst or an admin"):
        agree(decision, make_user("auditor"))
    agree(decision, earlier)


def test_an_admin_who_gave_the_decider_a_password_while_the_case_was_open_cannot_agree(make_case, analyst, admin):
    case = make_case(140_000)
    reset_password(analyst, by=admin)
    with pytest.raises(InputError, match="a password while this case was open"):
        agree(approve(case, analyst), admin)


def test_two_loans_that_together_pass_the_limit_need_a_second_person(make_case, analyst, admin):
    set_policy(bakery_policy(second_analyst_above=30_000_00), reason="Lower", by=admin)
    statuses = []
    for _ in range(2):
        approve(case := make_case(20_000), analyst)
        statuses.append(status(case))
    assert statuses == ["approved", "awaiting"]


def test_a_one_person_lender_goes_without_and_each_such_decision_says_so(
    make_case, analyst, admin, api_of, client_of, make_user
):
    switch = {"settings": {"one_person_lender": True}, "reason": "There is one of us."}
    assert api_of(admin).post("/api/v1/policies/", switch, format="json").status_code == 201
    assert Entry.objects.get(action="policy.waive_second").user == admin
    assert not approve(make_case(10_000), analyst).second_waived
    decision = approve(make_case(140_000), analyst)
    assert (status(decision.case), decision.second_waived) == ("approved", True)
    for url in (decision.get_absolute_url(), f"/cases/{decision.case_id}/memo/"):
        assert "Second signature switched off" in client_of(analyst).get(url).text

    make_user("analyst", "newcomer")
    assert status(approve(make_case(140_000), analyst).case) == "awaiting"


def test_the_samples_second_analyst_acts_on_sample_cases_only(make_case, analyst, make_user, client_of, api_of):
    second, decision = make_user("sample_analyst"), approve(make_case(140_000), analyst)
    opinion = f"/api/v1/decisions/{decision.pk}/second-opinion/"
    assert client_of(second).get(decision.case.get_absolute_url()).status_code == 404
    assert api_of(second).post(opinion, {"agrees": True}).status_code == 404
    with pytest.raises(InputError, match="Only an analyst or an admin"):
        agree(decision, second)
    with pytest.raises(InputError, match="Only an analyst can decide"):
        approve(make_case(), second)

    Customer.objects.update(is_sample=True)
    assert ">Agree<" in client_of(second).get(decision.get_absolute_url()).text
    assert api_of(second).post(opinion, {"agrees": True}).status_code == 201


def test_own_changes_are_not_said_to_pass_a_case_that_still_fails(make_case, analyst, client_of):
    case = make_case(140_000)
    record_concern(case.customer)
    clear_holds(case, analyst)
    page = client_of(analyst).get(approve(case, analyst).get_absolute_url()).text
    assert "It does not pass with or without analyst" in page


def test_whoever_agreed_to_a_decline_has_no_part_in_its_appeal(case, analyst, colleague, make_user):
    agree(decide(case, "decline", analyst, reason="The lease ends."), colleague)
    appeals.lodge(case, grounds="Please.", by=analyst)
    with pytest.raises(InputError, match="has been appealed"):
        approve(case, colleague)
    outsider = make_user("analyst", "outsider")
    assert [list(signatories.cases_waiting_for(user)) for user in (colleague, outsider)] == [[], [case]]
    with pytest.raises(InputError, match="has been appealed"):
        agree(approve(case, outsider, amount=140_000_00), colleague)
