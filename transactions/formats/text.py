"""Small helpers for the text of descriptions and error messages."""

from collections.abc import Iterable


def join_distinct(pieces: Iterable[str | None]) -> str:
    """One description from several fields, leaving out any that only repeats part of another."""
    kept: list[str] = []
    for piece in filter(None, (" ".join(piece.split()) for piece in pieces if piece)):
        if not any(piece in other for other in kept):
            kept = [*(other for other in kept if other not in piece), piece]
    return " ".join(kept)


def quote(value: object) -> str:
    """A value from a file, short enough for a message."""
    text = str(value).strip()
    return repr(text if len(text) <= 40 else text[:40] + "…")
