from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from core.errors import ConflictError
from lending.cases import workflow
from lending.cases.clock import due_time
from lending.cases.models import Case
from lending.cases.signatories import cases_waiting_for


@pytest.fixture
def open_case(customer, analyst):
    def make(**more):
        case = Case(customer=customer, amount=10_000_00, term_months=12, rate=10, **more)
        workflow.store_case(case, by=analyst)
        return case

    return make


def test_the_due_time_skips_weekends_and_holidays(db):
    before_easter = datetime(2026, 4, 2, 1, tzinfo=UTC)
    assert timezone.localtime(due_time(before_easter)).weekday() < 5
    assert due_time(before_easter) - before_easter > timedelta(days=5)


def test_waiting_on_the_applicant_stops_the_clock(open_case, analyst):
    case = open_case()
    was_due, three_days = case.due_at, timedelta(days=3)
    workflow.move(case, Case.Status.WAITING, by=analyst)
    assert case.due_at is None
    assert not cases_waiting_for(analyst).exists()
    Case.objects.update(waiting_since=case.waiting_since - three_days, time_left=case.time_left + three_days)
    workflow.move(case, Case.Status.IN_REVIEW, by=analyst)
    assert abs(case.due_at - was_due - three_days) < timedelta(minutes=1)
    assert abs(case.waited - three_days) < timedelta(minutes=1)


def test_the_list_leads_with_what_can_be_acted_on(open_case, analyst, client_of):
    closed, waiting, later, overdue = (open_case() for _ in range(4))
    workflow.move(closed, Case.Status.WITHDRAWN, by=analyst)
    workflow.move(waiting, Case.Status.WAITING, by=analyst)
    Case.objects.filter(pk=overdue.pk).update(due_at=timezone.now() - timedelta(days=2, hours=1))
    page = client_of(analyst).get("/cases/")
    assert [row.record for row in page.context["table"].paginated_rows] == [overdue, later, waiting, closed]
    assert "2\xa0days overdue" in page.text


def test_the_api_keeps_a_reference_and_refuses_one_that_is_taken(open_case, customer, analyst, api_of):
    api, terms = api_of(analyst), {"customer": customer.pk, "amount": "5000", "term_months": 12, "rate": "10"}
    opened = api.post("/api/v1/cases/open/", terms | {"application_id": "L-1"}, format="json").json()
    assert opened["application_id"] == "L-1"
    other = f"/api/v1/cases/{open_case().pk}/"
    assert api.patch(other, {"application_id": "L-1"}, format="json").status_code == 409
    assert api.patch(other, {"application_id": "L-2"}, format="json").json()["application_id"] == "L-2"
    with pytest.raises(ConflictError):
        open_case(application_id="L-2")


def test_a_broker_keeps_one_spelling(open_case):
    open_case(broker="Quay Finance")
    assert open_case(broker=" quay  FINANCE Pty Ltd").broker == "Quay Finance"


def test_an_assignment_reaches_the_inbox(open_case, colleague, analyst):
    workflow.assign(open_case(), colleague, by=analyst)
    assert "gave you" in colleague.notices.get().text
