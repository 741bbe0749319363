"""Making, ordering and switching rules."""

from copy import copy
from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Max

from core.access.roles import Can
from core.audit.trail import record
from core.db import bulk
from core.errors import ConflictError, InputError
from core.jobs.models import Job
from transactions.ledger.events import before_edit
from transactions.ledger.models import Action, Category, Transaction
from transactions.review import categorise, tasks
from transactions.review.match_rules import MATCH_FIELDS, first_match
from transactions.review.models import Rule

Kind = Action.Kind
# A change can be undone only after later ones of a related kind have been.
RELATED_KINDS = ({Kind.RULE_EDIT}, {Kind.RULE_ON, Kind.RULE_OFF}, {Kind.RULE_UP, Kind.RULE_DOWN})
RULE_FIELDS = ("text", "counterparty_id", "direction", "amount_min", "amount_max", "category_id")
MIN_TEXT_LENGTH = 2
# A rule is refused if it matches all of the latest TRIAL_ROWS rows, provided that there are enough to tell.
TRIAL_ROWS, MIN_TRIAL_ROWS = 2000, 20


class RuleResult(NamedTuple):
    """What a change did to stored rows. A rule for all customers is applied by `job`, which has the counts."""

    job: Job | None = None
    moved: int = 0
    released: int = 0


def may_change(user: User, rule: Rule) -> bool:
    return user.has_perm(Can.REVIEW if rule.customer_id else Can.SUPERVISE)


@transaction.atomic
def save_rule(rule: Rule, *, by: User) -> RuleResult:
    """A new rule goes last. One for all customers is applied by the job that is returned, and any other at once."""
    _require(by, rule)
    validate_rule(rule)
    if is_new := rule.pk is None:
        rule.position = (
            Rule.objects.filter(customer=rule.customer).aggregate(last=Max("position", default=0))["last"] + 1
        )
        rule.action = _action(Kind.RULE, rule, by=by)
    else:
        _keep_version(rule, Kind.RULE_EDIT, by=by)
        before_edit.send(Rule, instance=rule, by=by)
    rule.save()
    record("rule.create" if is_new else "rule.change", rule, by=by, category=rule.category_id)
    return _apply(rule, by=by, was_changed=not is_new)


@transaction.atomic
def switch(rule: Rule, *, on: bool, by: User) -> RuleResult:
    """Enable or disable a rule. A disabled rule's rows go to the next matching rule, or back to the model."""
    _require(by, rule)
    rule.refresh_from_db(from_queryset=Rule.objects.select_for_update())
    if rule.is_active == on:
        return RuleResult()
    _keep_version(rule, Kind.RULE_ON if on else Kind.RULE_OFF, by=by)
    return _switch(rule, on=on, by=by)


@transaction.atomic
def move(rule: Rule, *, up: bool, by: User) -> RuleResult | None:
    """Swap places with the neighbouring rule of the same customer. Returns None if there is none on that side."""
    _require(by, rule)
    if result := _move(rule, up=up, by=by):
        _keep_version(rule, Kind.RULE_UP if up else Kind.RULE_DOWN, by=by)
    return result


@transaction.atomic
def reverse_change(action: Action, *, by: User) -> None:
    """Undo an action that made, changed, switched or moved a rule."""
    if not hasattr(action, "rule"):
        raise ConflictError("That rule was deleted when a customer was erased.")
    rule = Rule.objects.select_for_update().get(pk=action.rule.version_of_id or action.rule.pk)
    _require(by, rule)
    if action.kind == Kind.RULE:
        _switch(rule, on=False, by=by)
        return
    alike = next(kinds for kinds in RELATED_KINDS if action.kind in kinds)
    if rule.versions.filter(pk__gt=action.rule.pk, action__kind__in=alike, action__undone_by=None).exists():
        raise ConflictError("The rule has been changed again since. Undo that change first.")
    if action.kind in (Kind.RULE_ON, Kind.RULE_OFF):
        _switch(rule, on=action.kind == Kind.RULE_OFF, by=by)
    elif action.kind in (Kind.RULE_UP, Kind.RULE_DOWN):
        _move(rule, up=action.kind == Kind.RULE_DOWN, by=by)
    else:
        _restore_terms(rule, action.rule, by=by)


def _restore_terms(rule: Rule, version: Rule, *, by: User) -> None:
    for name in RULE_FIELDS:
        setattr(rule, name, getattr(version, name))
    validate_rule(rule)
    before_edit.send(Rule, instance=rule, by=by)
    rule.save()
    record("rule.change", rule, by=by, category=rule.category_id)
    _apply(rule, by=by, was_changed=True)


