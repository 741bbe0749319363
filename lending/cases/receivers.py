"""Receivers for the signals of lower apps."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.db.models.signals import post_save, pre_delete

from core.errors import InputError
from lending.cases.changes import update_cases
from lending.cases.edits import record_change, record_edit
from lending.cases.models import Case, DecisionStatement, RecordedEdit
from lending.cases.tasks import queue_assessment
from transactions.enrichment.models import Check
from transactions.ledger import events
from transactions.ledger.models import Account, Customer, Statement
from transactions.review.models import Rule

# What tells one account from another. Anything else that is stated about a new account counts as an edit.
ACCOUNT_IDENTITY = {"id", "customer_id", "bank", "name", "number", "currency", "is_described", "revision"}


def connect() -> None:
    events.check_statement_undo.connect(protect_decided_statement)
    events.find_applications.connect(cases_with_application_ids)
    events.before_edit.connect(record_customer_edit, Customer)
    events.before_edit.connect(record_edit_of_a_customers_row, Account)
    events.before_edit.connect(record_edit_of_a_customers_row, Rule)
    events.before_edit.connect(record_statement_removal, Statement)
    events.account_added.connect(record_new_account)
    events.findings_changed.connect(assess_again)
    post_save.connect(assess_after_check, Check)
    post_save.connect(assess_after_stopped_import, Statement)
    pre_delete.connect(mark_cases_that_left_it_out, Account)


def protect_decided_statement(*, statement: Statement, **_: object) -> None:
    """An undo has locked the statement by now, as a decision does, so neither can miss the other."""
    if DecisionStatement.objects.filter(statement=statement).exists():
        raise InputError("A loan decision rests on this statement, so it cannot be undone.")


def cases_with_application_ids(**_: object) -> QuerySet[Case]:
    return Case.objects.exclude(application_id="")


def record_customer_edit(*, instance: Customer, by: User | None, **_: object) -> None:
    record_change(instance, by=by, customer_id=instance.pk)


def record_edit_of_a_customers_row(*, instance: Account | Rule, by: User | None, **_: object) -> None:
    record_change(instance, by=by, customer_id=instance.customer_id)


def record_new_account(*, account: Account, by: User | None, **_: object) -> None:
    record_edit(RecordedEdit.Kind.ADDED, account, {}, by=by, customer_id=account.customer_id)
    details = (field for field in Account._meta.concrete_fields if field.attname not in ACCOUNT_IDENTITY)
    defaults = {field.attname: field.get_default() for field in details}
    if before := {name: value for name, value in defaults.items() if value != getattr(account, name)}:
        record_edit(RecordedEdit.Kind.CHANGED, account, before, by=by, customer_id=account.customer_id)


def record_statement_removal(*, instance: Statement, by: User | None, **_: object) -> None:
    """Undoing one's own upload before any case is open is the same as never having made it."""
    customers = _customers_of(instance)
    if instance.uploaded_by == by:
        undecided = Case.objects.filter(status__in=[*Case.OPEN, Case.Status.WITHDRAWN])
        customers &= set(undecided.values_list("customer", flat=True))
    for customer in customers:
        record_edit(RecordedEdit.Kind.DELETED, instance, {}, by=by, customer_id=customer)


def assess_again(*, customers: list[int], **_: object) -> None:
    queue_assessment(customers)


def assess_after_check(*, instance: Check, **_: object) -> None:
    queue_assessment([instance.customer_id])


def assess_after_stopped_import(*, instance: Statement, **_: object) -> None:
    """An import that finishes is followed by a job of its own."""
    if instance.status in (Statement.Status.WAITING, Statement.Status.HELD):
        queue_assessment(_customers_of(instance))


def mark_cases_that_left_it_out(*, instance: Account, **_: object) -> None:
    update_cases(list(Case.objects.filter(accounts_left_out=instance).values_list("pk", flat=True)), "accounts")


def _customers_of(statement: Statement) -> set[int]:
    covered = statement.coverages.values_list("account__customer", flat=True)
    return {customer for customer in (statement.customer_id, *covered) if customer}
