from datetime import date, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.audit.models import Entry
from core.audit.trail import record
from core.errors import ConflictError, InputError
from lending.cases import appeals
from lending.cases.assessments import calculate_case
from lending.cases.models import Case, Decision
from lending.cases.workflow import attach, record_outcome
from lending.cashflow.loans import Loan
from lending.cashflow.repayment_dates import due_dates
from lending.offers import controls, workflow
from lending.offers.models import LoanOffer, OfferTemplate
from lending.offers.tasks import follow_expiry
from lending.policy.versions import set_policy
from tests.factories import run_jobs
from tests.lending.cases.bakery import bakery_policy
from tests.lending.cases.deciding import agree, approve, decide, record_concern
from tests.lending.offers.steps import make_ready, offer_status


def expire_in(days):
    LoanOffer.objects.update(expires_on=timezone.localdate() + timedelta(days=days))


def run_expiry():
    follow_expiry.enqueue(by=None)
    run_jobs()


def unread(user):
    return [notice.text for notice in user.notices.unread()]


def test_an_offer_is_accepted_and_settled_once_its_conditions_are_met(offer, analyst, colleague):
    case, (first, second) = offer.case, offer.conditions.all()
    with pytest.raises(ConflictError, match="that is offered"):
        workflow.settle_offer(offer, by=colleague)
    workflow.accept_offer(offer, signatory="Ada Wren", by=analyst)
    for status in ("met", "waived"):
        with pytest.raises(InputError, match=r"Give the evidence|Say why"):
            workflow.mark_condition(first, status, by=analyst)
    document = attach(case, SimpleUploadedFile("guarantee.pdf", b"signed"), by=analyst)
    workflow.mark_condition(first, "met", document=document, by=analyst)
    with pytest.raises(ConflictError, match="still open: Proof of insurance"):
        workflow.settle_offer(offer, by=colleague)
    assert not unread(colleague)
    workflow.mark_condition(second, "waived", evidence="The landlord insures it.", by=analyst)
    assert "ready to settle" in unread(colleague)[0]

    workflow.settle_offer(offer, by=colleague)
    assert (offer_status(case), unread(colleague)) == ("settled", [])
    assert 28 <= (offer.first_repayment_on - offer.settled_on).days <= 31
    assert "is settled" in unread(analyst)[0]
    logged = Entry.objects.filter(details__offer=offer.pk).order_by("pk")
    assert [one.action[5:] for one in logged] == ["offer", "offer_accepted", "condition", "condition", "settled"]
    assert not any("Wren" in str(one.details) or "landlord" in str(one.details) for one in logged)
    for act in (
        lambda: workflow.settle_offer(offer, by=colleague),
        lambda: workflow.lapse_offer(offer, reason="No", by=analyst),
        lambda: workflow.mark_condition(first, "open", by=analyst),
        lambda: workflow.issue_offer(case, by=analyst, replaces=offer.pk),
        lambda: workflow.take_back_approval(offer.decision, reason="No", by=analyst),
    ):
        with pytest.raises(ConflictError):
            act()


def test_whoever_recorded_the_evidence_cannot_settle_unless_they_work_alone(offer, analyst, admin, make_user):
    make_ready(offer, analyst)
    assert controls.eligible_settlers(offer) == [admin]
    record("user.reset_password", analyst, by=admin)
    with pytest.raises(InputError, match="a password"):
        workflow.settle_offer(offer, by=admin)
    set_policy(bakery_policy(one_person_lender=True), reason="One analyst", by=admin)
    assert controls.eligible_settlers(offer) == [analyst]

    colleague = make_user("analyst", "colleague")
    workflow.mark_condition(condition := offer.conditions.first(), "open", by=colleague)
    workflow.mark_condition(condition, "met", evidence="Seen again.", by=colleague)
    for user in (analyst, colleague):
        with pytest.raises(InputError, match="You recorded"):
            workflow.settle_offer(offer, by=user)


def test_stale_evidence_wrong_dates_and_another_cases_document_are_refused(offer, make_case, analyst, colleague):
    elsewhere = attach(make_case(1000), SimpleUploadedFile("other.pdf", b"other"), by=analyst)
    today, day = timezone.localdate(), timedelta(days=1)
    for wrong in ({"signed_copy": elsewhere}, {"on": today + day}, {"on": today - day}):
        with pytest.raises(InputError, match=r"not on this case|lies between"):
            workflow.accept_offer(offer, signatory="Ada Wren", by=analyst, **wrong)
    seen, condition = controls.fingerprint(make_ready(offer, analyst)), offer.conditions.first()
    with pytest.raises(ConflictError, match="already met"):
        workflow.mark_condition(condition, "waived", evidence="Not needed.", by=analyst)
    workflow.mark_condition(condition, "open", by=analyst)
    workflow.mark_condition(condition, "waived", evidence="Not needed.", by=analyst)
    for wrong in ({"seen": seen}, {"on": today + day}, {"on": today - day}, {"first_repayment_on": today}):
        with pytest.raises(InputError, match=r"evidence changed|lies between|falls after"):
            workflow.settle_offer(offer, by=colleague, **wrong)


def test_an_offer_warns_once_then_lapses_by_itself_and_stops_being_a_debt(offer, make_case, analyst):
    other = make_case(50_000)
    assert other.recommendation == "decline"
    expire_in(0)
    run_expiry()
    analyst.notices.update(read_at=timezone.now())
    run_expiry()
    assert (offer_status(offer.case), analyst.notices.count()) == ("offered", 1)

    expire_in(-1)
    with pytest.raises(ConflictError, match="expired"):
        workflow.accept_offer(offer, signatory="Ada Wren", by=analyst)
    run_expiry()
    assert (offer_status(offer.case), "has lapsed" in unread(analyst)[0]) == ("lapsed", True)
    assert not calculate_case(other).request.commitments
    assert Case.objects.get(pk=other.pk).recommendation == "approve"
    with pytest.raises(ConflictError, match="not been settled"):
        record_outcome(offer.case, Case.Outcome.REPAID, on=None, by=analyst)


