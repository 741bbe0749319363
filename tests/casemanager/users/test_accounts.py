import re

from django.contrib.auth.models import User
from django.test import Client
from knox.crypto import hash_token

from core.access.revocations import revoked_digests
from tests.factories import PASSWORD


def can_log_in(name, password):
    return Client().post("/accounts/login/", {"login": name, "password": password}).status_code == 302


def shown_secret(response):
    return re.search(r'class="secret[^>]*>([^<]+)', response.text)[1]


def test_an_admin_adds_a_user_who_can_then_log_in(admin, client_of):
    response = client_of(admin).post("/users/new/", {"username": "kit", "role": "analyst"})
    assert can_log_in("kit", shown_secret(response))
    assert User.objects.get(username="kit").has_perm("can.decide")


def test_a_name_that_differs_only_in_case_is_refused(admin, client_of):
    assert "already a user" in client_of(admin).post("/users/new/", {"username": "ADMIN", "role": "auditor"}).text


def test_deactivating_ends_logins_and_tokens_for_good(admin, bookkeeper, client_of, api_of):
    page, api = client_of(bookkeeper), api_of(bookkeeper)
    for is_active in (False, True):
        assert api_of(admin).patch(f"/api/v1/users/{bookkeeper.pk}/", {"is_active": is_active}).status_code == 200
    assert page.get("/customers/").status_code == 302
    assert api.get("/api/v1/customers/").status_code == 401


def test_the_last_admin_can_be_neither_deactivated_nor_demoted(admin, client_of):
    for change in ({"role": "admin"}, {"role": "auditor", "is_active": "on"}):
        assert "last admin" in client_of(admin).post(f"/users/{admin.pk}/", change).text
    assert User.objects.get(pk=admin.pk).has_perm("can.administer")


def test_a_reset_replaces_the_password(admin, bookkeeper, client_of):
    password = shown_secret(client_of(admin).post(f"/users/{bookkeeper.pk}/reset-password/"))
    assert can_log_in("bookkeeper", password)
    assert not can_log_in("bookkeeper", PASSWORD)


def test_users_change_their_own_password(auditor, client_of):
    new = "a much longer phrase"
    client_of(auditor).post("/accounts/password/", {"oldpassword": PASSWORD, "password1": new, "password2": new})
    assert can_log_in("auditor", new)


def test_a_token_works_until_it_is_revoked(bookkeeper, client_of, django_capture_on_commit_callbacks):
    client = client_of(bookkeeper)
    token = shown_secret(client.post("/accounts/tokens/"))
    program = Client(headers={"Authorization": f"Token {token}"})
    assert program.get("/api/v1/customers/").status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/accounts/tokens/", {"revoke": token[:15]})
    assert program.get("/api/v1/customers/").status_code == 401
    assert hash_token(token) in revoked_digests()


def test_nobody_can_sign_up(client, db):
    assert client.get("/accounts/signup/").status_code == 404


def test_two_active_users_cannot_share_an_email_address(admin, analyst, api_of):
    api, path = api_of(admin), f"/api/v1/users/{analyst.pk}/"
    kit = {"username": "kit", "role": "auditor", "email": "KIT@example.com"}
    api.patch(path, {"email": "kit@example.com"}, format="json")
    assert "analyst already has that email" in api.post("/api/v1/users/", kit).text
    api.patch(path, {"is_active": False}, format="json")
    assert api.post("/api/v1/users/", kit).status_code == 201
    assert "kit already has that email" in api.patch(path, {"is_active": True}, format="json").text


def test_the_trail_shows_a_change_of_the_address_that_signs_a_user_on(admin, analyst, client_of):
    client = client_of(admin)
    client.post(f"/users/{analyst.pk}/", {"role": "analyst", "is_active": "on", "email": "kit@example.com"})
    assert "email changed: yes" in client.get("/audit/").text


def test_a_person_cannot_be_given_a_samples_name(admin, client_of):
    response = client_of(admin).post("/users/new/", {"username": "sample-analyst", "role": "analyst"})
    assert "kept for the samples" in response.text
