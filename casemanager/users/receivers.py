"""Signal receivers that note how a login began, audit login events, and record changes of access."""

import time
from typing import Any

from allauth.account import signals as account
from allauth.account.adapter import get_adapter
from allauth.mfa import signals as mfa
from django.contrib.auth import user_logged_in
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import Signal
from django.http import HttpRequest

from casemanager.users.access_records import ACCESS_ACTIONS, write_record
from casemanager.users.passwords import has_temporary_password
from core.audit.models import Entry
from core.audit.trail import record, subject_key

LOGIN_TIME_KEY = "login_began"
MUST_CHANGE_PASSWORD_KEY = "must_change_password"  # noqa: S105
ACTIONS = {
    account.user_logged_in: "user.login",
    account.user_logged_out: "user.logout",
    account.password_changed: "user.change_password",
    mfa.authenticator_added: "two_step.add",
    mfa.authenticator_removed: "two_step.remove",
    mfa.authenticator_reset: "two_step.new_codes",
    mfa.authenticator_used: "two_step.use_recovery_code",
    mfa.authentication_failed: "two_step.fail",
}


def connect() -> None:
    user_logged_in.connect(_store_login_time)
    for signal in ACTIONS:
        signal.connect(_record)
    account.user_logged_in.connect(_note_temporary_password)
    account.password_changed.connect(_note_temporary_password)
    post_save.connect(_follow_entry, Entry)


def _store_login_time(request: HttpRequest, **_: object) -> None:
    request.session[LOGIN_TIME_KEY] = time.time()


def _note_temporary_password(request: HttpRequest, user: User, sociallogin: object = None, **_: object) -> None:
    """Somebody who uses single sign-on may never have been told their password."""
    request.session[MUST_CHANGE_PASSWORD_KEY] = not sociallogin and has_temporary_password(user)


def _record(signal: Signal, request: HttpRequest, user: User, authenticator: Any = None, **_: object) -> None:
    is_recovery = authenticator and authenticator.type == authenticator.Type.RECOVERY_CODES
    if is_recovery and signal in (mfa.authenticator_added, mfa.authenticator_removed):
        _record_access(subject_key(user))  # They come and go just after the authenticator app, which is audited.
    elif is_recovery or signal is not mfa.authenticator_used:
        by = None if signal is mfa.authentication_failed else user
        record(ACTIONS[signal], user, by=by, address=get_adapter().get_client_ip(request))


def _follow_entry(instance: Entry, created: bool, raw: bool, **_: object) -> None:
    if created and not raw and instance.action in ACCESS_ACTIONS:
        _record_access(instance.subject)


def _record_access(subject: str) -> None:
    # After the commit, so that a disk error cannot stop anybody's access from being taken away.
    transaction.on_commit(lambda: write_record(subject), robust=True)
