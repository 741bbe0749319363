"""Notes, questions and tags. None of them changes a category."""

from typing import Any

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.text import Truncator

from core.access.roles import Can, users_who
from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from core.notifications.inbox import notify
from transactions.ledger.labels import start_action
from transactions.ledger.models import Action, Customer, Tagging, Transaction
from transactions.review.history import describe, row_in_words
from transactions.review.models import Note

QUOTED = 200


def colleagues(customer: Customer, *, of: User) -> QuerySet[User]:
    """Those who could see and answer a question about this customer."""
    has_access = Q(pk__in=customer.assignees.all()) | Q(pk=customer.created_by_id)
    return users_who(Can.REVIEW).filter(has_access | Q(pk__in=users_who(Can.VIEW_ALL).values("pk"))).exclude(pk=of.pk)


@transaction.atomic
def add_note(rows: QuerySet[Transaction], text: str, *, by: User) -> Action:
    """Add a note to each row. It also counts as the answer to other people's open questions on these rows."""
    action = _note(rows, text, by=by)
    _answer(_questions_on(action.notes.values("transaction"), action), action, text)
    return action


def answer_with_labels(action: Action, note: str) -> None:
    """A label with a note answers other people's questions on its row. So does the person asked, labelling just it."""
    questions = _questions_on(action.labels.values("transaction"), action)
    if note.strip():
        _answer(questions, action, note)
    elif action.rows == 1:
        _answer(questions.filter(asked_of=action.by), action, describe(action))


@transaction.atomic
def ask(row: Transaction, text: str, *, of: User, by: User) -> Action:
    if not colleagues(row.customer, of=by).contains(of):
        raise InputError(f"{of} does not review this customer, so could not answer.")
    action = _note(Transaction.objects.filter(pk=row.pk), text, by=by)
    action.notes.update(asked_of=of)
    notice = f"{by} asked you about {row_in_words(row)}: {Truncator(text).chars(QUOTED)}"
    notify([of], notice, row.get_absolute_url(), about=action.notes.get())
    return action


@transaction.atomic
def add_tag(rows: QuerySet[Transaction], name: str, *, by: User) -> Action:
    name = _tag_name(name)
    lacking = rows.exclude(pk__in=Tagging.in_force().filter(name=name).values("transaction"))
    chosen = bulk.load(lacking, "customer_id", transaction_id="id")
    if chosen.is_empty():
        raise InputError(f"The tag “{name}” is already there.")
    action = start_action(Action.Kind.TAG, chosen, by=by)
    bulk.insert(Tagging, chosen.select("transaction_id", name=pl.lit(name), action_id=pl.lit(action.pk)))
    record("tag.add", action, by=by, rows=action.rows)
    return action


@transaction.atomic
def remove_tag(rows: QuerySet[Transaction], name: str, *, by: User) -> Action:
    taggings = Tagging.in_force().filter(name=_tag_name(name), transaction__in=rows)
    chosen = bulk.load(taggings, customer_id="transaction__customer")
    if chosen.is_empty():
        raise InputError(f"The tag “{name}” is not there to remove.")
    action = start_action(Action.Kind.UNTAG, chosen, by=by)
    taggings.update(removed_by=action)
    record("tag.remove", action, by=by, rows=action.rows)
    return action


def _questions_on(rows: QuerySet[Any, Any], action: Action) -> QuerySet[Note]:
    questions = Note.objects.open_questions().filter(transaction__in=rows, action__undone_by=None)
    return questions.exclude(action__by=action.by)


def _answer(questions: QuerySet[Note], action: Action, text: str) -> None:
    for question in questions.select_related("action__by", "transaction__customer"):
        row = question.transaction
        notice = f"{action.by} answered your question about {row_in_words(row)}: {Truncator(text).chars(QUOTED)}"
        notify([question.action.by], notice, row.get_absolute_url(), about=question)
    questions.update(answered_by=action)


def _note(rows: QuerySet[Transaction], text: str, *, by: User) -> Action:
    if not text.strip():
        raise InputError("The note is empty.")
    chosen = bulk.load(rows, "customer_id", transaction_id="id")
    action = start_action(Action.Kind.NOTE, chosen, by=by)
    bulk.insert(Note, chosen.select("transaction_id", text=pl.lit(text.strip()), action_id=pl.lit(action.pk)))
    record("note.add", action, by=by, rows=action.rows)
    return action


def _tag_name(typed: str) -> str:
    if not (name := Tagging.spelled(typed)):
        raise InputError("The tag is empty.")
    return name
