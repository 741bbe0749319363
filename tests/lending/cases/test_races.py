"""Two acts at once, in threads. SQLite has one writer, so the locks are put to the test on PostgreSQL."""

import pytest

from core.errors import ConflictError, InputError
from lending.cases import decisions
from lending.cases.models import Decision
from lending.policy.versions import set_policy
from tests.lending.cases.bakery import bakery_policy
from tests.lending.cases.deciding import agree, approve, raise_alerts, send_back, status
from transactions.alerts import fraud_labels
from transactions.alerts.models import Alert
from transactions.imports import undo_imports
from transactions.ledger.customers import save_account, save_customer
from transactions.ledger.models import Account

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]


def fresh(row):
    """Each thread has its own instance, as each request would."""
    return type(row).objects.get(pk=row.pk)


CHECKED, AGREED = (decisions, "_freeze"), (decisions, "_put_in_force")


def test_an_undo_cannot_take_the_statement_from_under_a_decision(race, case, analyst, colleague):
    statement = case.customer.statements.get()
    undo = race(lambda: approve(case, analyst), lambda: undo_imports.undo_import(statement, by=colleague), at=CHECKED)
    with pytest.raises(InputError, match="decision rests on this statement"):
        undo.result()
    assert (status(case), fresh(statement).status) == ("approved", "ready")


def test_a_decision_sees_an_undo_that_began_first(race, case, analyst, colleague):
    statement = case.customer.statements.get()
    decision = race(
        lambda: undo_imports.undo_import(statement, by=colleague),
        lambda: approve(case, analyst),
        at=(undo_imports, "record"),
    ).result()
    assert (decision.statements, decision.recommendation, status(case)) == ([], "refer", "awaiting")


def test_a_case_is_decided_once(race, case, analyst, colleague):
    late = race(lambda: approve(case, analyst), lambda: approve(fresh(case), colleague), at=CHECKED)
    assert (type(late.exception()), Decision.objects.count()) == (ConflictError, 1)


def test_two_loans_cannot_both_rest_on_one_surplus(race, make_case, analyst, colleague):
    first, second = make_case(), make_case()
    late = race(lambda: approve(first, analyst), lambda: approve(second, colleague), at=CHECKED)
    assert (late.result().recommendation, status(first), status(second)) == ("decline", "approved", "awaiting")


def test_a_decision_gets_one_second_opinion(race, make_case, analyst, colleague):
    decision = approve(make_case(140_000), analyst)
    late = race(lambda: agree(decision, colleague), lambda: send_back(fresh(decision), analyst), at=AGREED)
    assert (type(late.exception()), status(decision.case)) == (ConflictError, "approved")


def test_no_label_slips_in_between_the_check_and_the_agreement(race, make_case, analyst, colleague, relabel):
    decision = approve(case := make_case(140_000), analyst)
    race(lambda: agree(decision, colleague), lambda: relabel(case.customer, "HARBOUR", "FUNDING"), at=AGREED).result()


@pytest.mark.parametrize("thing", ["customer", "account"])
def test_no_detail_changes_between_the_check_and_the_decision(thing, race, case, analyst, colleague):
    save, row = (save_customer, fresh(case.customer)) if thing == "customer" else (save_account, Account.objects.get())
    row.name = "Another name"
    race(lambda: approve(case, analyst), lambda: save(row, by=colleague), at=CHECKED).result()


def test_no_alert_is_confirmed_between_the_check_and_the_agreement(race, make_case, analyst, colleague):
    raise_alerts()
    decision, alert = approve(make_case(), analyst), Alert.objects.filter(pk=Alert.objects.first().pk)
    race(
        lambda: agree(decision, colleague), lambda: fraud_labels.decide(alert, "fraud", by=analyst), at=AGREED
    ).result()


def test_an_admin_cannot_change_the_policy_while_agreeing(race, make_case, analyst, admin):
    decision = approve(make_case(140_000), analyst)
    race(
        lambda: agree(decision, admin),
        lambda: set_policy(bakery_policy(cover_floor=1), reason="x", by=admin),
        at=AGREED,
    ).result()
