"""Google Places. Its terms allow a place's id to be stored, and nothing else."""

import json
from typing import Any
from urllib.parse import quote

from transactions.enrichment.services.http import UnavailableError, fetch

BASE_URL = "https://places.googleapis.com/v1"
SHOWN_FIELDS = "displayName,formattedAddress,businessStatus,primaryTypeDisplayName,rating,userRatingCount"


def find_place_id(text: str, *, key: str) -> str | None:
    # Google leaves out plumbers, cleaners and others with no shopfront unless they are asked for.
    body = {"textQuery": text, "regionCode": "AU", "pageSize": 1, "includePureServiceAreaBusinesses": True}
    # With no match, the reply is an empty object.
    places = _request("POST", "places:searchText", key=key, fields="places.id", json=body).get("places") or []
    match places:
        case []:
            return None
        case [{"id": str(place_id)}, *_]:
            return place_id
    raise UnavailableError("Its reply could not be read.")


def describe_place(place_id: str, *, key: str) -> dict[str, Any]:
    """Fetch a place's details for display. Google's terms forbid storing them."""
    return _request("GET", f"places/{quote(place_id, safe='')}", key=key, fields=SHOWN_FIELDS)


def _request(method: str, path: str, *, key: str, fields: str, **options: Any) -> dict[str, Any]:
    headers = {"X-Goog-Api-Key": key, "X-Goog-FieldMask": fields}
    status, text = fetch(method, f"{BASE_URL}/{path}", headers=headers, **options)
    try:
        reply = json.loads(text)
    except ValueError:
        reply = None
    match status, reply:
        case 200, dict():
            return reply
        case _, {"error": {"message": str(message)}}:
            raise UnavailableError(f"It said: {message.replace(key, '…')[:300]}")
    raise UnavailableError("Its reply could not be read." if status == 200 else f"It answered with HTTP {status}.")
