"""Where on its pages a statement's lines are, and what the file says of how it was made."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Place(NamedTuple):
    """A box on a page. Pages count from 1. The edges are shares of the rendered page, from its top left corner."""

    page: int
    left: float
    top: float
    right: float
    bottom: float


class ForgerySign(NamedTuple):
    """A reason to think that a file was changed. `place` is None where it concerns the whole file."""

    kind: Literal["font", "size", "baseline", "covered", "annotation", "signature", "history"]
    text: str
    place: Place | None = None


@dataclass(frozen=True)
class SourceDocument:
    """The PDF or picture that a statement was read from.

    `places` is keyed by line number, and has every row, balance and skipped line. A row's box covers all its lines.
    `fingerprint` is the same for statements that one bank's system laid out, and is empty for a scan.
    """

    page_count: int
    places: dict[int, Place]
    scanned_pages: list[int] = field(default_factory=list)
    producer: str = ""
    fingerprint: str = ""
    forgery_signs: list[ForgerySign] = field(default_factory=list)
