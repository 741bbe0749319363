"""ECharts options. Every mark has the `url` of its rows, which `link` makes from the filters that select them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl
from django.urls import reverse

from ml.explainers.differences import Standing
from transactions.web.charts import BLUE, GREY, ORANGE, SYMBOLS, Option, axis

Link = Callable[..., str]
NAMED = {"formatter": "{b}"}


def confusion(found: Mapping[str, Any], names: Mapping[str, str], link: Link) -> Option:
    """Cells are shaded by their share of the row, so that a rare category's mistakes show as well as a common one's."""
    codes, counts = found["confusion"]["categories"], found["confusion"]["counts"]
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


def calibration(found: Mapping[str, Any], link: Link) -> Option:
    most = max((band["rows"] for band in found["calibration"]), default=1)
    points = [
        {
            "name": f"{band['rows']:,} labels, {band['confidence']:.0%} sure, {band['accuracy']:.0%} right",
            "value": [band["confidence"] * 100, band["accuracy"] * 100],
            "symbolSize": 8 + 16 * math.sqrt(band["rows"] / most),
            "url": link(confidence_min=band["low"], **({"confidence_below": band["high"]} if band["high"] < 1 else {})),
        }
        for band in found["calibration"]
    ]
    ideal = {"type": "line", "data": [[0, 0], [100, 100]], "symbol": "none", "silent": True}
    return {
        "tooltip": NAMED,
        "xAxis": _percent("How sure it was"),
        "yAxis": _percent("How often it was right"),
        "series": [ideal | {"lineStyle": {"type": "dashed", "color": GREY, "width": 1}}, _line(points)],
    }


def coverage(found: Mapping[str, Any], link: Link) -> Option:
    points = [
        {
            "name": f"At least {point['threshold']:.1%} sure:\n{point['coverage']:.0%} of labels, "
            f"{point['precision']:.1%} right",
            "value": [point["coverage"] * 100, point["precision"] * 100],
            "url": link(confidence_min=point["threshold"]),
        }
        for point in found["coverage"]
    ]
    lowest = min((point["precision"] for point in found["coverage"]), default=0)
    return {
        "tooltip": NAMED,
        "xAxis": _percent("Coverage, surest first"),
        "yAxis": _percent("Precision") | {"min": min(math.floor(lowest * 10) * 10, 90)},
        "series": [_line(points) | {"symbolSize": 5}],
    }


def balance(found: Mapping[str, Any], names: Mapping[str, str], link: Link) -> Option:
    rows = found["per_category"]
    series = [
        {
            "type": "bar",
            "name": name,
            "barGap": 0,
            "itemStyle": {"color": colour},
            "data": [{"value": row[count], "url": link(**{field: row["category"]})} for row in rows],
        }
        for name, count, field, colour in (
            ("Labelled", "support", "category", BLUE),
            ("Predicted", "predicted", "predicted", GREY),
        )
    ]
    titles = [names.get(row["category"], row["category"]) for row in rows]
    return {
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "xAxis": {"type": "category", "data": titles, "axisLabel": {"interval": 0, "rotate": 55, "fontSize": 11}}
        | axis("Category"),
        "yAxis": {"type": "value", "minInterval": 1} | axis("Labels"),
        "series": series,
    }


def by_amount(found: Mapping[str, Any], link: Link) -> Option:
    bars = [
        {
            "name": f"{band['name']}: {band['accuracy']:.0%} of {band['labels']:,} right",
            "value": band["accuracy"] * 100,
            "label": {"show": True, "position": "top", "formatter": f"{band['labels']:,}", "color": "inherit"},
            "url": link(size=band["size"]),
        }
        for band in found["by_amount"]
    ]
    titles = [band["name"] for band in found["by_amount"]]
    return {
        "tooltip": NAMED,
        "xAxis": {"type": "category", "data": titles, "axisLabel": {"interval": 0, "rotate": 55, "fontSize": 11}}
        | axis("Size of the amount"),
        "yAxis": _percent("Accuracy"),
        "series": [{"type": "bar", "data": bars, "barMaxWidth": 48}],
    }


def embedding(points: pl.DataFrame, names: Mapping[str, str]) -> Option:
    def mark(point: dict[str, Any]) -> Option:
        said = "" if point["right"] else f", predicted as {names.get(point['predicted'], point['predicted'])}"
        ring = {"symbolSize": 14, "itemStyle": {"borderColor": "#d11a1a", "borderWidth": 2.5}}
        return {
            "name": f"{point['description'][:60]}\n{names.get(point['category'], point['category'])}{said}",
            "value": [point["x"], point["y"]],
            "url": reverse("ledger:transaction", args=[point["id"]]),
        } | ({} if point["right"] else ring)

    groups = sorted(points.partition_by("category"), key=lambda rows: (-len(rows), rows["category"][0]))
    shared = {"type": "value", "scale": True, "axisLabel": {"show": False}, "splitLine": {"show": False}}
    shared |= {"min": "dataMin", "max": "dataMax"}
    shared |= {"axisLine": {"show": False}, "axisTick": {"show": False}}
    return {
        "legend": {},
        "tooltip": NAMED,
        "xAxis": shared | axis("First direction of the map"),
        "yAxis": shared | axis("Second direction"),
        "series": [
            {
                "type": "scatter",
                "name": names.get(rows["category"][0], rows["category"][0]),
                "symbol": SYMBOLS[place // 9 % len(SYMBOLS)],
                "symbolSize": 8,
                "data": [mark(point) for point in rows.to_dicts()],
            }
            for place, rows in enumerate(groups)
        ],
    }


def standing(found: Standing, *, titles: list[str], urls: list[str], feature: str) -> Option:
    own = {"itemStyle": {"color": ORANGE}, "label": {"show": True, "position": "top", "formatter": "This row"}}
    bars = [
        {"name": f"{title}: {band.rows:,}", "value": band.rows, "url": url} | (own if band.holds_row else {})
        for band, title, url in zip(found.bands, titles, urls, strict=True)
    ]
    return {
        "tooltip": NAMED,
        "xAxis": {"type": "category", "data": titles, "axisLabel": {"interval": 0, "rotate": 35}} | axis(feature),
        "yAxis": {"type": "value", "minInterval": 1} | axis("Similar rows"),
        "series": [{"type": "bar", "data": bars, "barMinHeight": 2, "barMaxWidth": 80, "label": {"color": "inherit"}}],
    }


def _percent(name: str) -> Option:
    return {"type": "value", "min": 0, "max": 100, "axisLabel": {"formatter": "{value}%"}} | axis(name)


def _line(points: list[Option]) -> Option:
    return {"type": "line", "data": points, "symbol": "circle", "showAllSymbol": True, "itemStyle": {"color": BLUE}}
