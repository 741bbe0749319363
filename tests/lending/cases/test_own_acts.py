"""Each kind of act turns a case that fails into one that passes. Whoever made it then needs a second person."""

from dataclasses import asdict
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from lending.cases import workflow
from lending.cases.adjustments import adjust, set_transfer_pair, undo_adjustment
from lending.cases.assessments import calculate_case
from lending.cases.models import Case
from lending.policy.models import PolicyVersion
from lending.policy.versions import set_policy
from lending.scoring.rules import PolicyRule
from tests.factories import import_rows, run_jobs, statement_file
from tests.lending.cases.bakery import bakery_policy, bakery_rows
from tests.lending.cases.deciding import (
    approve,
    clear_holds,
    days_ago,
    raise_alerts,
    record_concern,
    second_account,
    status,
)
from transactions.alerts import fraud_labels
from transactions.alerts.models import Alert
from transactions.enrichment import counterparties
from transactions.enrichment.list_entries import save_entry
from transactions.enrichment.models import ListEntry
from transactions.imports import uploads
from transactions.imports.undo_imports import undo_import
from transactions.ledger.customers import save_account, save_customer
from transactions.ledger.labels import label
from transactions.ledger.models import Account, Category, Counterparty, Transaction
from transactions.review import rules
from transactions.review.corrections import correct
from transactions.review.models import Rule
from transactions.review.undo_actions import stop_teaching, undo

ACTS = {}


def act(title):
    """Register a generator that makes the case fail, yields, and then lets `by` make it pass."""

    def register(steps):
        ACTS[steps.__name__] = (title, steps)
        return steps

    return register


def give(case, words, code, by):
    return label(case.customer.transactions.filter(description__contains=words), Category.objects.get(pk=code), by=by)


@act("cleared holds")
def clearance(case, by, other):
    record_concern(case.customer)
    yield
    clear_holds(case, by)


@act("adjustments")
def drawings(case, by, other):
    second_account(case, other, (100, -30_000, "ATM WITHDRAWAL", "CASH_WITHDRAWAL"))
    yield
    adjust(case, "drawings", "100", reason="ok", by=by)


@act("adjustments")
def undoing_a_colleagues_adjustment(case, by, other):
    [sale] = second_account(case, other, (100, 29_431, "INVOICE 1182 CITY COUNCIL", "INCOME_INVOICE"))
    case.amount = 140_000_00
    workflow.save_case(case, by=other)
    clear_holds(case, other)
    adjustment = adjust(case, "one_off", str(sale.pk), reason="It will not recur.", by=other)
    yield
    undo_adjustment(adjustment, by=by)


@act("labels")
def relabel(case, by, other):
    give(case, "HARBOUR", "OTHER", other)
    yield
    give(case, "HARBOUR", "INCOME_INVOICE", by)


@act("labels")
def undoing_a_colleagues_label(case, by, other):
    action = give(case, "HARBOUR", "OTHER", other)
    yield
    undo(action, by=by)


@act("labels kept from teaching")
def stopping_a_colleagues_label_from_teaching(case, by, other):
    sales = [(days, 2_513, "DIRECT CREDIT ACME JOINERY INVOICE", None) for days in range(350, 1, -30)]
    first, *_ = second_account(case, other, *sales)
    case.amount = 140_000_00
    workflow.save_case(case, by=other)
    clear_holds(case, other)
    done = correct(Transaction.objects.filter(pk=first.pk), Category.objects.get(pk="OTHER"), by=other)
    yield
    stop_teaching(done.action, by=by)


@act("merged counterparties")
def merging_two_lenders(case, by, other):
    lenders = {"PROSPA": -101, "MOULA": -117, "LUMI": -133}
    rows = [(days, lenders[name], name, "LOAN_REPAYMENT") for days in range(340, 1, -30) for name in lenders]
    first, second, *_ = second_account(case, other, *rows)
    yield
    counterparties.merge(first.counterparty, into=second.counterparty, by=by)


@act("the accounts' details")
def giving_an_account_the_missing_ones_number(case, by, other):
    second_account(case, other, (50, 40_000, "TRANSFER FROM XX9911", "OTHER"))
    [debit] = second_account(case, other, (50, -39_000, "CHEQUE 118", "ASSET_PURCHASE"), name="Cheque")
    yield
    debit.account.number = "12349911"
    save_account(debit.account, by=by)


@act("chose which rows to keep")
def releasing_a_held_statement(case, by, other):
    rows = statement_file([(days_ago(days), -days, "SOMETHING ELSE") for days in (30, 20, 10)])
    statement, _ = uploads.receive(rows, "again.csv", by=other, account=case.customer.accounts.get(), confirmed=True)
    yield
    uploads.release(statement, by=by, keep="stored")


