from datetime import date, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.errors import InputError
from lending.cases import decisions, reversals, tasks, workflow
from lending.cases.assessments import assess_case, calculate_case
from lending.cases.models import Case, Decision, Event, ProtectedAttribute
from lending.cases.outcomes import import_outcomes
from lending.cases.policy_drafts import try_draft
from lending.cases.portfolio import group_portfolio
from lending.cases.scorecard_training import measure_past_loans
from lending.cases.timeline import records_default
from lending.scoring.scorecard import DEFAULT_SCORECARD
from tests.factories import import_rows, make_customer, run_jobs
from tests.lending.cases.bakery import bakery_rows
from transactions.learning.models import ModelVersion

HEADER = "Customer,Date,Amount,Term Months,Monthly Repayment,Defaulted,Sex\n"


def imported(text, by):
    return import_outcomes(SimpleUploadedFile("loans.csv", text.encode()), by=by)


def test_outcomes_become_past_cases_once(bakery, analyst):
    table = f"{HEADER}{bakery.name.upper()},03/02/2021,100000,360,599.55,no,Female\n"
    assert imported(table, analyst) == (1, 0, 0)
    assert imported(table, analyst) == (0, 0, 1)
    assert imported(table.replace(",no,", ",YES,"), analyst) == (0, 1, 0)
    case = Case.objects.get()
    assert (case.applied_on, float(case.rate), case.outcome) == (date(2021, 2, 3), 6, "defaulted")
    assert list(ProtectedAttribute.objects.values_list("name", "value")) == [("sex", "female")]


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_default_that_the_decider_removed_counts_among_their_own_acts(bare_case, analyst, colleague, is_imported):
    terms = {"customer": bare_case.customer, "amount": 100_00, "term_months": 6, "rate": 10}
    loan = Case.objects.create(**terms, status="approved", application_id="007")
    if is_imported:
        imported("application_id,defaulted\n007,1\n", colleague)
    else:
        workflow.record_outcome(loan, Case.Outcome.DEFAULTED, on=None, by=colleague)
    workflow.remove_outcome(loan, by=analyst)
    assert reversals.outcomes(bare_case, analyst)
    assert Case.objects.get(pk=loan.pk).outcome == "defaulted"


@pytest.mark.parametrize("verb", ["Recorded", "Imported"])
def test_a_default_is_known_in_the_words_that_earlier_releases_stored(verb):
    assert records_default(Event(action="outcome", summary=f"{verb} the outcome: defaulted"))
    assert not records_default(Event(action="outcome", summary=f"{verb} the outcome: repaid"))


