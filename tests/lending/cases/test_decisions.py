from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from core.errors import ConflictError, InputError
from lending.cases import appeals, decisions, decline_letters, locking, replays, reworked_rows
from lending.cases.adjustments import adjust, correct_row
from lending.cases.assessments import calculate_case
from lending.cases.models import Case, Decision
from lending.cases.signatories import cases_waiting_for
from lending.cases.workflow import record_outcome, save_case
from lending.policy.versions import set_policy
from lending.scoring import calculation
from lending.scoring.fit_scorecard import fit_scorecard
from tests.factories import import_rows, run_jobs
from tests.lending.cases.bakery import bakery_policy, bakery_rows
from tests.lending.cases.deciding import decide, second_account, status
from transactions.alerts.models import FraudLabel
from transactions.enrichment.list_entries import save_entry
from transactions.enrichment.models import ListEntry
from transactions.imports.undo_imports import undo_import
from transactions.learning.models import ModelVersion
from transactions.learning.starter import store_starter
from transactions.learning.versions import store_version
from transactions.ledger.customers import save_account
from transactions.ledger.models import Category, Transaction
from transactions.review.corrections import correct
from transactions.review.disagreements import disagreements


def test_a_decision_replays_to_the_cent_after_labels_policy_and_models_have_changed(
    case, analyst, admin, relabel, starter_bytes
):
    case.customer.transactions.filter(description__contains="HARBOUR").update(
        source="model", probabilities={"INCOME_INVOICE": 0.8, "FUNDING": 0.2}
    )
    adjust(case, "one_off", str(case.customer.transactions.last().pk), reason="A new oven", by=analyst)
    decision = decide(case, "approve", analyst)
    assert decision.result["figures"]["ranges"]["true_revenue"] == ["234000.00", "260000.00"]

    relabel(case.customer, "HARBOUR", "FUNDING")
    Category.objects.filter(pk="SUPPLIERS").update(role="drawings")
    set_policy(replace(bakery_policy(), cover_floor=2.0), reason="Tighter", by=admin)
    fitted = fit_scorecard({"cover": np.arange(40.0)}, np.arange(40) < 10).scorecard
    store_version(ModelVersion.Kind.SCORECARD, fitted.to_bytes(), by=admin, status="live")
    ModelVersion.objects.filter(kind="classifier").update(status="retired")
    store_starter(starter_bytes)

    assert calculate_case(case).assessment.recommendation == "decline"
    stored = Decision.objects.get()
    assert replays.replay(stored).matches
    assert stored.stored_calculation().analysis.value("true_revenue") == 260_000_00
    assert stored.stored_calculation().assessment.recommendation == "approve"


def test_a_replay_notices_an_altered_record_and_an_altered_calculation(case, analyst, monkeypatch):
    decision = decide(case, "approve", analyst)
    with pytest.raises(TypeError):
        decision.save()
    monkeypatch.setattr("lending.cashflow.analysis.largest_affordable", lambda **_: 1)
    assert [found.path for found in replays.replay(decision).differences] == ["figures.largest_affordable_loan"]
    Decision.objects.update(amount=1)
    assert not replays.replay(Decision.objects.get()).intact


def test_an_override_needs_a_reason_and_then_a_second_analyst(make_case, analyst, colleague):
    case = make_case(140_000)
    with pytest.raises(InputError, match="recommendation is to decline"):
        decide(case, "approve", analyst)
    decision = decide(case, "approve", analyst, reason="A contract is signed.")
    assert (status(case), list(Decision.objects.in_force())) == ("awaiting", [])
    with pytest.raises(InputError, match="different analyst"):
        decisions.give_second_opinion(decision, agrees=True, reason="", by=analyst)
    decisions.give_second_opinion(decision, agrees=True, reason="", by=colleague)
    assert (status(case), list(Decision.objects.in_force())) == ("approved", [decision])