def _switch(rule: Rule, *, on: bool, by: User) -> RuleResult:
    if on:
        validate_rule(rule)
    rule.is_active = on
    before_edit.send(Rule, instance=rule, by=by)
    rule.save(update_fields=["is_active"])
    record("rule.switch", rule, by=by, on=on)
    return _apply(rule, by=by)


def _move(rule: Rule, *, up: bool, by: User) -> RuleResult | None:
    siblings = list(Rule.objects.current().filter(customer=rule.customer).select_for_update().in_order())
    place = siblings.index(rule)
    if place == (0 if up else len(siblings) - 1):
        return None
    siblings.insert(place - 1 if up else place + 1, siblings.pop(place))
    for position, sibling in enumerate(siblings, start=1):
        sibling.position = position
        before_edit.send(Rule, instance=sibling, by=by)
    Rule.objects.bulk_update(siblings, ["position"])
    record("rule.move", rule, by=by, up=up)
    return _apply(rule, by=by)


def _action(kind: Action.Kind, rule: Rule, *, by: User) -> Action:
    return Action.objects.create(kind=kind, by=by, customer=rule.customer, category=rule.category)


def _keep_version(rule: Rule, kind: Action.Kind, *, by: User) -> None:
    """Add a change to the history, with the rule's stored terms. An edit that changes none of them is left out."""
    before = Rule.objects.select_for_update().values(*RULE_FIELDS).get(pk=rule.pk)
    if kind != Kind.RULE_EDIT or any(was != getattr(rule, name) for name, was in before.items()):
        rule.versions.create(customer=rule.customer, is_active=False, action=_action(kind, rule, by=by), **before)


def _apply(rule: Rule, *, by: User, was_changed: bool = False) -> RuleResult:
    if rule.customer_id is None:
        return RuleResult(tasks.apply_rule.enqueue(by=by, rule=rule.pk, was_changed=was_changed))
    rows = Transaction.objects.ready().filter(customer=rule.customer_id)
    before = bulk.load(rows, "id", category_before="category_id", rule_before="rule_id")
    categorise.recategorise(rows)
    both = bulk.load(rows, "id", "category_id", "rule_id").join(before, on="id")
    moved = both.filter(pl.col("category_id") != pl.col("category_before"))
    released = both.filter(pl.col("rule_id").ne_missing(rule.pk), rule_before=rule.pk)
    return RuleResult(moved=len(moved), released=len(released))


def _require(user: User, rule: Rule) -> None:
    if not may_change(user, rule):
        raise PermissionDenied("Only an analyst can make or change a rule for all customers.")


def validate_rule(rule: Rule) -> None:
    category = rule.category
    rule.direction = rule.direction or category.direction
    if category.is_retired:
        raise InputError(f"“{category}” has been retired.")
    if category.direction not in (Category.Direction.EITHER, rule.direction):
        raise InputError(f"“{category}” is for {category.get_direction_display().lower()}, so the rule must be too.")
    minimum, maximum = rule.amount_min, rule.amount_max
    if min(minimum or 0, maximum or 0) < 0:
        raise InputError("Give amounts without their sign. The direction says whether money is in or out.")
    if minimum is not None and maximum is not None and minimum > maximum:
        raise InputError("The least amount is above the greatest, so the rule could match nothing.")
    if rule.text and sum(map(str.isalnum, rule.text)) < MIN_TEXT_LENGTH:
        raise InputError(
            f"“{rule.text}” would match almost everything. Give at least {MIN_TEXT_LENGTH} letters or digits."
        )
    if _matches_everything(rule):
        raise InputError("This rule would match everything. Narrow it by text, counterparty or amount.")


def _matches_everything(rule: Rule) -> bool:
    if rule.counterparty_id:
        return False
    if not rule.text and not rule.amount_min and rule.amount_max is None:
        return True
    rows = Transaction.objects.filter(customer=rule.customer_id) if rule.customer_id else Transaction.objects.all()
    tried, trial = bulk.load(rows.order_by("-pk")[:TRIAL_ROWS], *MATCH_FIELDS), copy(rule)
    if rule.text:  # All of a customer's money in may rightly come from one place, but not all money in and out.
        trial.direction = Category.Direction.EITHER
    elif rule.direction != Category.Direction.EITHER:
        tried = tried.filter((pl.col("amount") < 0) == (rule.direction == Category.Direction.OUT))
    return len(tried) >= MIN_TRIAL_ROWS and not first_match(tried, [trial]).has_nulls()
