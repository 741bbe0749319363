"""Promotion, second approval and rollback. Only this module changes which version is live."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from casemanager.governance.change_checks import baseline_of, check_change, current_check, objections_to
from casemanager.governance.model_kinds import MODEL_ADAPTERS
from casemanager.governance.models import Promotion
from core.access.roles import Can, users_who
from core.audit.trail import record
from core.errors import ConflictError, InputError
from transactions.learning.events import MODEL_PROMOTED
from transactions.learning.models import ModelVersion
from transactions.learning.pools.imports import refuse_withdrawn_pools
from transactions.learning.versions import lock_versions, read_version

Action, Status = Promotion.Action, Promotion.Status


def second_approvers(first: User) -> QuerySet[User]:
    return users_who(Can.PROMOTE).exclude(pk=first.pk)


def promote(version: ModelVersion, *, by: User, reason: str = "", override: bool = False) -> Promotion:
    """Make `version` the live model, or, where the change is material, ask a second person to. Any objection to it
    takes an `override` and a reason. Rows that a person reviewed keep their labels."""
    _check_usable(version)
    check = current_check(version) or check_change(version)
    if (objections := objections_to(check)) and not (override and reason.strip()):
        against = " ".join(one.label for one in objections)
        raise InputError(f"{check.finding} {against} To make it live anyway, choose to override, and write down why.")
    with transaction.atomic():
        lock_versions()
        if baseline_of(version) != check.baseline:
            raise ConflictError("Somebody has just changed which version is live. Look again before you promote.")
        if version.promotions.filter(status=Status.WAITING).exists():
            raise ConflictError(f"{version} is already awaiting approval.")
        previous = check.baseline if check.baseline and check.baseline.is_sample == version.is_sample else None
        change = _change(Action.PROMOTE, version, version=version, previous=previous, by=by, reason=reason.strip())
        change.change_check, change.overridden = check, [one.value for one in objections]
        if objections:
            record("model.override", version, by=by, objections=change.overridden)
        if check.is_material and second_approvers(by).exists():
            change.save()
            record("model.request", version, by=by, promotion=change.pk, changed=len(check.changed))
        else:
            _switch(change, by=by)
    return change


def give_approval(change: Promotion, *, approves: bool, by: User, reason: str = "") -> Promotion:
    """Approve or refuse a waiting promotion. The admin who requested it may only withdraw it."""
    if approves and by == change.by:
        raise InputError("A different admin must approve your promotion.")
    if approves:
        _check_usable(change.version)
    elif by != change.by and not reason.strip():
        raise InputError("Say why it should not go live.")
    with transaction.atomic():
        lock_versions()
        change.refresh_from_db()
        if change.status != Status.WAITING:
            raise ConflictError("This promotion is no longer awaiting approval.")
        change.second, change.second_reason = by, reason.strip()
        if approves:
            _switch(change, by=by)
        else:
            change.status, change.settled_at = Status.REFUSED, timezone.now()
            change.save()
            record("model.refuse", change.version, by=by, promotion=change.pk)
    return change


def promotion_of(version: ModelVersion) -> Promotion | None:
    """The promotion that last made `version` live, which is the one that a rollback undoes."""
    return version.promotions.filter(action=Action.PROMOTE, status=Status.DONE).order_by("settled_at").last()


def roll_back(version: ModelVersion, *, by: User, reason: str = "") -> Promotion:
    """Replace the live `version` with whatever it replaced. It needs no check and no approval."""
    if (promotion := promotion_of(version)) is None:
        raise InputError(f"{version} replaced nothing, so there is nothing to go back to.")
    _check_usable(promotion.previous)
    with transaction.atomic():
        lock_versions()
        version.refresh_from_db()
        if not version.is_live or promotion_of(version) != promotion:
            raise ConflictError(f"{version} is not live, so it cannot be rolled back.")
        change = _change(
            Action.ROLL_BACK, version, version=promotion.previous, previous=version, by=by, reason=reason.strip()
        )
        _switch(change, by=by)
    return change


def _change(action: Promotion.Action, like: ModelVersion, **fields: object) -> Promotion:
    return Promotion(action=action, kind=like.kind, is_sample=like.is_sample, **fields)


def _check_usable(version: ModelVersion | None) -> None:
    if version:
        refuse_withdrawn_pools(version)
        read_version(version)  # This process may have the model in memory, but others will need its file.
        MODEL_ADAPTERS[version.kind](version, sample=version.is_sample)


def _switch(change: Promotion, *, by: User) -> None:
    if change.version:
        refuse_withdrawn_pools(change.version)  # Checking a change takes long enough for one to be withdrawn meanwhile.
    for version, status in ((change.previous, ModelVersion.Status.RETIRED), (change.version, ModelVersion.Status.LIVE)):
        if version:
            version.status, version.in_shadow = status, False
            version.save(update_fields=["status", "in_shadow"])
    change.status, change.settled_at = Status.DONE, timezone.now()
    change.save()
    # They were checked against a model that is no longer live.
    waiting = Promotion.objects.filter(kind=change.kind, is_sample=change.is_sample, status=Status.WAITING)
    waiting.update(status=Status.LAPSED, settled_at=change.settled_at)
    subject = change.version or change.previous
    record(
        f"model.{change.action}", subject, by=by, promotion=change.pk, live=change.version_id, was=change.previous_id
    )
    MODEL_PROMOTED.send(by=by, version=change.version_id or change.previous_id)
