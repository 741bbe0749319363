import re
import time
from datetime import timedelta

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from casemanager.demo.users import sample_user
from casemanager.users import tasks
from casemanager.users.manage_users import reset_password
from casemanager.users.passwords import temporary_since
from core.access.roles import Role
from core.audit.models import Entry
from tests.factories import PASSWORD, run_jobs
from tests.restores import undone_by_a_restore


def log_in(client, name, password=PASSWORD):
    return client.post("/accounts/login/", {"login": name, "password": password}, follow=True)


def is_in(client):
    return client.get("/customers/").status_code == 200


def code_of(secret, *, step=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + step))


def set_up_two_step(client):
    secret = re.search(r'class="secret[^>]*>(\w+)', client.get("/accounts/two-step/totp/activate/").text)[1]
    shown = client.post("/accounts/two-step/totp/activate/", {"code": code_of(secret)}, follow=True)
    return secret, re.findall(r"\b\d{8}\b", shown.text)


@pytest.fixture(autouse=True)
def forgotten_failures(db):
    yield
    cache.clear()


@pytest.fixture
def later(monkeypatch):
    def move(**span):
        passed, now, seconds = timedelta(**span), timezone.now(), time.time()
        monkeypatch.setattr(timezone, "now", lambda: now + passed)
        monkeypatch.setattr(time, "time", lambda: seconds + passed.total_seconds())

    return move


def guess(times, address="127.0.0.1", client=None):
    for _ in range(times):
        page = log_in(client or Client(REMOTE_ADDR=address), "Analyst", "a guess").text
    return page


def test_five_wrong_passwords_lock_only_that_address_out_of_that_user_for_a_while(analyst, auditor, later):
    guess(5)
    assert "Too many failed login attempts" in log_in(client := Client(), "analyst").text
    assert not is_in(client)
    assert "My work" in log_in(Client(), "auditor").text
    assert "My work" in log_in(Client(REMOTE_ADDR="127.0.0.2"), "analyst").text
    later(minutes=6)
    assert "My work" in log_in(client, "analyst").text


def test_nobody_else_can_lock_out_a_browser_that_has_logged_in_before(analyst, auditor, client, settings):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | {
        "login_failed_from_address": "3/m/ip",
        "login_failed_from_anywhere": "6/h/key",
    }
    log_in(client, "analyst")
    client.post("/accounts/logout/")
    guess(3)
    assert "Too many" in log_in(Client(), "auditor").text
    assert "Too many" not in guess(3, "127.0.0.2")
    assert "Too many" in guess(1, "127.0.0.3")
    assert "My work" in log_in(client, "analyst").text

    client.post("/accounts/logout/")
    assert "Too many" in guess(6, client=client)
    assert (
        "Change password" in log_in(Client(REMOTE_ADDR="127.0.0.4"), "analyst", reset_password(analyst, by=None)).text
    )


@pytest.mark.parametrize("is_new", [True, False])
def test_a_password_that_an_admin_hands_out_must_be_changed(is_new, admin, analyst, api_of, client):
    url = "/api/v1/users/" if is_new else f"/api/v1/users/{analyst.pk}/reset-password/"
    given = api_of(admin).post(url, {"username": "kit", "role": "analyst"}).json()
    user = User.objects.get(pk=given["id"])
    assert "Your password is temporary" in log_in(client, user.username, given["password"]).text
    assert client.get("/api/v1/customers/").status_code == 403
    assert api_of(user).get("/api/v1/customers/").status_code == 200
    for new, lets_in in ((given["password"], False), ("a much longer phrase", True)):
        client.post("/accounts/password/", {"oldpassword": given["password"], "password1": new, "password2": new})
        assert is_in(client) == lets_in
    assert "My work" in log_in(Client(), user.username, new).text


def test_a_temporary_password_expires_after_a_week_and_a_chosen_one_does_not(analyst, auditor, later):
    password = reset_password(analyst, by=None)
    later(days=6)
    assert "Your password is temporary" in log_in(Client(), "analyst", password).text
    later(days=2)
    assert "has expired" in log_in(client := Client(), "analyst", password).text
    assert not is_in(client)
    assert "has expired" not in log_in(Client(), "analyst", "a guess").text
    assert "My work" in log_in(Client(), "auditor").text


