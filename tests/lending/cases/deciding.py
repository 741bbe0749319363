"""Steps that the tests of decisions share."""

from datetime import timedelta
from itertools import accumulate

from django.db import transaction
from django.utils import timezone

from lending.cases import decisions
from lending.cases.adjustments import adjust
from lending.cases.assessments import calculate_case
from lending.cases.models import Case, Decision
from tests.factories import import_rows
from transactions.alerts import rulesets
from transactions.alerts.run_rules import run_live_rules
from transactions.enrichment.checks import record_result
from transactions.enrichment.models import Check
from transactions.learning.models import ModelVersion
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Customer, Transaction


def decide(case, verdict, by, seen="", **terms):
    return decisions.decide(Decision(case=case, verdict=verdict, **terms), by=by, seen=seen)


def approve(case, by, **terms):
    return decide(case, "approve", by, reason="A contract is signed.", **terms)


def agree(decision, by):
    return decisions.give_second_opinion(decision, agrees=True, reason="", by=by)


def send_back(decision, by):
    return decisions.give_second_opinion(decision, agrees=False, reason="Check the lease.", by=by)


def status(case):
    return Case.objects.get(pk=case.pk).status


def holds(case):
    return calculate_case(case).assessment.holds


def clear_holds(case, by):
    for hold in holds(case):
        adjust(case, "hold", hold.key, reason="ok", by=by)


def record_concern(customer, summary="Two court judgments.", **more):
    fields = {"source": "illion", "outcome": "concern"} | more
    return record_result(Check(customer=customer, summary=summary, **fields), by=None)


def make_fraud_rule_live(formula="amount > 4000"):
    version = rulesets.propose({"Large": rulesets.read_rule(formula)}, sample=False, by=None)
    ModelVersion.objects.filter(pk=version.pk).update(status="live")


def raise_alerts():
    make_fraud_rule_live()
    assert run_live_rules(Customer.objects.all(), atomic=transaction.atomic)


def second_account(case, by, *rows, name="Savings"):
    """Import a year of another account, with `rows` of (days ago, amount, description, category), and return those."""
    rows = [(364, -1, "ACCOUNT FEE", "BANK_FEES"), *rows, (1, -1, "ACCOUNT FEE", "BANK_FEES")]
    balances = (50_000 + total for total in accumulate(amount for _, amount, *_ in rows))
    lines = [(days_ago(ago), amount, text, next(balances)) for ago, amount, text, _ in rows]
    stored = import_rows(case.customer, lines, account=name)
    for row, (*_, code) in zip(stored, rows, strict=True):
        if code:
            label(Transaction.objects.filter(pk=row.pk), Category.objects.get(pk=code), by=by)
    return stored[1:-1]


def days_ago(days):
    return str(timezone.localdate() - timedelta(days=days))