def test_an_outcome_finds_its_case_by_application(make_case, analyst):
    case = make_case(application_id="007")
    with pytest.raises(InputError, match=r"Line 2: Case \d+ is new"):
        imported("application_id,defaulted\n007,1\n", analyst)
    decisions.decide(Decision(case=case, verdict="approve"), by=analyst)
    assert imported("application_id,defaulted\n007,1\n", analyst) == (0, 1, 0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Nobody Pty Ltd,2021-02-04,100,12,10,0,", "no customer has this name"),
        ("{},2021-02-04,100,12,10,maybe,", "defaulted should be yes or no"),
        ("{},2021-02-04,lots,12,10,0,", "amount should be an amount"),
        ("{},2021-02-04,96.396,12,10,0,", "amount has three digits after its point"),
        ("{},2021-02-03,100,12,10,0,", "this loan is also on an earlier line"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(customer, analyst, line, cause):
    with pytest.raises(InputError, match=f"Line 3: {cause}"):
        imported(f"{HEADER}{customer},2021-02-03,100,12,10,0,\n{line.format(customer)}\n", analyst)
    assert not Case.objects.exists()


def test_one_loan_under_a_name_and_an_abn_is_not_stored_twice(customer, analyst):
    customer.abn = "51824753556"
    customer.save()
    with pytest.raises(InputError, match="Line 3: this loan is also on an earlier line"):
        imported(f"{HEADER}{customer},2021-02-03,100,12,10,0,\n51 824 753 556,2021-02-03,100,12,10,0,\n", analyst)


def test_a_loan_is_measured_on_rows_from_before_its_application(bakery, analyst):
    middle = bakery.transactions.order_by("date")[90].date
    imported(f"{HEADER}{bakery},{middle},100,12,10,0,\n{bakery},2001-01-01,100,12,10,0,\n", analyst)
    loans = measure_past_loans(sample=False)
    assert (loans.features["history"].round(1).tolist(), loans.left_out) == ([6.9], 1)


@pytest.mark.slow
def test_a_fitted_scorecard_is_only_a_candidate_until_it_is_made_live(case, analyst, client_of):
    lines = [
        f"{case.customer},{case.applied_on},{n}0000,24,{n}000,{int(n > 6)},\n" for n in (*range(1, 10), 11, 12, 13)
    ]
    imported(HEADER + "".join(lines), analyst)
    tasks.fit_scorecard.enqueue(by=analyst)
    run_jobs()
    version = ModelVersion.objects.get(kind="scorecard")
    assert (version.status, version.metrics["loans"], version.metrics["defaults"]) == ("candidate", 12, 6)
    assert version.metrics["auc"] > 0.9
    assert calculate_case(case).assessment.default_probability is None

    ModelVersion.objects.filter(pk=version.pk).update(status="live")
    assert calculate_case(case).assessment.default_probability is not None
    for url in (f"/cases/scorecard/{version.pk}/", "/cases/portfolio/", f"/cases/{case.pk}/score/"):
        assert client_of(analyst).get(url).status_code == 200

    def portfolio():
        return {one for group in group_portfolio(sample=False) for one in group.cases}

    assert case in portfolio()
    case.customer.accounts.update(currency="JPY")
    assess_case(case)
    assert case not in portfolio()
    assert calculate_case(case).scorecard == DEFAULT_SCORECARD
    assert "was fitted to loans in AUD and its" in client_of(analyst).get(f"/cases/{case.pk}/score/").text
    Case.objects.exclude(pk=case.pk).delete()
    calculation = assess_case(case)
    [tried] = try_draft(calculation.policy).cutoffs
    assert tried["cutoff"] == int(calculation.assessment.score)


def test_only_loans_in_the_commonest_currency_are_learned_from(bakery, analyst):
    import_rows(tokyo := make_customer("Tokyo Bakery"), bakery_rows(timezone.localdate() - timedelta(days=1), weeks=9))
    tokyo.accounts.update(currency="JPY")
    loans = [(bakery, 1000), (tokyo, 2000), (tokyo, 3000)]
    imported(HEADER + "".join(f"{one},{timezone.localdate()},{n},24,200,no,\n" for one, n in loans), analyst)
    found = measure_past_loans(sample=False)
    assert (found.currency, len(found.cases), found.left_out) == ("JPY", 2, 1)


@pytest.mark.parametrize("rate", ["12.5", "0.125"])
def test_a_rate_may_be_a_percentage_or_a_fraction(rate, customer, analyst):
    imported(f"customer,date,amount,term_months,rate,defaulted\n{customer.name},2021-02-23,900,12,{rate},no\n", analyst)
    assert Case.objects.get().rate == 12.5


def test_protected_attributes_are_asked_for_only_once_an_admin_turns_that_on(case, analyst, admin, client_of, api_of):
    client, url = client_of(analyst), f"/cases/{case.pk}/attributes/"
    assert url not in client.post(url, {"sex": "female"}, follow=True).text
    assert not ProtectedAttribute.objects.exists()
    change = {"settings": {"ask_protected_attributes": True}, "reason": "The board asked."}
    api_of(admin).post("/api/v1/policies/", change, format="json")
    assert url in client.post(url, {"sex": "female"}, follow=True).text
    assert ProtectedAttribute.objects.get().value == "female"
