"""The plots of the fraud rule pages, as ECharts options."""

from collections.abc import Callable
from typing import Any

from core.web.charts import Option, axis
from transactions.alerts.backtest import Backtest


def front_chart(front: list[dict[str, Any]]) -> Option:
    points = [{"value": [found["complexity"], found["f1"]], "url": found["url"]} for found in front]
    return {
        "xAxis": axis("Complexity", 30, type="value", minInterval=1),
        "yAxis": axis("F1 on validation rows", 30, type="value", min=0, max=1),
        "tooltip": {"trigger": "axis"},
        "series": [{"name": "F1", "type": "line", "step": "end", "symbol": "circle", "symbolSize": 14, "data": points}],
    }


def threshold_chart(backtest: Backtest, *, threshold: float, url_at: Callable[[float], str]) -> Option:
    def line(name: str, figure: str, symbol: str) -> Option:
        points = [
            {"value": [each, round(getattr(figures, figure), 3)], "url": url_at(each)}
            for each, figures in backtest.by_threshold.items()
        ]
        return {"name": name, "type": "line", "symbol": symbol, "symbolSize": 8, "data": points}

    now = {"silent": True, "symbol": "none", "label": {"show": False}, "data": [{"xAxis": threshold}]}
    return {
        "xAxis": axis("Threshold", 30, type="value", min=0, max=1),
        "yAxis": axis("Share", 30, type="value", min=0, max=1),
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "series": [
            line("Fraud caught", "recall", "circle") | {"markLine": now},
            line("Flags right", "precision", "triangle"),
        ],
    }
