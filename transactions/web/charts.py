"""What every app's ECharts options share. The colours are those of `charts.js`."""

from typing import Any

Option = dict[str, Any]

BLUE, ORANGE, GREEN, RED, GREY = "#2f7ed8", "#e8833a", "#2fa37c", "#d6455d", "#8a94a3"
SYMBOLS = ("circle", "rect", "triangle", "diamond", "roundRect", "pin")


def axis(name: str, gap: int = 28, **more: Any) -> Option:
    """An axis with its name at the middle, `gap` pixels from the line."""
    return {"name": name, "nameLocation": "middle", "nameGap": gap, **more}
