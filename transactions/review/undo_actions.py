"""Undoing an action of any age. Rows that have been changed again since are left alone."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from core.access.roles import Can
from core.audit.trail import record
from core.errors import ConflictError, InputError
from transactions.ledger.labels import revert_labels
from transactions.ledger.models import Action, Label, Transaction
from transactions.review import categorise, rules
from transactions.review.corrections import ActionResult, queue_reclassification
from transactions.review.disagreements import tell_of_undo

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
    action.answered_questions.update(answered_by=None)
    if not undo_action.labels.exists():
        return ActionResult(undo_action)
    tell_of_undo(undo_action)
    return queue_reclassification(undo_action)


def latest_undoable(*, by: User, customer: int = 0) -> Action | None:
    """The user's latest action that has a label still in force, on one customer's rows or on anybody's."""
    in_force = Label.objects.filter(action=OuterRef("pk"), transaction__label=F("pk"))
    own_actions = Action.objects.visible_to(by).undoable().filter(by=by)
    if customer:
        own_actions = own_actions.filter(Q(customer=customer) | Q(customer=None))
        in_force = in_force.filter(transaction__customer=customer)
    return own_actions.filter(Exists(in_force)).select_related("category").order_by("pk").last()


@transaction.atomic
def stop_teaching(action: Action, *, by: User) -> ActionResult:
    """Keep the action's labels to their own rows. Those that followed go back, and no later model learns from them."""
    if not may_undo(by, action):
        raise InputError(f"Only {action.by} or an analyst can change this.")
    action = Action.objects.select_for_update().get(pk=action.pk)
    labelled = Transaction.objects.visible_to(by).filter(pk__in=action.labels.values("transaction"))
    if not labelled.filter(label__action=action).exists():
        raise ConflictError("None of its labels is in force, so it teaches nothing.")
    if not action.teaches:
        raise ConflictError("These labels are already kept to their own rows.")
    action.teaches = False
    action.save(update_fields=["teaches"])
    action.moved_rows.all().delete()
    record("action.stop_teaching", action, by=by)
    return queue_reclassification(action)


def _reverse(action: Action, undo_action: Action, *, by: User) -> int:
    visible = Transaction.objects.visible_to(by)
    match action.kind:
        case Kind.NOTE:  # Its notes are hidden from now on.
            return action.rows
        case Kind.TAG:
            return action.taggings.filter(transaction__in=visible).update(removed_by=undo_action)
        case Kind.UNTAG:
            return action.removed_taggings.filter(transaction__in=visible).update(removed_by=None)
        case Kind.RULE | Kind.RULE_EDIT | Kind.RULE_ON | Kind.RULE_OFF | Kind.RULE_UP | Kind.RULE_DOWN:
            rules.reverse_change(action, by=by)
            return 0
    if not (restored := revert_labels(action, visible, undo=undo_action)):
        raise ConflictError("Its rows have all been changed or removed since, so there is nothing to undo.")
    categorise.recategorise(Transaction.objects.filter(pk__in=undo_action.labels.values("transaction")))
    return restored
