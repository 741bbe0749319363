"""Records of who has access, kept outside the database, so that restoring a backup gives nobody's access back.

Each audited change of access rewrites one file in the data folder: for a user, a customer's assignees, a webhook, or
the two-step rule. After a restore, each record that is newer than the restored audit trail is applied again.
"""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet

from casemanager.users import two_step
from casemanager.users.passwords import temporary_since
from core.access.roles import Role, role_of, set_role
from core.audit.models import Entry
from core.audit.trail import record
from lending.webhooks.manage_webhooks import remove_webhook
from lending.webhooks.models import Webhook
from transactions.ledger import customers
from transactions.ledger.models import Customer

ACCESS_ACTIONS = (
    *("user.change", "user.reset_password", "user.change_password", "user.link", "user.keep_access"),
    *("two_step.add", "two_step.remove", "two_step.new_codes", "two_step.use_recovery_code", "two_step.require"),
    *("webhook.change", "webhook.pause", "webhook.new_secret", "webhook.remove"),
    "customer.assign",
)
WEBHOOK_FIELDS = ("url", "events", "is_active", "encrypted_secret", "encrypted_old_secret", "old_secret_expires_at")


class AccessRecord(NamedTuple):
    """`subject` is as in the audit trail, and is empty for the two-step rule.

    `created` tells a user, customer or webhook from one that took the same id after a restore.
    """

    subject: str
    created: float
    changed: float
    state: dict[str, Any]


def write_record(subject: str) -> None:
    """Record the access that `subject` has now, unless a later change is already recorded."""
    changed, (holder, created) = _last_change(subject), _find(subject)
    if not changed or (subject and not created):
        return
    path = _folder() / f"{subject.replace(':', '-') or 'two-step'}-{created:.0f}.json"
    if path.exists() and _read(path).changed > changed:
        return
    path.parent.mkdir(exist_ok=True)
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(AccessRecord(subject, created, changed, _state_of(subject, holder))._asdict(), draft, default=str)
        draft.flush()
        os.fsync(draft)
    Path(draft.name).replace(path)


def write_every_record() -> None:
    """Catch up with changes that were made on another host, or by an earlier release."""
    for subject in _changes().order_by().values_list("subject", flat=True).distinct():
        write_record(subject)


def users_changed_since(moment: datetime) -> Iterator[tuple[int, float]]:
    """The id and `created` time of each user whose access has changed since `moment`."""
    for one in map(_read, _folder().glob("user-*.json")):
        if one.changed > moment.timestamp():
            yield int(one.subject.removeprefix("user:")), one.created


@transaction.atomic
def apply_newer_records() -> list[User]:
    """Repeat the changes of access that a restore has undone, and return the users who were changed."""
    users, last_changes = [], dict(_changes().values_list("subject").annotate(last=Max("at")))
    for one in map(_read, sorted(_folder().glob("*.json"))):
        if (last := last_changes.get(one.subject)) and last.timestamp() >= one.changed:
            continue
        holder, created = _find(one.subject)
        if created != one.created:
            continue
        if isinstance(holder, User):
            _apply_to_user(holder, one.state)
            users.append(holder)
        elif isinstance(holder, Webhook):
            _apply_to_webhook(holder, one.state)
        elif holder:
            customers.assign(holder, holder.assignees.filter(pk__in=one.state["assignees"]), by=None)
        elif not one.subject:
            two_step.set_required_roles({*two_step.required_roles(), *one.state["roles"]}, by=None)
    return users


def _state_of(subject: str, holder: User | Customer | Webhook | None) -> dict[str, Any]:
    """It is empty for a webhook that has been removed."""
    if holder is None:
        return {} if subject else {"roles": two_step.required_roles()}
    if isinstance(holder, Webhook):
        return {name: getattr(holder, name) for name in WEBHOOK_FIELDS}
    if isinstance(holder, Customer):
        return {"assignees": list(holder.assignees.values_list("pk", flat=True))}
    since = temporary_since(holder)
    return {
        "fields": {name: getattr(holder, name) for name in ("is_active", "password", "email")},
        "role": role_of(holder),
        "temporary": since is not None,
        "temporary_since": since,
        "authenticators": list(Authenticator.objects.filter(user=holder).values("type", "data")),
        "sign_on_ids": list(SocialAccount.objects.filter(user=holder).values_list("uid", flat=True)),
    }


def _apply_to_user(user: User, state: dict[str, Any]) -> None:
    User.objects.filter(pk=user.pk).update(**state["fields"])
    user.groups.clear()
    if state["role"]:
        set_role(user, Role(state["role"]))
    Authenticator.objects.filter(user=user).delete()
    Authenticator.objects.bulk_create(Authenticator(user=user, **fields) for fields in state["authenticators"])
    SocialAccount.objects.filter(user=user).exclude(uid__in=state["sign_on_ids"]).delete()
    details = {"role": state["role"], "is_active": state["fields"]["is_active"], "temporary": state["temporary"]}
    if since := state.get("temporary_since"):
        details["temporary_since"] = since
    record("user.keep_access", user, by=None, **details)


def _apply_to_webhook(webhook: Webhook, state: dict[str, Any]) -> None:
    if state:
        Webhook.objects.filter(pk=webhook.pk).update(**state)
        record("webhook.change", webhook, by=None, kept_through_restore=True)
    else:
        remove_webhook(webhook, by=None)


def _find(subject: str) -> tuple[User | Customer | Webhook | None, float]:
    """What `subject` names, and when it was created. The trail still knows that of a webhook that has been removed."""
    kind, _, pk = subject.partition(":")
    if kind == "webhook" and (added := Entry.objects.filter(action="webhook.add", subject=subject).last()):
        return Webhook.objects.filter(pk=pk).first(), added.at.timestamp()
    if kind == "user" and (user := User.objects.filter(pk=pk).first()):
        return user, user.date_joined.timestamp()
    if kind == "customer" and (customer := Customer.objects.only("created_at").filter(pk=pk).first()):
        return customer, customer.created_at.timestamp()
    return None, 0


def _changes() -> QuerySet[Entry]:
    return Entry.objects.filter(action__in=ACCESS_ACTIONS)


def _last_change(subject: str) -> float:
    last: datetime | None = _changes().filter(subject=subject).aggregate(last=Max("at"))["last"]
    return last.timestamp() if last else 0


def _read(path: Path) -> AccessRecord:
    return AccessRecord(**json.loads(path.read_text()))


def _folder() -> Path:
    return Path(settings.DATA_DIR) / "access"
