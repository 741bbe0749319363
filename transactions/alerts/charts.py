"""The plots of the fraud rule pages, as ECharts options."""

from collections.abc import Callable
from typing import Any

from transactions.alerts.trying import Trial

AXIS = {"type": "value", "nameLocation": "middle", "nameGap": 30}


def front_chart(front: list[dict[str, Any]]) -> dict[str, Any]:
    points = [{"value": [found["complexity"], found["f1"]], "url": found["url"]} for found in front]
    return {
        "xAxis": AXIS | {"name": "Complexity", "minInterval": 1},
        "yAxis": AXIS | {"name": "F1 on validation rows", "min": 0, "max": 1},
        "tooltip": {"trigger": "axis"},
        "series": [{"name": "F1", "type": "line", "step": "end", "symbol": "circle", "symbolSize": 14, "data": points}],
    }


def threshold_chart(trial: Trial, *, threshold: float, url_at: Callable[[float], str]) -> dict[str, Any]:
    def line(name: str, figure: str, symbol: str) -> dict[str, Any]:
        points = [
            {"value": [each, round(getattr(figures, figure), 3)], "url": url_at(each)}
            for each, figures in trial.by_threshold.items()
        ]
        return {"name": name, "type": "line", "symbol": symbol, "symbolSize": 8, "data": points}

    now = {"silent": True, "symbol": "none", "label": {"show": False}, "data": [{"xAxis": threshold}]}
    return {
        "xAxis": AXIS | {"name": "Threshold", "min": 0, "max": 1},
        "yAxis": AXIS | {"name": "Share", "min": 0, "max": 1},
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "series": [
            line("Fraud caught", "recall", "circle") | {"markLine": now},
            line("Flags right", "precision", "triangle"),
        ],
    }
