import io
from dataclasses import replace
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.db import transaction
from django.utils import timezone

from casemanager.privacy import erase_customer
from casemanager.privacy.customer_export import export_customer
from core.errors import ConflictError
from core.jobs.models import Job
from lending.cases.models import Case
from lending.cases.workflow import record_outcome, save_case
from lending.monitoring import checks, reviews, tasks
from lending.monitoring.models import LoanReview, MonitoredLoan
from lending.monitoring.reviews import close_review, rows_behind
from lending.offers import workflow
from lending.offers.models import LoanOffer
from tests.casemanager.privacy.install import keep_decisions
from tests.factories import import_rows, make_customer, run_jobs
from tests.lending.cases.bakery import WEEK
from tests.lending.cases.deciding import agree, approve, holds, record_concern
from tests.lending.offers.steps import make_ready
from transactions.imports.undo_imports import undo_import
from transactions.ledger.models import Category
from transactions.review.corrections import correct

ADVANCE, COLLECTOR = (3, 30_000, "DIRECT CREDIT PROSPA ADVANCE"), (4, -400, "BPAY CREDIT CORP")


@pytest.fixture
def weeks_pass(bakery, move_clock):
    """Move the clock on, and import those weeks with `more` rows of (day, amount, description)."""

    def move(weeks, *more, week=WEEK, statement=True):
        start = timezone.localdate()
        move_clock(weeks=weeks)
        usual = [(7 * number + day, *rest) for number in range(weeks) for day, *rest in week]
        balance, rows = bakery.transactions.order_by("date", "pk").last().balance // 100, []
        for day, amount, text in sorted([*usual, *more]):
            rows.append((str(start + timedelta(days=day)), amount, text, balance := balance + amount))
        if statement:
            import_rows(bakery, rows)
        run_jobs()
        return rows

    return move


@pytest.fixture
def loan(make_case, analyst):
    """It was approved with no offer, as every loan of release 0.1.0 was."""
    approve(case := make_case(24_000), analyst)
    return case


@pytest.fixture
def settled(loan, analyst, colleague):
    workflow.settle_offer(make_ready(workflow.issue_offer(loan, by=analyst), analyst), by=colleague)
    run_jobs()
    return loan


def open_reviews():
    return {review.name: review for review in LoanReview.objects.open()}


def test_a_new_lender_and_a_collector_each_raise_one_review(loan, weeks_pass, analyst, colleague, client_of):
    weeks_pass(1, ADVANCE, COLLECTOR)
    lender, collector = open_reviews().values()
    assert (lender.name, collector.name) == ("A new lender", "A debt collector")
    assert [row.description for row in rows_behind(lender)] == [ADVANCE[2]]
    assert (analyst.notices.unread().count(), colleague.notices.count()) == (2, 0)
    client = client_of(analyst)
    assert "BPAY CREDIT CORP" in client.get(collector.get_absolute_url()).text
    client.post(f"{collector.get_absolute_url()}close/", {"note": "An old phone bill.", "revision": 1})
    with pytest.raises(ConflictError, match="already closed"):
        close_review(collector, note="Again.", by=colleague)

    weeks_pass(1, COLLECTOR, (3, 9000, "DIRECT CREDIT MOULA ADVANCE"))
    assert (list(open_reviews()), LoanReview.objects.count()) == (["A new lender"], 2)
    with pytest.raises(ConflictError, match="More was found"):
        close_review(lender, note="Only Prospa.", revision=1, by=analyst)
    assert loan.events.filter(action="review_raised").count() == 2

    record_outcome(loan, Case.Outcome.REPAID, on=None, by=analyst)
    run_jobs()
    assert (open_reviews(), MonitoredLoan.objects.count()) == ({}, 0)


def test_an_undo_clears_an_open_review_and_a_closed_one_is_not_raised_again(loan, weeks_pass, analyst):
    rows = weeks_pass(1, ADVANCE, COLLECTOR)
    close_review(open_reviews()["A debt collector"], note="An old phone bill.", by=analyst)
    undo_import(loan.customer.statements.latest("pk"), by=analyst)
    run_jobs()
    assert [review.status for review in LoanReview.objects.all()] == ["cleared", "closed"]
    assert "has cleared" in analyst.notices.unread().get().text
    import_rows(loan.customer, rows)
    run_jobs()
    assert list(open_reviews()) == ["A new lender"]