def test_a_large_approval_waits_and_can_be_sent_back(case, analyst, colleague, admin):
    set_policy(replace(bakery_policy(), second_analyst_above=99_999_99), reason="Lower limit", by=admin)
    decision = decide(case, "approve", analyst)
    decisions.give_second_opinion(decision, agrees=False, reason="Check the lease.", by=colleague)
    assert status(case) == "in_review"


def test_an_approval_is_assessed_on_its_own_terms(make_case, analyst, colleague):
    decision = decide(make_case(140_000), "approve", analyst, amount=90_000_00, fees=500_00)
    assert (decision.is_override, status(decision.case)) == (False, "approved")
    assert decision.result["assessment"]["monthly_repayment"] == "3770.83"  # 90,500 over 24 months.


def test_fees_count_against_cover(case, analyst):
    with pytest.raises(InputError, match="recommendation is to decline"):
        decide(case, "approve", analyst, fees=90_000_00)


def test_an_approved_loan_is_a_debt_in_the_customers_next_case_until_it_is_repaid(make_case, analyst, colleague):
    first, second = make_case(), make_case()
    decide(first, "approve", analyst)
    run_jobs()
    assert Case.objects.values_list("recommendation", "cover").get(pk=second.pk) == ("decline", 0.78)
    record_outcome(first, Case.Outcome.REPAID, on=None, by=colleague)
    assert calculate_case(second).assessment.recommendation == "approve"


@pytest.mark.parametrize("checksum_version", [1, 2])
def test_an_edited_recommendation_or_score_breaks_the_replay(make_case, analyst, checksum_version):
    decision = decide(make_case(140_000), "approve", analyst, reason="Yes.", checksum_version=checksum_version)
    stored = Decision.objects.all()
    edits = {"recommendation": "approve", "score": 99.0} | ({"needs_second": False} if checksum_version > 1 else {})
    for name, value in edits.items():
        assert replays.replay(stored.get()).matches
        stored.update(**{name: value})
        assert not replays.replay(stored.get()).matches, name
        stored.update(**{name: getattr(decision, name)})


def after_the_rehearsal(monkeypatch, *acts):
    """Do the next of `acts` each time that a decision has worked out its figures, and is about to lock."""
    lock, left = locking.locked_for_decision, list(acts)

    def act_then_lock(*arguments, **options):
        if left:
            left.pop(0)()
        return lock(*arguments, **options)

    monkeypatch.setattr(locking, "locked_for_decision", act_then_lock)


@pytest.mark.parametrize("changes", [1, locking.ATTEMPTS + 1])
def test_a_label_that_arrives_while_the_figures_are_worked_out_counts(changes, case, analyst, relabel, monkeypatch):
    codes = ["OTHER"] * (changes - 1) + ["FUNDING"]
    after_the_rehearsal(monkeypatch, *(partial(relabel, case.customer, "HARBOUR", code) for code in codes))
    rows = decide(case, "decline", analyst, reason="No.").stored_calculation().books.rows
    assert "FUNDING" in rows["category"]


def test_no_row_is_loaded_or_analysed_while_a_case_is_locked(case, analyst, relabel, monkeypatch):
    relabel(case.customer, "HARBOUR", "INCOME_INVOICE", by=analyst)
    depths, outside = [], len(connection.atomic_blocks)

    def noting(function, *arguments):
        depths.append(len(connection.atomic_blocks))
        return function(*arguments)

    for module, name in ((calculation, "analyse"), (calculation, "estimate_uncertainty"), (reworked_rows, "load_rows")):
        monkeypatch.setattr(module, name, partial(noting, getattr(module, name)))
    decide(case, "approve", analyst, amount=90_000_00)
    assert set(depths) == {outside}


def test_a_decision_rests_on_the_rows_as_a_queued_enrichment_will_leave_them(case, analyst, bookkeeper):
    [row] = second_account(case, bookkeeper, (200, -101, "DIRECT DEBIT KESTREL JOINERY", None))
    run_jobs()
    save_entry(ListEntry(name="Kestrel Joinery", kind="bookmaker"), by=None)
    rows = decide(case, "decline", analyst, reason="No.").stored_calculation().books.rows
    run_jobs()
    after = calculate_case(case).books.rows
    assert (rows.filter(id=row.pk)["kind"].item(), rows.equals(after)) == ("bookmaker", True)


