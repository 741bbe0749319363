"""Signal receivers that store when a login began, and write login events to the audit trail."""

import time
from typing import Any

from allauth.account import signals as account
from allauth.account.adapter import get_adapter
from allauth.mfa import signals as mfa
from django.contrib.auth import user_logged_in
from django.contrib.auth.models import User
from django.dispatch import Signal
from django.http import HttpRequest

from core.audit.trail import record

LOGIN_TIME_KEY = "login_began"
ACTIONS = {
    account.user_logged_in: "user.login",
    account.user_logged_out: "user.logout",
    account.password_changed: "user.change_password",
    mfa.authenticator_added: "two_step.add",
    mfa.authenticator_removed: "two_step.remove",
    mfa.authenticator_reset: "two_step.new_codes",
    mfa.authentication_failed: "two_step.fail",
}


def connect() -> None:
    user_logged_in.connect(_store_login_time)
    for signal in ACTIONS:
        signal.connect(_record)


def _store_login_time(request: HttpRequest, **_: object) -> None:
    request.session[LOGIN_TIME_KEY] = time.time()


def _record(signal: Signal, request: HttpRequest, user: User, authenticator: Any = None, **_: object) -> None:
    comes_or_goes = signal in (mfa.authenticator_added, mfa.authenticator_removed)
    if comes_or_goes and authenticator.type == authenticator.Type.RECOVERY_CODES:
        return  # Recovery codes are added and removed with the authenticator app, which is recorded.
    by = None if signal is mfa.authentication_failed else user
    record(ACTIONS[signal], user, by=by, address=get_adapter().get_client_ip(request))