@act("moved a held statement")
def moving_a_held_statement(case, by, other):
    rows = statement_file([(days_ago(days), -days, "SOMETHING ELSE") for days in (30, 20, 10)])
    statement, _ = uploads.receive(rows, "again.csv", by=other, account=case.customer.accounts.get(), confirmed=True)
    elsewhere = save_account(Account(customer=case.customer, name="Old", currency="AUD"), by=other)
    workflow.save_case(case, by=other, accounts_left_out=[elsewhere])
    yield
    uploads.release(statement, by=by, account=elsewhere)


@act("chose how to read the columns")
def choosing_columns(case, by, other):
    rows = statement_file([(days_ago(364), -1, "ACCOUNT FEE", 49_999), (days_ago(1), -1, "ACCOUNT FEE", 49_998)])
    account = save_account(Account(customer=case.customer, name="Cheque", currency="AUD"), by=other)
    statement, _ = uploads.receive(rows, "cheque.csv", by=other, account=account, check_first=True)
    yield
    columns = {"date": 0, "amount": 1, "description": 2, "balance": 3}
    uploads.confirm(statement, by=by, customer=None, account=account, mapping=columns)


@act("rules")
def rule_for_all(case, by, other):
    second_account(case, other, (100, -30_000, "BPAY ORIGIN ENERGY", None))
    yield
    rules.save_rule(Rule(text="ORIGIN", direction="out", category_id="ASSET_PURCHASE"), by=by)


@act("rules")
def editing_a_colleagues_rule(case, by, other):
    second_account(case, other, (100, -30_000, "BPAY ORIGIN ENERGY", None))
    rules.save_rule(rule := Rule(customer=case.customer, text="ORIGIN", direction="out", category_id="RENT"), by=other)
    yield
    rule.category_id = "ASSET_PURCHASE"
    rules.save_rule(rule, by=by)


@act("transfer rulings")
def transfer_ruling(case, by, other):
    [debit] = second_account(case, other, (100, -30_000, "CHEQUE 118", "SUPPLIERS"))
    [credit] = second_account(case, other, (20, 30_000, "DEPOSIT", "ASSET_SALE"), name="Term deposit")
    yield
    set_transfer_pair(case, debit=debit.pk, credit=credit.pk, is_transfer=True, by=by)


@act("dismissed alerts")
def dismissal(case, by, other):
    raise_alerts()
    yield
    fraud_labels.decide(Alert.objects.all(), "genuine", by=by, expected=Alert.objects.count())


@act("fraud marks")
def withdrawing_a_fraud_mark(case, by, other):
    fraud_labels.label_row(row := case.customer.transactions.first(), "fraud", by=other)
    yield
    fraud_labels.label_row(row, "withdrawn", by=by)


@act("accounts left out")
def account_left_out(case, by, other):
    [cost] = second_account(case, other, (100, -30_000, "OVENS", "SUPPLIERS"))
    yield
    workflow.save_case(case, by=by, accounts_left_out=[cost.account])


@act("the request's details")
def period_left_out(case, by, other):
    second_account(case, other, (350, -30_000, "OVENS", "SUPPLIERS"))
    yield
    case.period_start = timezone.localdate() - timedelta(days=300)
    workflow.save_case(case, by=by)


@act("other loans' outcomes")
def default_removed(case, by, other):
    earlier = Case.objects.create(customer=case.customer, status="approved", amount=5000_00, term_months=6, rate=10)
    workflow.record_outcome(earlier, Case.Outcome.DEFAULTED, on=None, by=other)
    yield
    workflow.remove_outcome(earlier, by=by)


@act("other loans' outcomes")
def arrears_recorded_as_repaid(case, by, other):
    earlier = Case(customer=case.customer, amount=1000_00, term_months=24, rate=case.rate)
    approve(workflow.save_case(earlier, by=other), other)
    Case.objects.filter(pk=earlier.pk).update(missed_repayments=2)
    yield
    workflow.record_outcome(earlier, Case.Outcome.REPAID, on=None, by=by)


@act("other loans' outcomes")
def outcome(case, by, other):
    earlier = Case(customer=case.customer, amount=case.amount, term_months=24, rate=case.rate)
    approve(workflow.save_case(earlier, by=other), other)
    yield
    workflow.record_outcome(earlier, Case.Outcome.REPAID, on=None, by=by)


@act("the customer's details")
def another_abn(case, by, other):
    case.customer.abn = "51824753556"
    save_customer(case.customer, by=other)
    record_concern(case.customer, source="abr", outcome="cancelled", abn=case.customer.abn)
    yield
    case.customer.abn = ""
    save_customer(case.customer, by=by)


