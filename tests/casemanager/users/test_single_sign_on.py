import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from django.contrib.auth.models import User
from django.test import Client


class Provider(BaseHTTPRequestHandler):
    """An OpenID Connect provider that logs in whoever the server's `claims` describe."""

    def do_GET(self):
        paths = {f"{name}_endpoint": f"{self.server.url}/{name}" for name in ("authorization", "token", "userinfo")}
        discovery = {"issuer": self.server.url, "jwks_uri": f"{self.server.url}/keys", **paths}
        self.answer(self.server.claims if self.path == "/userinfo" else discovery)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        assert base64.urlsafe_b64encode(digest).decode().rstrip("=") == self.server.challenge
        claims = {"iss": self.server.url, "aud": form["client_id"], "exp": time.time() + 60} | self.server.claims
        self.answer({"access_token": "access", "id_token": jwt.encode(claims, "k" * 32)})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def sign_on(settings, analyst, monkeypatch):
    """Logs in through the provider with the given claims, and returns the name of the user who is then logged in."""
    User.objects.update(email="kit@example.com")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Provider)
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    app = {"provider_id": "sso", "name": "Staff login", "client_id": "site", "secret": "secret"}
    app["settings"] = {"server_url": server.url, "oauth_pkce_enabled": True}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}

    def attempt(state=None, **claims):
        server.claims = {"sub": "1", "email": "Kit@example.com", "email_verified": True} | claims
        client = Client()
        assert "Continue with Staff login" in client.get("/accounts/login/").text
        asked = dict(parse_qsl(urlsplit(client.post("/accounts/oidc/sso/login/").url).query))
        server.challenge = asked["code_challenge"]
        page = client.get(asked["redirect_uri"], {"code": "code", "state": state or asked["state"]}, follow=True)
        assert page.status_code == 200
        return page.wsgi_request.user.username

    yield attempt
    server.shutdown()
    server.server_close()


def test_a_verified_email_finds_the_user_once_and_the_providers_id_after_that(sign_on):
    assert sign_on() == "analyst"
    assert sign_on(email="renamed@example.com") == "analyst"
    assert sign_on(sub="2") == ""


@pytest.mark.parametrize(
    "wrong",
    [{"email_verified": False}, {"email": "new@example.com"}, {"aud": "another"}, {"exp": 1}, {"state": "stale"}],
    ids=str,
)
def test_nobody_else_gets_in_or_is_created(sign_on, wrong):
    assert sign_on(**wrong) == ""
    assert User.objects.count() == 1


def test_a_deactivated_user_stays_out(sign_on):
    sign_on()
    User.objects.update(is_active=False)
    assert sign_on() == ""
