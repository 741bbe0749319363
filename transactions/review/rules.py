"""Making, previewing, ordering and switching rules."""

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
from transactions.ledger.models import Action, Category, Transaction
from transactions.review import categorise, tasks
from transactions.review.match_rules import MATCH_FIELDS, active_rules, candidate_rows, first_match
from transactions.review.models import Rule

RULE_FIELDS = ("text", "counterparty_id", "direction", "amount_min", "amount_max", "category_id")
MAX_PREVIEW_ROWS = 20_000
EXAMPLES = 15
MIN_TEXT_LENGTH = 2
# A rule is refused if it matches all of the latest TRIAL_ROWS rows, provided that there are enough to tell.
TRIAL_ROWS, MIN_TRIAL_ROWS = 2000, 20


class Preview(NamedTuple):
    """Counts of the rows that a rule matches. If `is_partial`, only the latest rows were examined."""

    matches: int
    changes: int
    agrees: int
    under_earlier_rules: int
    reviewed: int
    reviewed_otherwise: int
    is_partial: bool
    examples: list[int]


def may_change(user: User, rule: Rule) -> bool:
    return user.has_perm(Can.REVIEW if rule.customer_id else Can.SUPERVISE)


def preview(rule: Rule, *, by: User) -> Preview:
    """What saving `rule` would do. Nothing is changed."""
    _validate(rule)
    candidates = candidate_rows(rule).visible_to(by).order_by("-pk")[:MAX_PREVIEW_ROWS]  # type: ignore[attr-defined]
    loaded = bulk.load(candidates, "id", *MATCH_FIELDS, "category_id", "source")
    rows = loaded.filter(first_match(loaded, [rule]).is_not_null())
    earlier = [other for other in active_rules(rows["customer_id"].unique().to_list()) if _comes_before(other, rule)]
    by_person, differs = pl.col("source") == Transaction.Source.PERSON.value, pl.col("category_id") != rule.category_id
    reviewed, unreviewed = rows.filter(by_person), rows.filter(~by_person)
    ruled = unreviewed.filter(first_match(unreviewed, earlier).is_null())
    changes = ruled.filter(differs)
    return Preview(
        matches=len(rows),
        changes=len(changes),
        agrees=len(ruled) - len(changes),
        under_earlier_rules=len(unreviewed) - len(ruled),
        reviewed=len(reviewed),
        reviewed_otherwise=len(reviewed.filter(differs)),
        is_partial=len(loaded) == MAX_PREVIEW_ROWS,
        examples=changes["id"].head(EXAMPLES).to_list(),
    )


@transaction.atomic
def save_rule(rule: Rule, *, by: User) -> Job | None:
    """A new rule goes last. One for all customers is applied by the job that is returned, and any other at once."""
    _require(by, rule)
    _validate(rule)
    if is_new := rule.pk is None:
        rule.position = (
            Rule.objects.filter(customer=rule.customer).aggregate(last=Max("position", default=0))["last"] + 1
        )
        rule.action = _action(Action.Kind.RULE, rule, by=by)
    else:
        _keep_version(rule, by=by)
    rule.save()
    record("rule.create" if is_new else "rule.change", rule, by=by, category=rule.category_id)
    return _apply(rule, by=by, was_changed=not is_new)


@transaction.atomic
def restore_version(version: Rule, *, by: User) -> Job | None:
    """Revert a rule to one of its saved `versions`, unless a later edit has not been undone."""
    rule = Rule.objects.select_for_update().get(versions=version)
    _require(by, rule)
    if rule.versions.filter(pk__gt=version.pk, action__undone_by=None).exists():
        raise ConflictError("The rule has been changed again since. Undo that change first.")
    for name in RULE_FIELDS:
        setattr(rule, name, getattr(version, name))
    _validate(rule)
    rule.save()
    record("rule.change", rule, by=by, category=rule.category_id)
    return _apply(rule, by=by, was_changed=True)


@transaction.atomic
def switch(rule: Rule, *, on: bool, by: User) -> Job | None:
    """Enable or disable a rule. A disabled rule's rows go to the next matching rule, or back to the model."""
    _require(by, rule)
    if on:
        _validate(rule)
    rule.is_active = on
    rule.save(update_fields=["is_active"])
    record("rule.switch", rule, by=by, on=on)
    return _apply(rule, by=by)


@transaction.atomic
def move(rule: Rule, *, up: bool, by: User) -> Job | None:
    """Swap places with the neighbouring rule of the same customer."""
    _require(by, rule)
    siblings = list(Rule.objects.current().filter(customer=rule.customer).select_for_update().in_order())
    place = siblings.index(rule)
    siblings.insert(max(place - 1, 0) if up else place + 1, siblings.pop(place))
    for position, sibling in enumerate(siblings, start=1):
        sibling.position = position
    Rule.objects.bulk_update(siblings, ["position"])
    record("rule.move", rule, by=by, up=up)
    return _apply(rule, by=by)


def _action(kind: Action.Kind, rule: Rule, *, by: User) -> Action:
    return Action.objects.create(kind=kind, by=by, customer=rule.customer, category=rule.category)


def _keep_version(rule: Rule, *, by: User) -> None:
    before = Rule.objects.select_for_update().values(*RULE_FIELDS).get(pk=rule.pk)
    if any(was != getattr(rule, name) for name, was in before.items()):
        action = _action(Action.Kind.RULE_EDIT, rule, by=by)
        rule.versions.create(customer=rule.customer, is_active=False, action=action, **before)


def _apply(rule: Rule, *, by: User, was_changed: bool = False) -> Job | None:
    if rule.customer_id is None:
        return tasks.apply_rule.enqueue(by=by, rule=rule.pk, was_changed=was_changed)
    categorise.recategorise(Transaction.objects.ready().filter(customer=rule.customer_id))
    return None


def _require(user: User, rule: Rule) -> None:
    if not may_change(user, rule):
        raise PermissionDenied("Only an analyst can make or change a rule for all customers.")


def _comes_before(other: Rule, rule: Rule) -> bool:
    if (other.customer_id is None) != (rule.customer_id is None):
        return rule.customer_id is None
    return other != rule and (rule.pk is None or other.position < rule.position)


def _validate(rule: Rule) -> None:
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
