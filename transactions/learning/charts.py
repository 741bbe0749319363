"""ECharts options for a classifier's figures, on held-out rows or on reviewed ones."""

import math
from collections.abc import Mapping
from typing import Any

from core.web.charts import GREY, NAMED, Link, Option, axis, percent_axis


def confusion(table: Mapping[str, Any], names: Mapping[str, str], link: Link) -> Option:
    """Cells are shaded by their share of the row, so that a rare category's mistakes show as well as a common one's."""
    codes, counts = table["categories"], table["counts"]
    titles = [names.get(code, code) for code in codes]
    cells = [
        {
            "name": f"{count:,} labelled {titles[i]},\npredicted as {titles[j]}",
            "value": [j, i, (0.15 + 0.85 * count / sum(row)) * (1 if i == j else -1), count],
            "label": {"color": "#111"},
            "url": link(category=codes[i], predicted=codes[j]),
        }
        for i, row in enumerate(counts)
        for j, count in enumerate(row)
        if count
    ]
    shared = {"type": "category", "data": titles, "splitLine": {"show": True}, "axisTick": {"show": False}}
    labels = {"interval": 0, "fontSize": 11}
    return {
        "tooltip": NAMED,
        "xAxis": shared | axis("Prediction") | {"axisLabel": labels | {"rotate": 55}},
        "yAxis": shared | axis("Label") | {"axisLabel": labels, "inverse": True},
        "visualMap": {
            "show": False,
            "dimension": 2,
            "min": -1,
            "max": 1,
            "inRange": {"color": ["#f08a45", "#f7b58a", "#fff", "#a9cdf5", "#6aa9ee"]},
        },
        "series": [{"type": "heatmap", "data": cells, "label": {"show": True, "formatter": "{@[3]}", "fontSize": 10}}],
    }


def calibration(
    bands_by_name: Mapping[str, list[dict[str, Any]]], link: Link | None = None, *, unit: str = "judgements"
) -> Option:
    most = max((band["rows"] for bands in bands_by_name.values() for band in bands), default=1)

    def point(band: dict[str, Any]) -> Option:
        below = {"confidence_below": band["high"]} if band["high"] < 1 else {}
        return {
            "name": f"{band['rows']:,} {unit}, {band['confidence']:.0%} sure, {band['accuracy']:.0%} right",
            "value": [band["confidence"] * 100, band["accuracy"] * 100],
            "symbolSize": 8 + 16 * math.sqrt(band["rows"] / most),
            "url": link and link(confidence_min=band["low"], **below),
        }

    lines = [
        {"type": "line", "name": name, "data": list(map(point, bands)), "symbol": symbol, "showAllSymbol": True}
        for (name, bands), symbol in zip(bands_by_name.items(), ("circle", "diamond"), strict=False)
    ]
    ideal = {"type": "line", "data": [[0, 0], [100, 100]], "symbol": "none", "silent": True, "color": GREY}
    return {
        "tooltip": NAMED,
        "xAxis": percent_axis("How sure it was"),
        "yAxis": percent_axis("How often it was right"),
        "series": [ideal | {"lineStyle": {"type": "dashed", "width": 1}}, *lines],
        **({"legend": {}} if len(lines) > 1 else {}),
    }
