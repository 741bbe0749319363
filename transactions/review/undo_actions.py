"""Undoing an action of any age. Rows that have been changed again since are left alone."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef

from core.access.roles import Can
from core.audit.trail import record
from core.errors import ConflictError, InputError
from transactions.ledger.labels import revert_labels
from transactions.ledger.models import Action, Label, Transaction
from transactions.review import categorise, rules
from transactions.review.corrections import ActionResult, queue_reclassification

Kind = Action.Kind


def may_undo(user: User, action: Action) -> bool:
    return user.has_perm(Can.SUPERVISE) or (user.has_perm(Can.REVIEW) and action.by_id == user.pk)


@transaction.atomic
def undo(action: Action, *, by: User) -> ActionResult:
    if not may_undo(by, action):
        raise InputError(f"Only {action.by} or an analyst can undo this.")
    action = Action.objects.select_for_update().get(pk=action.pk)
    if not Action.objects.undoable().contains(action):
        raise ConflictError("An undo cannot be undone." if action.undoes_id else "That has already been undone.")
    undo_action = Action.objects.create(kind=Kind.UNDO, by=by, undoes=action, customer_id=action.customer_id)
    undo_action.rows = _reverse(action, undo_action, by=by)
    undo_action.save(update_fields=["rows"])
    record("action.undo", action, by=by, rows=undo_action.rows)
    return queue_reclassification(undo_action) if undo_action.labels.exists() else ActionResult(undo_action)


def undo_latest(*, by: User, customer: int = 0) -> ActionResult:
    """Undo the user's latest row or group label that is still in force, for one customer or for any."""
    in_force = Label.objects.filter(action=OuterRef("pk"), transaction__label=F("pk"))
    own_actions = (
        Action.objects.visible_to(by).undoable().filter(Exists(in_force), by=by, kind__in=[Kind.SINGLE, Kind.GROUP])
    )
    latest = (own_actions.filter(customer=customer) if customer else own_actions).order_by("pk").last()
    if latest is None:
        raise InputError("You have nothing to undo here.")
    return undo(latest, by=by)


def _reverse(action: Action, undo_action: Action, *, by: User) -> int:
    visible = Transaction.objects.visible_to(by)
    match action.kind:
        case Kind.NOTE:  # Its notes are hidden from now on.
            action.answered_questions.update(answered_by=None)
            return action.rows
        case Kind.TAG:
            return action.taggings.filter(transaction__in=visible).update(removed_by=undo_action)
        case Kind.UNTAG:
            return action.removed_taggings.filter(transaction__in=visible).update(removed_by=None)
        case Kind.RULE | Kind.RULE_EDIT if not hasattr(action, "rule"):
            raise ConflictError("That rule was deleted when a customer was erased.")
        case Kind.RULE:
            rules.switch(action.rule, on=False, by=by)
            return 0
        case Kind.RULE_EDIT:
            rules.restore_version(action.rule, by=by)
            return 0
    if not (restored := revert_labels(action, visible, undo=undo_action)):
        raise ConflictError("Its rows have all been changed or removed since, so there is nothing to undo.")
    categorise.recategorise(Transaction.objects.filter(pk__in=undo_action.labels.values("transaction")))
    return restored
