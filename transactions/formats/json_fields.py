"""Parsing JSON, and taking values from it with messages that say where a bad one is."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import pyjson5

from transactions.formats import limits
from transactions.formats.currencies import currency_code
from transactions.formats.encoding import decode
from transactions.formats.finalise import standard_text
from transactions.formats.reading import ReadError
from transactions.formats.text import quote


class Fields:
    """A JSON object whose keys may be in any case. `place` says where it is, for messages."""

    def __init__(self, value: Any, place: str) -> None:
        if not isinstance(value, dict):
            raise ReadError(f"{place} must be an object.")
        self.place = place
        self.values = {key.lower().replace("_", ""): item for key, item in value.items()}

    def __contains__(self, key: str) -> bool:
        return key.lower() in self.values

    def get(self, key: str) -> Any:
        return self.values.get(key.lower())

    def fault(self, key: str, cause: str) -> ReadError:
        return ReadError(f"{self.place}: {key} {cause}.")

    def text(self, key: str) -> str | None:
        """A string or a number as text; None where it is absent, null or empty."""
        value = self.get(key)
        if value is None:
            return None
        if isinstance(value, (bool, list, dict)):
            raise self.fault(key, f"must be text or a number, not {quote(value)}")
        return standard_text(str(value).encode(errors="replace").decode()) or None

    def id(self, key: str) -> str | None:
        """Without the ".0" that an id gains in a program that takes it for a number."""
        value = self.get(key)
        return str(int(value)) if isinstance(value, float) and value.is_integer() else self.text(key)

    def required(self, key: str) -> str:
        if (text := self.text(key)) is None:
            raise self.fault(key, "is missing")
        return text

    def currency(self, key: str) -> str:
        if (code := currency_code(self.required(key))) is None:
            raise self.fault(key, "must be a currency's code, such as AUD")
        return code

    def items(self, key: str) -> list[Any]:
        value = self.get(key)
        if not isinstance(value, list):
            raise self.fault(key, "must be a list" if key in self else "is missing")
        return value


def parse(data: bytes) -> tuple[Any, str]:
    """The document and its text. Trailing commas and comments are allowed, as people type them."""
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for JSON")
    limits.at_most(data.count(b"{") + data.count(b"[") + data.count(b",") // 4, limits.JSON_OBJECTS, "JSON objects")
    text = decode(data)
    try:
        return pyjson5.decode(text, maxdepth=limits.NESTING), text
    except pyjson5.Json5NestingTooDeep:
        raise ReadError(f"The file is past the limit of {limits.NESTING} levels of nesting.") from None
    except (pyjson5.Json5Exception, ValueError) as error:
        near = re.search(r"near (\d+)", str(getattr(error, "message", "")))
        line = text.count("\n", 0, max(int(near[1]) - 1, 0)) + 1 if near else None
        raise ReadError("the JSON is malformed or cut short." if line else "The JSON is malformed.", line) from None


def lines_of(key: str, text: str, count: int) -> Iterator[int]:
    """The line number of each of `count` rows, found by a key that each has once. If rows share lines: 1, 2, 3…"""
    if text.count("\n") < count - 1:
        return iter(range(1, count + 1))
    places = [found.start() for found in re.finditer(rf"""(?i)(?<=[{{,\s])["']?{key}["']?\s{{0,9}}:""", text)]
    gaps = [text.count("\n", start, end) for start, end in pairwise([0, *places])]
    if len(gaps) == count and all(gaps[1:]):
        return (1 + before for before in accumulate(gaps))
    return iter(range(1, count + 1))


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """Every object in a document, in the order in which they start."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if isinstance(inner, dict | list):
            yield from objects_in(inner)
