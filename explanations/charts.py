"""ECharts options. Every data point has a `url`, which `link` builds from the filters that select its rows."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl
from django.urls import reverse

from core.web.charts import BLUE, GREY, NAMED, ORANGE, SYMBOLS, Link, Option, axis, percent_axis
from ml.explainers.differences import Standing


def coverage(figures: Mapping[str, Any], link: Link) -> Option:
    points = [
        {
            "name": f"At least {point['threshold']:.1%} sure:\n{point['coverage']:.0%} of judgements, "
            f"{point['precision']:.1%} right",
            "value": [point["coverage"] * 100, point["precision"] * 100],
            "url": link(confidence_min=point["threshold"]),
        }
        for point in figures["coverage"]
    ]
    lowest = min((point["precision"] for point in figures["coverage"]), default=0)
    return {
        "tooltip": NAMED,
        "xAxis": percent_axis("Coverage, surest first"),
        "yAxis": percent_axis("Precision") | {"min": min(math.floor(lowest * 10) * 10, 90)},
        "series": [_line(points) | {"symbolSize": 5}],
    }


def balance(figures: Mapping[str, Any], names: Mapping[str, str], link: Link) -> Option:
    rows = figures["per_category"]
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
        "yAxis": {"type": "value", "minInterval": 1} | axis("Rows"),
        "series": series,
    }


def by_amount(figures: Mapping[str, Any], link: Link) -> Option:
    bars = [
        {
            "name": f"{band['name']}: {band['rows']:,} rows, {band['accuracy']:.0%} right",
            "value": band["accuracy"] * 100,
            "label": {"show": True, "position": "top", "formatter": f"{band['rows']:,}", "color": "inherit"},
            "url": link(size=band["size"]),
        }
        for band in figures["by_amount"]
    ]
    titles = [band["name"] for band in figures["by_amount"]]
    return {
        "tooltip": NAMED,
        "xAxis": {"type": "category", "data": titles, "axisLabel": {"interval": 0, "rotate": 55, "fontSize": 11}}
        | axis("Size of the amount"),
        "yAxis": percent_axis("Accuracy"),
        "series": [{"type": "bar", "data": bars, "barMaxWidth": 48}],
    }


def embedding(points: pl.DataFrame, names: Mapping[str, str]) -> Option:
    def data_point(point: dict[str, Any]) -> Option:
        suffix = "" if point["right"] else f", predicted as {names.get(point['predicted'], point['predicted'])}"
        ring = {"symbolSize": 14, "itemStyle": {"borderColor": "#d11a1a", "borderWidth": 2.5}}
        return {
            "name": f"{point['description'][:60]}\n{names.get(point['category'], point['category'])}{suffix}",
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
                "data": [data_point(point) for point in rows.to_dicts()],
            }
            for place, rows in enumerate(groups)
        ],
    }


def standing(figures: Standing, *, titles: list[str], urls: list[str], feature: str) -> Option:
    own = {"itemStyle": {"color": ORANGE}, "label": {"show": True, "position": "top", "formatter": "This row"}}
    bars = [
        {"name": f"{title}: {band.rows:,}", "value": band.rows, "url": url} | (own if band.holds_row else {})
        for band, title, url in zip(figures.bands, titles, urls, strict=True)
    ]
    return {
        "tooltip": NAMED,
        "xAxis": {"type": "category", "data": titles, "axisLabel": {"interval": 0, "rotate": 35}} | axis(feature),
        "yAxis": {"type": "value", "minInterval": 1} | axis("Similar rows"),
        "series": [{"type": "bar", "data": bars, "barMinHeight": 2, "barMaxWidth": 80, "label": {"color": "inherit"}}],
    }


def _line(points: list[Option]) -> Option:
    return {"type": "line", "data": points, "symbol": "circle", "showAllSymbol": True, "itemStyle": {"color": BLUE}}