def test_a_case_that_is_opened_after_a_rollback_uses_the_live_models_categories(
    customer, analyst, installed, starter_bytes, monkeypatch
):
    ModelVersion.objects.update(status="retired")
    retired = store_starter(starter_bytes)
    import_rows(customer, bakery_rows(timezone.localdate(), weeks=4))
    expected = list(customer.transactions.order_by("pk").values_list("category"))
    customer.transactions.update(predicted="GAMBLING", category="GAMBLING")
    ModelVersion.objects.filter(pk=retired.pk).update(status="retired")
    ModelVersion.objects.filter(pk=installed.pk).update(status="live")
    case = save_case(Case(customer=customer, amount=1000_00, term_months=12, rate=0), by=analyst)
    assert list(customer.transactions.order_by("pk").values_list("category")) == expected

    after_the_rehearsal(monkeypatch, lambda: customer.transactions.update(model_version_id=retired.pk))
    assert decide(case, "decline", analyst, reason="Too short.").classifiers == [installed.pk]


def test_a_decision_does_not_rest_on_categories_that_a_waiting_job_will_change(customer, analyst):
    import_rows(customer, bakery_rows(timezone.localdate(), weeks=4))
    case = save_case(Case(customer=customer, amount=1000_00, term_months=12, rate=0), by=analyst)
    expected = calculate_case(case).books.rows["category"].to_list()
    customer.transactions.update(predicted="GAMBLING", category="GAMBLING")
    save_account(customer.accounts.get(), by=None)
    decision = decide(case, "decline", analyst, reason="Too short.")
    assert decision.stored_calculation().books.rows["category"].to_list() == expected


def test_a_case_is_decided_once_and_only_on_the_figures_that_were_seen(case, analyst, relabel):
    seen = decisions.fingerprint(calculate_case(case))
    relabel(case.customer, "HARBOUR", "FUNDING")
    with pytest.raises(ConflictError, match="figures changed"):
        decide(case, "approve", analyst, seen=seen)
    stale = Case.objects.get()
    decide(case, "decline", analyst)
    with pytest.raises(ConflictError, match="declined"):
        decide(stale, "decline", analyst)


def test_an_appeal_is_decided_by_another_analyst(case, analyst, colleague, relabel):
    relabel(case.customer, "HARBOUR", "FUNDING")
    declined = decide(case, "decline", analyst)
    appeals.lodge(case, grounds="Harbour Capital is a customer.", by=analyst)
    relabel(case.customer, "HARBOUR", "INCOME_INVOICE")
    changed = appeals.relabelled_since(declined, calculate_case(case).analysis)
    assert changed.select("earlier_category", "category").rows() == [("FUNDING", "INCOME_INVOICE")] * 52
    with pytest.raises(InputError, match="another analyst"):
        decide(case, "approve", analyst)
    approved = decide(case, "approve", colleague)
    assert (approved.appeal.decision, list(Decision.objects.in_force())) == (declined, [approved])


def test_a_lone_analyst_is_told_how_an_appeal_can_be_heard(make_case, analyst, admin, client_of, make_user):
    case, client = make_case(140_000, assignee=analyst), client_of(analyst)
    decide(case, "decline", analyst)
    appeals.lodge(case, grounds="Please.", by=analyst)
    page = client.get(f"/cases/{case.pk}/decide/").text
    assert f"Ask an admin ({admin}) to add an analyst" in page
    assert "Record decision" not in page
    assert Case.objects.get().assignee is None
    make_user("analyst", "outsider")
    assert "for outsider" in client.get(f"/cases/{case.pk}/appeal/").text