def test_a_correction_clears_a_review(loan, weeks_pass, bookkeeper):
    weeks_pass(1, ADVANCE)
    correct(rows_behind(open_reviews()["A new lender"]), Category.objects.get(pk="INCOME_INVOICE"), by=bookkeeper)
    run_jobs()
    assert LoanReview.objects.get().status == "cleared"


def test_a_second_loan_does_not_raise_the_same_rows_again(loan, make_case, weeks_pass, analyst):
    approve(make_case(10_000), analyst)
    weeks_pass(1, COLLECTOR)
    assert (MonitoredLoan.objects.count(), LoanReview.objects.count()) == (2, 1)


@pytest.mark.slow
def test_falling_revenue_is_raised_again_only_for_new_rows(loan, weeks_pass, analyst):
    slow = ((0, 2000, "EFTPOS SETTLEMENT"), (6, -1500, "BPAY FLOUR MILL SUPPLIES"))
    weeks_pass(10, week=slow)
    close_review(open_reviews()["Falling revenue"], note="Roadworks.", by=analyst)
    weeks_pass(4, week=slow)
    assert not open_reviews()
    weeks_pass(9, week=slow)
    assert list(open_reviews()) == ["Falling revenue"]


def test_statements_fall_overdue_by_the_calendar_and_then_show_a_missed_repayment(settled, weeks_pass):
    def follow_the_calendar():
        tasks.follow_the_calendar.enqueue(by=None)
        run_jobs()

    rows = weeks_pass(4, statement=False)
    follow_the_calendar()
    assert MonitoredLoan.objects.get().checked_on < timezone.localdate()
    MonitoredLoan.objects.update(ends_on=None)  # So that only the rule's own limit can make it due.
    rows += weeks_pass(3, statement=False)
    follow_the_calendar()
    assert list(open_reviews()) == ["Statements overdue"]
    import_rows(settled.customer, [row[:3] for row in rows])
    run_jobs()
    assert list(open_reviews()) == ["Our repayment missed"]


def test_arrears_hold_the_borrowers_next_case_until_they_are_made_up(settled, weeks_pass, make_case, analyst):
    weeks_pass(7)
    close_review(open_reviews()["Our repayment missed"], note="Chasing.", by=analyst)
    second = make_case(5_000)
    assert [hold.reason for hold in holds(second)] == [f"The customer is 1 instalment behind on our loan in {settled}."]
    weeks_pass(1, (1, -1000, "DIRECT DEBIT FERNLEAF LOAN"))
    assert holds(second) == []


def test_a_sound_borrower_could_be_offered_what_a_new_case_would_pass(settled, weeks_pass, make_case, analyst, api_of):
    def could_offer():
        return api_of(analyst).get("/api/v1/monitoring/loans/", {"offer_more": "true"}).json()["results"]

    assert not could_offer()
    weeks_pass(27, *((30 * month, -1000, "DIRECT DEBIT FERNLEAF LOAN") for month in range(1, 7)))
    amount = int(float(could_offer()[0]["could_offer"]))
    asked = {"rate": 15, "period_start": timezone.localdate() - timedelta(days=365)}
    assert make_case(amount, **asked).recommendation == "approve"
    assert make_case(amount + 2000, **asked).recommendation == "decline"
    assert not could_offer()


def test_an_admin_changes_the_rules_and_they_read_the_credit_policys_facts(loan, weeks_pass, admin, api_of, client_of):
    def change(when):
        rules = [{"name": "Low balance", "when": when}]
        return api_of(admin).post("/api/v1/monitoring/rules/", {"rules": rules, "reason": "Board"}, format="json")

    weeks_pass(1, COLLECTOR)
    assert "write -25% as -0.25" in change("revenue_change < -25").text
    assert change("nonsense > 1").status_code == 400
    assert change("lowest_balance < 20000 and amount = 24000 and score > 0").status_code == 201
    run_jobs()
    assert list(open_reviews()) == ["Low balance"]

    page = {"rules-TOTAL_FORMS": 2, "rules-INITIAL_FORMS": 1, "rules-0-name": "Low", "rules-0-when": "amount > 1"}
    page |= {"rules-0-DELETE": "on", "offer_more_when": "amount > 1", "reason": "None", "based_on": 0}
    assert "Somebody has changed" in client_of(admin).post("/monitoring/rules/", page).text
    client_of(admin).post("/monitoring/rules/", page | {"based_on": change("amount > 2").json()["id"]})
    run_jobs()
    assert not open_reviews()


