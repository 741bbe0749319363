"""Access tokens for the watched mailbox, by OAuth 2.0's client credentials grant (RFC 6749, section 4.4)."""

import json
import re
import ssl
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import caches

from transactions.enrichment.services.http import UnavailableError, fetch

CACHE_KEY = "mailbox-token"
RENEW_EARLY_S = 300
_CHECK_CLIENT = "Check the client id, and that the secret is its value and has not expired."
ADVICE = {
    "invalid_client": _CHECK_CLIENT,
    "unauthorized_client": _CHECK_CLIENT,
    "invalid_grant": _CHECK_CLIENT,
    "invalid_scope": "Check the scope.",
    "invalid_resource": "Check the scope.",
    "invalid_request": "Check the token URL and its tenant.",
    "unsupported_grant_type": "It must allow the client credentials grant.",
}


class TokenError(Exception):
    """No token was given. The message is safe to store and show."""


def access_token() -> str:
    """It is kept until shortly before it expires, and only in this process's memory."""
    token: str | None = caches["process"].get(CACHE_KEY)
    if token is None:
        token, lasts_s = _request_token()
        caches["process"].set(CACHE_KEY, token, max(lasts_s - RENEW_EARLY_S, 0))
    return token


def forget_token() -> None:
    """A token holds the permissions of the time when it was issued, so one that has failed is not tried again."""
    caches["process"].delete(CACHE_KEY)


def _request_token() -> tuple[str, int]:
    """The token, and the seconds that it lasts, or 0 if the server does not say."""
    form = {
        "grant_type": "client_credentials",
        "client_id": settings.IMAP_CLIENT_ID,
        "client_secret": settings.IMAP_CLIENT_SECRET,
        "scope": settings.IMAP_SCOPE,
    }
    try:
        status, text = fetch("POST", settings.IMAP_TOKEN_URL, data=form, verify=ssl.create_default_context())
    except UnavailableError as error:
        raise TokenError(f"The token server gave no token. {error}") from None
    answer = _json_object(text)
    token, lasts_s = answer.get("access_token"), str(answer.get("expires_in"))
    if status != 200 or not isinstance(token, str) or not re.fullmatch("[!-~]+", token):
        raise TokenError(_refusal(status, answer))
    return token, int(lasts_s) if re.fullmatch("[0-9]{1,9}", lasts_s) else 0


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


def _refusal(status: int, answer: dict[str, Any]) -> str:
    """The server's own description may repeat what it was sent, so only its standard and Microsoft codes are shown."""
    if (error := str(answer.get("error"))) not in ADVICE:
        return f"The token server answered with HTTP {status} and no token. Check the token URL."
    codes = [error, *re.findall(r"^AADSTS[0-9]{1,9}\b", str(answer.get("error_description")))]
    return f"The token server refused the request ({', '.join(codes)}). {ADVICE[error]}"
