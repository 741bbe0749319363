"""Logging in to a real Dovecot with XOAUTH2, and a token from a server of the test's own."""

import base64
import logging
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from lending.intake.mailbox import check_mailbox
from lending.intake.mailbox_tokens import forget_token
from lending.intake.models import Mail, Mailbox
from tests.mail_servers import CLIENT, DOVECOT, USER, dovecot, mail

pytestmark = pytest.mark.usefixtures("installed")
SECRET = CLIENT["client_secret"]


@pytest.fixture(scope="module")
def server():
    if not DOVECOT:
        pytest.skip("Dovecot is not installed. `.ci/run` installs it.")
    with dovecot() as started:
        started.deliver(mail())
        yield started


@pytest.fixture
def tokens(server, settings, monkeypatch):
    settings.IMAP_URL, settings.IMAP_TOKEN_URL = f"imaps://{USER}@127.0.0.1:{server.port}", server.tokens.url
    settings.IMAP_CLIENT_ID, settings.IMAP_CLIENT_SECRET = CLIENT["client_id"], SECRET
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    server.tokens.reset()
    yield server.tokens
    forget_token()


def check():
    check_mailbox(lambda share: None)
    return Mailbox.objects.get().problem


def test_mail_is_read_with_one_token_that_is_never_logged(tokens, caplog):
    caplog.set_level(logging.DEBUG)
    assert (check(), check(), Mail.objects.count()) == ("", "", 1)
    [token] = tokens.valid
    encoded = base64.b64encode(f"user={USER}\1auth=Bearer {token}\1\1".encode()).decode()
    assert "AUTHENTICATE" in caplog.text
    assert [hidden for hidden in (token, encoded, SECRET) if hidden in caplog.text] == []


def test_a_token_that_is_about_to_expire_is_not_used_again(tokens):
    tokens.lasts_s = 60
    assert (check(), check(), len(tokens.valid)) == ("", "", 2)


def test_a_token_that_the_mail_server_refuses_is_replaced(tokens):
    assert check() == ""
    tokens.valid.clear()
    assert check().startswith("The mail server refused the access token.")
    assert check() == ""


def test_exchanges_way_of_refusing_after_the_login_is_put_in_plain_words(tokens, monkeypatch):
    refusal = IMAPClientError("EXAMINE command error: BAD [b'User is authenticated but not connected.']")
    monkeypatch.setattr(IMAPClient, "select_folder", Mock(side_effect=refusal))
    assert check().startswith("The mail server refused the access token.")


def test_a_refusal_names_its_cause_and_quotes_nothing_that_was_sent(tokens, settings, admin, analyst, client_of):
    settings.IMAP_CLIENT_ID, settings.IMAP_CLIENT_SECRET = SECRET, CLIENT["client_id"]
    assert check() == (
        "The token server refused the request (invalid_client, AADSTS7000215). "
        "Check the client id, and that the secret is its value and has not expired."
    )
    page = client_of(analyst).get("/mail/").text
    assert ("AADSTS7000215" in page, SECRET in page, admin.notices.count()) == (True, False, 1)


def test_the_secret_is_not_sent_to_a_server_that_cannot_be_trusted(tokens, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert (check(), tokens.asked) == ("The token server gave no token. Its certificate cannot be trusted.", 0)


@pytest.mark.parametrize(
    "answer", [(200, "<html>"), (200, []), (200, {"access_token": "a\1b"}), (404, {"error": [SECRET]}), (307, {})]
)
def test_an_answer_with_no_usable_token_is_reported_and_no_redirect_is_followed(tokens, answer):
    tokens.answer = answer
    assert check() == f"The token server answered with HTTP {answer[0]} and no token. Check the token URL."
    assert tokens.asked == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changed", "complaint"),
    [
        ({}, ""),
        ({"TOKEN_URL": "http://127.0.0.1/token"}, "CASEMANAGER_IMAP_TOKEN_URL must be like https://"),
        ({"CLIENT_SECRET": ""}, "CASEMANAGER_IMAP_CLIENT_SECRET must be set."),
        ({"TOKEN_URL": ""}, "CASEMANAGER_IMAP_TOKEN_URL must be set."),
        ({"URL": "imaps://loans:word@127.0.0.1"}, "must be like imaps://user@host/INBOX"),
        ({"TOKEN_URL": "", "CLIENT_ID": "", "CLIENT_SECRET": ""}, "must be like imaps://user:password@host/INBOX"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_the_start(changed, complaint, tmp_path):
    given = {"URL": f"imaps://{USER}@127.0.0.1", "TOKEN_URL": "https://127.0.0.1/token", "CLIENT_ID": "app"}
    variables = {f"CASEMANAGER_IMAP_{name}": one for name, one in (given | {"CLIENT_SECRET": SECRET} | changed).items()}
    environment = os.environ | variables | {"CASEMANAGER_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-c", "import casemanager.settings"]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (bool(ended.returncode), complaint in ended.stderr, SECRET in ended.stderr) == (bool(complaint), True, False)
