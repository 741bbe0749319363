"""Changing which version is live. Nothing else does."""

from django.contrib.auth.models import User
from django.db import transaction

from casemanager.governance.models import Promotion
from ml.errors import InputError
from transactions.audit.trail import record
from transactions.jobs.queueing import follow_up
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version, take_turn
from transactions.web.errors import ConflictError


@transaction.atomic
def promote(version: ModelVersion, *, by: User, reason: str = "") -> Promotion:
    """Make `version` the live model. Rows that a person reviewed keep their labels."""
    take_turn()
    live = ModelVersion.objects.filter(kind=version.kind, is_sample=version.is_sample, status="live").first()
    if live == version:
        raise ConflictError(f"{version} is already live.")
    return _switch(Promotion(action=Promotion.Action.PROMOTE, version=version, previous=live, by=by, reason=reason))


@transaction.atomic
def roll_back(version: ModelVersion, *, by: User, reason: str = "") -> Promotion:
    """Replace the live `version` with whatever it replaced."""
    take_turn()
    version.refresh_from_db()
    promotion = version.promotions.filter(action=Promotion.Action.PROMOTE).order_by("pk").last()
    if not version.is_live or promotion is None:
        raise InputError(f"{version} is not live in place of another, so there is nothing to go back to.")
    action = Promotion.Action.ROLL_BACK
    return _switch(Promotion(action=action, version=promotion.previous, previous=version, by=by, reason=reason))


def _switch(change: Promotion) -> Promotion:
    for version, status in ((change.previous, ModelVersion.Status.RETIRED), (change.version, ModelVersion.Status.LIVE)):
        if version:
            version.status = status
            version.save(update_fields=["status"])
    if change.version:
        read_version(change.version)
    change.save()
    record(f"model.{change.action}", change.version, by=change.by, previous=change.previous_id)
    follow_up("promotion", by=change.by, version=change.version_id or change.previous_id)
    return change