@pytest.mark.slow
def test_other_customers_imports_queue_no_job_and_a_borrowers_share_one(loan):
    def jobs_after_importing(customer):
        for number in range(1, 4):
            import_rows(customer, [(f"2020-01-0{number}", -number, "FEE")], account="Old")
        return Job.objects.filter(name__startswith="monitoring.").count()

    assert jobs_after_importing(make_customer("Not A Borrower")) == 0
    assert jobs_after_importing(loan.customer) == 1


def test_a_check_that_is_overtaken_stores_nothing_and_leaves_another_to_come(settled, monkeypatch):
    examine = checks._examine

    def overtaken(*args):
        monkeypatch.setattr(checks, "_examine", examine)
        tasks.queue_checks_of([settled.customer_id])
        seen, fields = examine(*args)
        return replace(seen, levels={"days_since_statements": 99}), fields

    monkeypatch.setattr(checks, "_examine", overtaken)
    tasks.queue_checks_of([settled.customer_id])
    checks.check_loan(MonitoredLoan.objects.get(), atomic=transaction.atomic)
    assert (MonitoredLoan.objects.waiting().count(), open_reviews()) == (1, {})
    run_jobs()
    assert not MonitoredLoan.objects.waiting()


def test_offers_and_reviews_are_exported_hidden_from_sample_analysts_and_erased(
    settled, weeks_pass, analyst, admin, make_user, api_of
):
    weeks_pass(1, COLLECTOR)
    url, stranger = f"/api/v1/monitoring/reviews/{LoanReview.objects.get().pk}/", api_of(make_user("sample_analyst"))
    assert stranger.post(f"{url}close/", {"note": "Mine."}).status_code == 404
    assert stranger.get("/api/v1/monitoring/loans/").json()["results"] == []
    closed = api_of(analyst).post(f"{url}close/", {"note": "Wren Street Bakery rang.", "revision": 1}).json()
    assert (closed["status"], len(closed["rows"])) == ("closed", 1)

    archive = ZipFile(io.BytesIO(export_customer(settled.customer, by=admin).getvalue()))
    assert b"Ada Wren" in archive.read("tables/offers_loanoffer.csv")
    assert b"Credit Corp" in archive.read("tables/monitoring_loanreview.csv")
    keep_decisions(0)
    erase_customer.delete_customer(erase_customer.begin(settled.customer, by=admin))
    assert not any(table.objects.exists() for table in (LoanOffer, LoanReview, MonitoredLoan))


@pytest.mark.django_db(transaction=True)
def test_a_review_that_is_closed_during_a_check_is_not_opened_by_it(loan, weeks_pass, analyst, race):
    weeks_pass(1, COLLECTOR)
    review = LoanReview.objects.get()
    closing = race(
        lambda: checks.check_loan(MonitoredLoan.objects.get(), atomic=transaction.atomic),
        lambda: close_review(review, note="Known.", by=analyst),
        at=(reviews, "_raise_or_update"),
    )
    closing.result()
    assert LoanReview.objects.get().status == "closed"


def test_a_loan_that_was_made_with_no_statements_is_offered_and_monitored(customer, analyst, colleague):
    case = save_case(Case(customer=customer, amount=5000_00, term_months=12, rate=10), by=analyst)
    agree(approve(case, analyst), colleague)
    workflow.settle_offer(make_ready(workflow.issue_offer(case, by=analyst), analyst), by=colleague)
    run_jobs()
    assert MonitoredLoan.objects.get().facts["days_since_statements"] == 0
    import_rows(customer, [(str(timezone.localdate() + timedelta(days=1)), *COLLECTOR[1:])])
    run_jobs()
    assert list(open_reviews()) == ["A debt collector"]


def test_a_recorded_check_reaches_the_loan(make_case, analyst):
    approve(case := make_case(24_000), analyst)
    import_rows(case.customer, [(str(timezone.localdate()), -7, "FLOUR CO")])
    run_jobs()
    record_concern(case.customer)
    run_jobs()
    assert MonitoredLoan.objects.get().facts["check_illion"] == "concern"
