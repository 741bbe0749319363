"""Shared helpers for building ECharts options. The colours match those in `charts.js`."""

from collections.abc import Callable
from typing import Any

Option = dict[str, Any]
# Builds the URL of the rows behind a data point, from the filters that select them.
Link = Callable[..., str]

BLUE, ORANGE, GREEN, RED, GREY = "#2f7ed8", "#e8833a", "#2fa37c", "#d6455d", "#8a94a3"
NAMED = {"formatter": "{b}"}
SYMBOLS = ("circle", "rect", "triangle", "diamond", "roundRect", "pin")


def axis(name: str, gap: int = 28, **more: Any) -> Option:
    """An axis with its name at the middle, `gap` pixels from the line."""
    return {"name": name, "nameLocation": "middle", "nameGap": gap, **more}


def percent_axis(name: str) -> Option:
    return {"type": "value", "min": 0, "max": 100, "axisLabel": {"formatter": "{value}%"}} | axis(name)