def test_an_accepted_offer_lapses_with_a_warning_once_its_days_to_settle_run_out(offer, analyst, move_clock):
    def status_after(days):
        move_clock(days=days)
        run_expiry()
        return offer_status(offer.case)

    LoanOffer.objects.update(is_reminded=True)
    make_ready(offer, analyst)
    OfferTemplate.objects.create(days_to_settle=10)
    assert (status_after(30), unread(analyst)) == ("accepted", [])
    assert (status_after(58), "unless it is settled" in unread(analyst)[0]) == ("accepted", True)
    assert status_after(4) == "lapsed"
    assert "not settled by" in LoanOffer.objects.get().lapse_reason


def test_a_reissue_keeps_evidence_unless_the_offer_had_lapsed(offer, analyst):
    case = offer.case
    workflow.mark_condition(offer.conditions.first(), "met", evidence="Sighted.", by=analyst)
    with pytest.raises(ConflictError, match="already open"):
        workflow.issue_offer(case, by=analyst)
    second = workflow.issue_offer(case, by=analyst, replaces=offer.pk)
    assert [one.status for one in second.conditions.all()] == ["met", "open"]
    with pytest.raises(ConflictError, match="that is replaced"):
        workflow.accept_offer(offer, signatory="Ada Wren", by=analyst)
    workflow.lapse_offer(second, reason="They went elsewhere.", by=analyst)
    assert workflow.issue_offer(case, by=analyst).conditions.open().count() == 2
    assert offer_status(case) == "offered"


def test_lapsing_an_offer_does_not_make_room_for_two_loans(offer, make_case, analyst):
    workflow.lapse_offer(offer, reason="To make room.", by=analyst)
    assert approve(make_case(100_000), analyst).is_in_force
    with pytest.raises(ConflictError, match="without counting it"):
        workflow.issue_offer(offer.case, by=analyst)


def test_a_later_loan_or_a_stricter_policy_leaves_an_approval_standing(offer, make_case, analyst, colleague, admin):
    agree(approve(make_case(60_000), analyst), colleague)
    set_policy(bakery_policy(cover_floor=5), reason="Stricter", by=admin)
    workflow.settle_offer(make_ready(offer, analyst), by=colleague)


@pytest.mark.parametrize("cause", ["hold", "numbers", "age", "tampering"])
def test_an_approval_that_no_longer_stands_is_not_settled(cause, offer, analyst, colleague, relabel, move_clock):
    make_ready(offer, analyst)
    if cause == "hold":
        record_concern(offer.case.customer)
    elif cause == "numbers":
        relabel(offer.case.customer, "HARBOUR", "FUNDING")
    elif cause == "age":
        move_clock(days=92)
    else:
        Decision.objects.update(amount=120_000_00)
    with pytest.raises(ConflictError, match="no longer stands"):
        workflow.settle_offer(offer, by=colleague)


def test_an_approval_is_taken_back_and_decided_again_on_other_terms(offer, analyst, colleague):
    case = make_ready(offer, analyst).case
    workflow.take_back_approval(offer.decision, reason="They want less.", by=colleague)
    assert (Case.objects.get().status, offer_status(case), LoanOffer.objects.get().status) == (
        "in_review",
        "",
        "lapsed",
    )
    assert any("took back" in text for text in unread(analyst))
    with pytest.raises(ConflictError):
        workflow.issue_offer(Case.objects.get(), by=analyst)
    approve(case, analyst, amount=40_000_00)
    assert [one.state for one in Decision.objects.all()] == ["taken_back", "in_force"]
    with pytest.raises(ConflictError, match="later decision"):
        workflow.take_back_approval(offer.decision, reason="From an old page.", by=analyst)
    assert workflow.issue_offer(case, by=analyst).amount == 40_000_00


def test_an_approval_on_appeal_is_offered_and_goes_back_to_its_appeal(make_case, analyst, colleague, admin):
    declined = decide(case := make_case(400_000), "decline", analyst)
    appeals.lodge(case, grounds="We need less.", by=analyst)
    approval = approve(case, colleague, amount=50_000_00)
    assert workflow.issue_offer(case, by=analyst).decision == approval
    workflow.take_back_approval(approval, reason="Wrong term.", by=colleague)
    assert (case.status, case.decision, bool(appeals.open_appeal_of(case))) == ("appealed", declined, True)


@pytest.mark.django_db(transaction=True)
def test_a_condition_cannot_be_opened_while_the_offer_is_being_settled(offer, analyst, colleague, race):
    condition = make_ready(offer, analyst).conditions.select_related("offer").first()
    reopened = race(
        lambda: workflow.settle_offer(LoanOffer.objects.get(), by=colleague),
        lambda: workflow.mark_condition(condition, "open", by=analyst),
        at=(workflow, "_require_standing"),
    )
    with pytest.raises(ConflictError, match="that is settled"):
        reopened.result()


def test_due_dates_keep_to_the_months_end_and_to_business_days():
    assert due_dates(Loan(1, 3, 0), date(2027, 1, 31)) == [date(2027, 1, 31), date(2027, 2, 28), date(2027, 3, 31)]
    daily = due_dates(Loan(1, 1, 0, frequency="daily"), date(2027, 1, 22))
    assert [day.day for day in daily[:3]] == [22, 25, 27]