def test_a_decision_rests_on_the_request_as_it_is_once_the_case_is_locked(case, analyst):
    Case.objects.update(amount=140_000_00)
    with pytest.raises(InputError, match="recommendation is to decline"):
        decide(case, "approve", analyst)


def test_the_letter_names_the_lender_once_an_admin_has(make_case, analyst, admin, client_of):
    url = f"/cases/decisions/{decide(make_case(140_000), 'decline', analyst).pk}/letter/"
    assert "lacks the lender's name" in client_of(analyst).get(url).text
    set_policy(bakery_policy(lender_name="Wattle Finance", lender_contact="1300 000 000"), reason="Letters", by=admin)
    page = client_of(analyst).get(url).text
    assert ("Wattle Finance" in page, "1300 000 000" in page, "lacks the lender" in page) == (True, True, False)


def test_the_letter_gives_reasons_and_the_smallest_change(make_case, analyst):
    letter = decline_letters.letter(decide(make_case(140_000), "decline", analyst))
    assert "too little room for repayments" in letter.reasons[0]
    assert letter.smallest_change == "a loan of up to AUD 124,600 on the same terms"


def test_the_letter_never_speaks_of_fraud(case, analyst, client_of):
    FraudLabel.objects.create(transaction=Transaction.objects.first(), verdict="fraud", source="person")
    decision = decide(case, "decline", analyst, reason="Fraud rule 7 fired.")
    assert "fraud" in decision.result["assessment"]["reasons"][0]
    page = client_of(analyst).get(f"/cases/decisions/{decision.pk}/letter/").text
    assert decline_letters.UNSPECIFIC_REASON in page
    assert "fraud" not in page.lower()


def test_a_decision_keeps_its_statements_but_goes_with_its_customer(case, analyst):
    decide(case, "decline", analyst, reason="No.")
    appeals.lodge(case, grounds="Please.", by=analyst)
    with pytest.raises(InputError):
        undo_import(case.customer.statements.get(), by=analyst)
    case.customer.delete()
    assert not Decision.objects.exists()


def test_an_account_that_was_left_out_is_on_the_timeline_and_in_the_decision(case, analyst):
    account = case.customer.accounts.create(name="Overdraft", currency="AUD")
    save_case(case, by=analyst, accounts_left_out=[account])
    assert case.events.get(action="accounts").summary == f"Left out {account}"
    assert decide(case, "approve", analyst).adjustments == [f"Account left out: {account}"]


def test_nobody_is_offered_their_own_decision_to_second_or_to_hear(make_case, analyst, colleague):
    fresh, overridden, declined = make_case(), make_case(140_000), make_case(140_000)
    decide(overridden, "approve", analyst, reason="A contract is signed.")
    decide(declined, "decline", analyst)
    appeals.lodge(declined, grounds="Please.", by=analyst)
    assert list(cases_waiting_for(analyst)) == [fresh]
    assert set(cases_waiting_for(colleague)) == {fresh, overridden, declined}


def test_overruling_a_label_within_a_case_opens_no_disagreement(case, colleague):
    row = case.customer.transactions.filter(description__contains="HARBOUR").first()
    correct_row(case, row.pk, Category.objects.get(pk="FUNDING"), revision=row.revision, with_alike=True, by=colleague)
    assert case.customer.transactions.filter(category="FUNDING").count() == 52
    assert not disagreements(colleague).exists()


def test_a_decision_rests_on_the_rows_that_a_queued_correction_will_move(case, analyst, bookkeeper):
    alike = [(300 - 20 * n, 4000 + n, "DIRECT CREDIT KESTREL JOINERY INV", None) for n in range(10)]
    first, *_ = second_account(case, bookkeeper, *alike)
    run_jobs()
    label = correct(Transaction.objects.filter(pk=first.pk), Category.objects.get(pk="FUNDING"), by=bookkeeper).action
    frozen = decide(case, "decline", analyst, reason="No.").stored_calculation()
    assert (len(frozen.books.rows.filter(category="FUNDING")), label.moved_rows.count()) == (10, 9)
