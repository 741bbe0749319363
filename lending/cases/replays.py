"""Replays a decision from its snapshot, to check that it still gives the same result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from lending.cases.json_reports import full_report
from lending.cases.models import Decision


class Difference(NamedTuple):
    path: str
    stored: Any
    replayed: Any


@dataclass(frozen=True)
class Replay:
    """`intact` is whether the stored decision still matches its checksum."""

    intact: bool
    differences: list[Difference]

    @property
    def matches(self) -> bool:
        return self.intact and not self.differences


def replay(decision: Decision) -> Replay:
    """Recalculate the decision from its stored rows, policy and scorecard, without reading any current data."""
    if not decision.is_intact():
        return Replay(intact=False, differences=[])
    return Replay(
        intact=True, differences=list(_differences("", decision.result, full_report(decision.stored_calculation())))
    )


def _differences(path: str, stored: Any, replayed: Any) -> Iterator[Difference]:
    if isinstance(stored, dict) and isinstance(replayed, dict):
        for key, value in stored.items():
            yield from _differences(f"{path}.{key}".lstrip("."), value, replayed.get(key))
    elif stored != replayed:
        yield Difference(path, stored, replayed)