def test_a_restore_gives_a_temporary_password_no_more_time(analyst, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    with undone_by_a_restore():
        reset_password(analyst, by=None)
        given_at = temporary_since(analyst)
    assert temporary_since(analyst) == given_at is not None


def test_an_admin_is_told_when_a_temporary_password_expires(admin, analyst, client_of, later):
    page = f"/users/{analyst.pk}/"
    assert "temporary" not in client_of(admin).get(page).text
    assert "It works until" in client_of(admin).post(reverse("users:reset_password", args=[analyst.pk])).text
    assert "is temporary, and works until" in client_of(admin).get(page).text
    later(days=8)
    assert "Their temporary password expired" in client_of(admin).get(page).text


def test_an_admin_whose_password_expired_is_told_how_to_get_in_alone(admin, later):
    password = reset_password(admin, by=None)
    later(days=8)
    assert "casemanager resetlogin admin" in log_in(Client(), "admin", password).text


def test_a_simulated_user_has_no_buttons_that_would_be_refused(admin, client_of):
    page = client_of(admin).get(f"/users/{sample_user(Role.ANALYST).pk}/").text
    assert "Nobody can log in" in page
    assert not [button for button in ("Reset password", "Save user", "End logins") if button in page]


def test_nobody_can_become_a_user_that_simulated_work_is_credited_to(admin, api_of):
    url = f"/api/v1/users/{sample_user(Role.ADMIN).pk}/"
    assert "Nobody can log in" in api_of(admin).patch(url, {"is_active": True, "email": "kit@example.com"}).text
    assert "Nobody can log in" in api_of(admin).post(f"{url}reset-password/").text


def test_a_deactivated_user_is_recorded_as_refused_at_either_step(analyst, client_of):
    secret, _ = set_up_two_step(client_of(analyst))
    log_in(halfway := Client(), "analyst")
    User.objects.update(is_active=False)
    halfway.post("/accounts/two-step/authenticate/", {"code": code_of(secret, step=1)})
    assert "inactive" in log_in(Client(), "analyst").text
    logins = Entry.objects.filter(action__startswith="user.login")
    assert list(logins.values_list("action", "details__deactivated")) == [("user.login_fail", True)] * 2


def test_logins_and_failures_are_audited_without_what_was_typed(analyst, client):
    log_in(client, "my secret phrase", "x")
    log_in(client, "analyst", "a guess")
    log_in(client, "analyst")
    client.post("/accounts/logout/")
    subject = f"user:{analyst.pk}"
    assert list(Entry.objects.order_by("pk").values_list("action", "subject", "details")) == [
        (action, about, {"address": "127.0.0.1"})
        for action, about in [
            ("user.login_fail", ""),
            ("user.login_fail", subject),
            ("user.login", subject),
            ("user.logout", subject),
        ]
    ]


def test_a_login_ends_when_idle(analyst, client, later):
    log_in(client, "analyst")
    later(minutes=31)
    assert not is_in(client)


def test_a_login_in_use_lasts_twelve_hours_and_no_more(analyst, client, later, settings):
    log_in(client, "analyst")
    settings.LONGEST_LOGIN = timedelta(hours=1)
    for expected in (True, True, False):
        later(minutes=25)
        assert is_in(client) == expected


def test_a_token_expires_and_is_then_cleared(analyst, api_of, client_of, later):
    api, _ = api_of(analyst), client_of(analyst)
    api_of(analyst)
    later(days=91)
    assert api.get("/api/v1/customers/").status_code == 401
    tasks.clear_expired.enqueue(by=None)
    run_jobs()
    assert not AuthToken.objects.exists()
    assert not Session.objects.exists()


def test_an_admin_revokes_one_token_or_all_access(admin, analyst, client_of, api_of):
    first, key = api_of(analyst), AuthToken.objects.get().token_key
    second, page = api_of(analyst), client_of(analyst)
    client_of(admin).post(f"/users/{analyst.pk}/revoke-token/", {"revoke": key})
    assert [api.get("/api/v1/customers/").status_code for api in (first, second)] == [401, 200]
    client_of(admin).post(f"/users/{analyst.pk}/end-access/")
    assert second.get("/api/v1/customers/").status_code == 401
    assert not is_in(page)


def test_a_required_two_step_login_holds_back_that_role_until_it_is_set_up(admin, analyst, client_of):
    client = client_of(analyst)
    client_of(admin).post("/users/two-step/", {"roles": ["analyst"]})
    assert client.get("/customers/").url == "/accounts/two-step/totp/activate/"
    assert client.get("/api/v1/customers/").status_code == 403
    client.post("/accounts/tokens/")
    assert not AuthToken.objects.exists()
    assert is_in(client_of(admin))
    set_up_two_step(client)
    assert is_in(client)


def test_with_two_step_login_a_password_is_not_enough_and_a_recovery_code_works_once(analyst, client_of):
    secret, recovery_codes = set_up_two_step(client_of(analyst))
    tries = {"000000x": False, code_of(secret, step=1): True, recovery_codes[0]: True, f" {recovery_codes[0]}": False}
    for code, lets_in in tries.items():
        log_in(client := Client(), "analyst")
        assert not is_in(client)
        client.post("/accounts/two-step/authenticate/", {"code": code})
        assert is_in(client) == lets_in
    assert Entry.objects.filter(action="two_step.fail").count() == 2


def test_turning_two_step_login_off_later_asks_who_you_are(analyst, client_of, later):
    set_up_two_step(client := client_of(analyst))
    later(minutes=10)
    assert "reauthenticate" in client.post("/accounts/two-step/totp/deactivate/").url


def test_an_admin_removes_a_lost_authenticator(admin, analyst, client_of):
    set_up_two_step(client_of(analyst))
    client_of(admin).post(f"/users/{analyst.pk}/remove-two-step/")
    assert "My work" in log_in(Client(), "analyst").text