@act("removed one of the customer's statements")
def undoing_an_import(case, by, other):
    [cost] = second_account(case, other, (100, -30_000, "OVENS", "SUPPLIERS"))
    yield
    undo_import(cost.statement, by=by)
    run_jobs()
    workflow.save_case(case, by=other, accounts_left_out=Account.objects.filter(pk=cost.account_id))


def with_rule(when, by):
    PolicyVersion.objects.create(settings=asdict(bakery_policy(rules=(PolicyRule(when, "refer"),))), created_by=by)


@act("adjustments")
def kind_of_a_position(case, by, other):
    second_account(case, other, *((ago, -10, "PROSPA", "LOAN_REPAYMENT") for ago in (21, 14, 7)))
    with_rule("stacked_lenders > 0", other)
    yield
    adjust(case, "position", "vehicle:prospa", reason="It is secured on the van.", by=by)


@act("the request's details")
def purpose(case, by, other):
    with_rule("purpose is missing", other)
    yield
    case.purpose = "An oven"
    workflow.save_case(case, by=by)


@act("recorded checks")
def clear_check(case, by, other):
    with_rule('check_illion is not "clear"', other)
    yield
    record_concern(case.customer, "Nothing adverse.", outcome="clear")
    case.customer.checks.update(checked_by=by)


@act("changed the policy")
def policy_change(case, by, other):
    set_policy(bakery_policy(cover_floor=2), reason="Tighter", by=other)
    yield
    set_policy(bakery_policy(), reason="As an admin, before becoming an analyst", by=by)


@pytest.mark.parametrize("name", ACTS)
def test_an_approval_that_passes_only_through_its_deciders_act_waits(name, case, analyst, colleague, make_user):
    title, steps = ACTS[name]
    for _ in steps(case, analyst, make_user("analyst", "other")):
        run_jobs()
        assert calculate_case(case).assessment.recommendation != "approve"
    run_jobs()
    before = calculate_case(case).serialize()

    with transaction.atomic():
        decision = approve(case, analyst)
        assert (decision.recommendation, status(case), decision.is_override) == ("approve", "awaiting", True)
        assert title in " ".join(decision.second_reasons)
        assert calculate_case(case).serialize() == before
        transaction.set_rollback(True)
    assert status(approve(case, colleague).case) == "approved"


def test_a_case_opened_with_an_early_date_to_make_old_statements_recent_waits(customer, relabel, analyst):
    ended = timezone.localdate() - timedelta(days=200)
    import_rows(customer, bakery_rows(ended))
    for words, code in (("SETTLEMENT", "INCOME_CASH"), ("HARBOUR", "INCOME_INVOICE"), ("FLOUR", "SUPPLIERS")):
        relabel(customer, words, code)
    case = Case(customer=customer, amount=40_000_00, term_months=24, rate=0, applied_on=ended)
    decision = approve(workflow.save_case(case, by=analyst), analyst)
    assert (decision.recommendation, status(case)) == ("approve", "awaiting")
    assert "the request's details" in decision.second_reasons[0]


def test_a_merge_that_was_undone_carries_no_approval_while_its_job_waits(case, analyst, colleague):
    for _ in merging_two_lenders(case, analyst, colleague):
        pass
    run_jobs()
    counterparties.separate(Counterparty.objects.exclude(merged_into=None).get(), by=analyst)
    assert (approve(case, analyst).recommendation, status(case)) == ("decline", "awaiting")


@pytest.mark.parametrize(("name", "is_listed"), [("Kestrel", False), ("Zed Money Group", True)])
def test_renaming_a_lender_off_its_list_calls_for_a_second_person(name, is_listed, make_case, analyst, colleague):
    case = make_case(60_000)
    [row] = second_account(case, colleague, (200, -101, "DIRECT DEBIT KESTREL JOINERY", "SUPPLIERS"))
    counterparties.rename(row.counterparty, "Zed Money", by=colleague)
    save_entry(ListEntry(name="Zed Money", kind="lender"), by=None)
    run_jobs()
    counterparties.rename(row.counterparty, name, by=analyst)
    run_jobs()
    row.refresh_from_db()
    assert (row.kind == "lender", approve(case, analyst).recommendation) == (is_listed, "approve")
    assert status(case) == ("approved" if is_listed else "awaiting")


def test_acts_that_an_approval_does_not_need_hold_nothing_up(make_case, analyst):
    case = make_case(60_000)
    give(case, "HARBOUR", "OTHER", case.customer.created_by)
    give(case, "HARBOUR", "INCOME_INVOICE", analyst)
    adjust(case, "drawings", "100", reason="ok", by=analyst)
    assert (approve(case, analyst).is_override, status(case)) == (False, "approved")
