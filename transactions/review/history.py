"""Describing actions, and a transaction's history, in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Prefetch
from django.template.defaultfilters import pluralize
from django.utils.text import Truncator

from core.web.templatetags.web import money
from transactions.ledger.models import Action, Label, Split, Tagging, Transaction
from transactions.review.models import Note

Kind = Action.Kind
# Prefetches for `describe`, which reads only single-row notes, since only those can be questions.
SINGLE_NOTES = [
    Prefetch(path, Note.objects.filter(action__rows=1).select_related("asked_of"))
    for path in ("notes", "undoes__notes")
]
SET_BY = {"model": "the model's guess", "rule": "set by a rule", "person": "set by a person"}


@dataclass(frozen=True)
class HistoryItem:
    """One action's effect on one row."""

    action: Action
    what: str
    note: str = ""

    @property
    def by(self) -> User:
        return self.action.by

    @property
    def at(self) -> datetime:
        return self.action.at

    @property
    def is_undone(self) -> bool:
        return hasattr(self.action, "undone_by")


def describe(action: Action) -> str:
    rows = f"{action.rows:,} row{pluralize(action.rows)}"
    match action.kind:
        case Kind.UNDO if action.undoes:
            left = action.undoes.rows - action.rows
            kept = f" {left:,} had been changed since, and stay{pluralize(left, 's,')}." if left > 0 else ""
            return f"Undid: {describe(action.undoes)}{kept}"
        case Kind.RULE:
            return f"Made a rule for {action.category}."
        case Kind.RULE_EDIT:
            return f"Changed a rule for {action.category}."
        case Kind.RULE_ON | Kind.RULE_OFF:
            return f"Switched {action.kind.removeprefix('rule_')} a rule for {action.category}."
        case Kind.RULE_UP | Kind.RULE_DOWN:
            return f"Moved a rule for {action.category} {action.kind.removeprefix('rule_')}."
        case Kind.SPLIT:
            return "Split a row."
        case Kind.SETTLE if action.rows == 1 and Split.objects.filter(label__action=action).exists():
            return "Settled on a split of 1 row."
        case Kind.NOTE:
            asked = [note.asked_of for note in action.notes.all() if note.asked_of] if action.rows == 1 else []
            return f"Asked {asked[0]} about a row." if asked else f"Added a note to {rows}."
        case Kind.TAG:
            return f"Tagged {rows}."
        case Kind.UNTAG:
            return f"Took a tag off {rows}."
        case Kind.IMPORT:
            return f"Imported labels for {rows}."
    return f"Set {rows} to {action.category}." if action.category else f"Confirmed {rows}."


def history_of(row: Transaction) -> list[HistoryItem]:
    """Newest first."""
    related = ("action__by", "action__undone_by")
    labels = row.labels.select_related(*related, "category", "from_category").prefetch_related("splits__category")
    events = [HistoryItem(label.action, _change(label), label.note) for label in labels]
    for note in Note.objects.filter(transaction=row, action__undone_by=None).select_related(*related, "asked_of"):
        events.append(
            HistoryItem(note.action, f"asked {note.asked_of}" if note.asked_of else "added a note", note.text)
        )
    for tagging in Tagging.objects.filter(transaction=row).select_related(*related, "removed_by__by"):
        events.append(HistoryItem(tagging.action, f"tagged it “{tagging.name}”"))
        if tagging.removed_by and tagging.removed_by.kind == Kind.UNTAG:
            events.append(HistoryItem(tagging.removed_by, f"took off the tag “{tagging.name}”"))
    return sorted(events, key=lambda event: event.action.pk, reverse=True)


def row_in_words(row: Transaction) -> str:
    """Names a row in a notice."""
    return f"“{Truncator(row.description).chars(60)}” ({row.customer}, {money(row.amount)})"


def category_in_words(row: Transaction) -> str:
    """The row's category, or its parts."""
    parts = Split.in_force().filter(transaction=row).select_related("category").order_by("pk")
    return f"split into {_parts_in_words(parts)}" if parts else str(row.category)


def _parts_in_words(parts: Iterable[Split]) -> str:
    return ", ".join(f"{part.category} {money(abs(part.amount))}" for part in parts)


def _change(label: Label) -> str:
    if parts := label.splits.all():
        return f"split it into {_parts_in_words(parts)}"
    if label.action.kind == Kind.UNDO:
        return f"undid {label.from_category}, back to {label.category}"
    others = label.action.rows - 1
    with_others = f", with {others:,} other row{pluralize(others)}" if others else ""
    with_others += "" if label.action.teaches else ", without teaching the model"
    if label.category_id == label.from_category_id:
        return f"confirmed {label.category}{with_others}"
    return f"changed it from {label.from_category} ({SET_BY[label.from_source]}) to {label.category}{with_others}"
