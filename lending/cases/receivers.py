"""Receivers for the ledger's signals."""

from django.db.models import QuerySet

from core.errors import InputError
from lending.cases.models import Case, DecisionStatement
from transactions.ledger.models import Statement


def protect_decided_statement(*, statement: Statement, **_: object) -> None:
    if DecisionStatement.objects.filter(statement=statement).exists():
        raise InputError("A loan decision rests on this statement, so it cannot be undone.")


def cases_with_application_ids(**_: object) -> QuerySet[Case]:
    return Case.objects.exclude(application_id="")
