"""django-allauth adapters. Only admins create users, so sign-up is closed for passwords and single sign-on alike."""

import time
from typing import Any, NoReturn

from allauth.account import app_settings
from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from casemanager.users.login_limits import count_attempt
from casemanager.users.passwords import has_expired_password
from casemanager.users.receivers import LOGIN_TIME_KEY
from core.access import encryption
from core.access.roles import Can
from core.audit.trail import record
from core.errors import InputError

EXPIRED = "This temporary password has expired. Ask an admin to reset it."
ADMIN_EXPIRED = "This temporary password has expired. Ask another admin to reset it, or run casemanager resetlogin {}."


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("home")

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        # allauth rolls this back if the password is right.
        self._login_failed_rl_usage = count_attempt(request, credentials.get("username", ""))
        if not self._login_failed_rl_usage:
            raise self.validation_error("too_many_login_attempts")

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        user: User | None = super().authenticate(request, **credentials)
        if user and has_expired_password(user):
            record("user.login_fail", user, by=None, address=self.get_client_ip(request), expired=True)
            raise ValidationError(ADMIN_EXPIRED.format(user) if user.has_perm(Can.ADMINISTER) else EXPIRED)
        return user

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        record("user.login_fail", user, by=None, address=self.get_client_ip(request), deactivated=True)
        return redirect("account_inactive")

    def login(self, request: HttpRequest, user: User) -> None:
        if not user.is_active:  # They were deactivated between their password and their two-step code.
            raise ImmediateHttpResponse(self.respond_user_inactive(request, user))
        super().login(request, user)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # What was typed is not kept: people type their passwords into the wrong box.
        user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
        record("user.login_fail", user, by=None, address=self.get_client_ip(request))

    def is_reauthentication_required(self, *, app: str, **options: Any) -> bool:
        """Skip reauthentication just after a login. Logging in again is how single sign-on users reauthenticate."""
        is_fresh = time.time() - self.request.session.get(LOGIN_TIME_KEY, 0) < app_settings.REAUTHENTICATION_TIMEOUT
        return not is_fresh and bool(super().is_reauthentication_required(app=app, **options))


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """The first time, a verified email address finds the user. After that only the provider's own id does."""
        if sociallogin.is_existing:
            return
        emails = [address.email for address in sociallogin.email_addresses if address.verified]
        users = list(User.objects.filter(is_active=True, email__iexact=emails[0])) if emails else []
        if len(users) != 1 or SocialAccount.objects.filter(user=users[0]).exists():
            _refuse(request, "No user here matches that login. Ask an admin to put your email address on your user.")
        sociallogin.connect(request, users[0])
        record("user.link", users[0], by=users[0])

    def on_authentication_error(self, request: HttpRequest, *_: object, **__: object) -> None:
        _refuse(request, "Single sign-on did not finish. Please try again.", is_failure=False)


def _refuse(request: HttpRequest, message: str, *, is_failure: bool = True) -> NoReturn:
    if is_failure:
        record("user.login_fail", by=None, address=AccountAdapter().get_client_ip(request), single_sign_on=True)
    messages.error(request, message)
    raise ImmediateHttpResponse(redirect("account_login"))


UNREADABLE = (
    "Your two-step login was set up under another secret key, so no code can be checked. "
    "Ask an admin to remove your authenticator."
)


class EncryptingAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Encrypts authenticator secrets and recovery-code seeds, which allauth would store in plain text."""

    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        if (text := encryption.decrypt(encrypted_text)) is None:
            raise InputError(UNREADABLE)
        return text
