"""ECharts options for the governance pages."""

from textwrap import wrap
from typing import Any

from casemanager.governance.model_kinds.interface import ModelTerms
from casemanager.governance.pareto_front import GOALS, MeasuredVersion
from core.web.charts import Option, axis

AXIS_NAME_WIDTH = 11


def cutoffs(found: list[dict[str, Any]], terms: ModelTerms) -> Option:
    lines = {
        "selected": (terms.selected, "circle"),
        "right": ("Right", "rect"),
        "parity": ("Parity gap", "triangle"),
        "odds": ("Odds gap", "diamond"),
    }
    return {
        "xAxis": axis(terms.cutoff, type="category", data=[f"{one['cutoff']:g}" for one in found]),
        "yAxis": axis("%", 34, min=0),
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "series": [
            {
                "type": "line",
                "name": title,
                "symbol": symbol,
                "symbolSize": 8,
                "data": [one[name] and round(100 * one[name], 1) for one in found],
            }
            for name, (title, symbol) in lines.items()
        ],
    }


def parallel(choices: list[MeasuredVersion], titles: dict[str, str]) -> Option | None:
    """A parallel-coordinates plot of the versions' goals. Better is higher on every axis."""
    lines = [
        {
            "type": "parallel",
            "name": str(version),
            "lineStyle": {"width": 3 if on_front else 1.5, "type": "solid" if on_front else "dashed", "opacity": 0.9},
            "data": [{"value": [goals[name] for name in titles], "url": version.get_absolute_url()}],
        }
        for version, goals, on_front in choices
        if goals
    ]
    axes = [
        {
            "dim": at,
            "name": "\n".join(wrap(title, AXIS_NAME_WIDTH)),
            "inverse": not GOALS[name].more_is_better,
            "nameLocation": "end" if GOALS[name].more_is_better else "start",
            "nameTextStyle": {"verticalAlign": "bottom", "fontSize": 11, "lineHeight": 14},
            "max": 1 if name == "accuracy" else None,
            "scale": True,
        }
        for at, (name, title) in enumerate(titles.items())
    ]
    frame = {"left": 44, "right": 52, "top": 84, "bottom": 16}
    return {"legend": {}, "parallel": frame, "parallelAxis": axes, "series": lines} if lines else None
