"""The Australian Business Register, through ABN Lookup's JSON service."""

import json
import re
from typing import Any

from transactions.enrichment.services.http import UnavailableError, fetch

BASE_URL = "https://abr.business.gov.au/json"
JSONP = re.compile(r"\s*\w+\((.*)\)\s*;?\s*", re.DOTALL)
NO_SUCH_RECORD = re.compile("not a valid abn|no records? found", re.IGNORECASE)
MAX_NAMES = 10


def details(number: str, *, key: str) -> dict[str, Any] | None:
    """The record of an eleven-digit ABN or a nine-digit ACN, or None if there is none."""
    page, parameter = ("AcnDetails", "acn") if len(number) == 9 else ("AbnDetails", "abn")
    reply = _request(page, key=key, **{parameter: number})
    if reply and not all(reply.get(field) and isinstance(reply[field], str) for field in ("Abn", "AbnStatus")):
        raise UnavailableError("Its reply held neither a record nor a reason.")
    return reply


def matching_names(name: str, *, key: str) -> list[dict[str, Any]]:
    """The best matches first. Their `AbnStatus` is a code, so a status is taken from `details` only."""
    reply = _request("MatchingNames", key=key, name=name, maxResults=str(MAX_NAMES)) or {"Names": []}
    names = reply.get("Names")
    if not isinstance(names, list) or not all(isinstance(match, dict) for match in names):
        raise UnavailableError("Its reply held no list of names.")
    return names


def _request(page: str, *, key: str, **parameters: str) -> dict[str, Any] | None:
    status, text = fetch("GET", f"{BASE_URL}/{page}.aspx", params={**parameters, "callback": "callback", "guid": key})
    if status != 200:
        raise UnavailableError(f"It answered with HTTP {status}.")
    wrapped = JSONP.fullmatch(text)
    try:
        reply = json.loads(wrapped[1] if wrapped else "")
    except ValueError:
        reply = None
    if not reply or not isinstance(reply, dict):
        raise UnavailableError("Its reply could not be read.")
    # A fault, such as an unknown key, comes as HTTP 200 with a message.
    message = str(reply.get("Message") or "")
    if NO_SUCH_RECORD.search(message):
        return None
    if message:
        raise UnavailableError(f"It said: {message.replace(key, '…')[:300]}")
    return reply
