"""Bar geometry for inline SVG charts, which need no script, print well and stay accessible within their tables."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from transactions.learning.feature_groups import GROUP_NAMES


class Bar(NamedTuple):
    """`start` and `width` are percentages of the track."""

    name: str
    value: float
    start: float
    width: float

    @property
    def points(self) -> str:
        return points(self.value)


def points(share: float) -> str:
    """A change of probability in percentage points: 0.123 is "+12.3"."""
    return f"{share * 100:+.1f}".replace("-", "\N{MINUS SIGN}") if abs(share) >= 0.0005 else "0.0"


def waterfall(base: float, groups: Mapping[str, float]) -> list[Bar]:
    """A bar for `base`, one for each group that starts where the last ended, and one for the total."""
    steps, reached = [("", base, 0.0, base)], base
    for group in sorted(groups, key=lambda group: -groups[group]):
        low, high = sorted((reached, reached + groups[group]))
        steps.append((GROUP_NAMES[group], groups[group], low, high))
        reached += groups[group]
    steps.append(("", reached, 0.0, reached))
    scale = 100 / max(1, *(end for *_, end in steps))
    return [Bar(name, value, start * scale, max((end - start) * scale, 0.3)) for name, value, start, end in steps]


def stacked(shares: Iterable[tuple[str, float]]) -> list[Bar]:
    bars, reached = [], 0.0
    for name, share in shares:
        bars.append(Bar(name, share, reached * 100, share * 100))
        reached += share
    return bars


def diverging(name: str, value: float, *, largest: float) -> Bar:
    """A bar that grows left or right from the middle of its track."""
    width = 50 * abs(value) / largest if largest else 0
    return Bar(name, value, 50 - width if value < 0 else 50, max(width, 0.5))
