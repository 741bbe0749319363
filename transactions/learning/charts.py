"""ECharts options for a version's held-out figures."""

from typing import Any

from django.utils.http import urlencode

from transactions.web.charts import GREY, Option, axis


def confusion(table: dict[str, Any], names: dict[str, str], rows_url: str) -> Option:
    codes, counts = table["categories"], table["counts"]
    labels = [names.get(code, code) for code in codes]
    cells = [
        {
            "name": f"{labels[row]}, called {labels[column]}",
            "value": [column, row, round(count / sum(counts[row]), 3), count],
            "url": f"{rows_url}?{urlencode({'category': codes[row], 'predicted': codes[column]})}",
        }
        for row in range(len(codes))
        for column, count in enumerate(counts[row])
        if count
    ]
    ticks = {"interval": 0, "fontSize": 10, "width": 110, "overflow": "truncate"}
    return {
        "xAxis": axis("The model said", 100, type="category", data=labels, axisLabel=ticks | {"rotate": 55}),
        "yAxis": axis("A person said", 124, type="category", data=labels, axisLabel=ticks, inverse=True),
        "visualMap": {"show": False, "min": 0, "max": 1, "dimension": 2, "inRange": {"color": ["#dcebfa", "#5ba3ec"]}},
        "tooltip": {"formatter": "{b}"},
        "series": {
            "type": "heatmap",
            "data": cells,
            "label": {"show": True, "formatter": "{@[3]}", "fontSize": 9, "color": "#10233a"},
        },
    }


def calibration(bands_by_name: dict[str, list[dict[str, Any]]], rows_url: str = "") -> Option:
    def point(band: dict[str, Any]) -> Option:
        return {
            "name": f"{band['rows']:,} rows: {band['confidence']:.0%} sure, {band['accuracy']:.0%} right",
            "value": [round(100 * band["confidence"], 1), round(100 * band["accuracy"], 1)],
            "symbolSize": min(5 + band["rows"] ** 0.5, 20),
            "url": rows_url and f"{rows_url}?confidence__gte={band['low']}&confidence__lte={band['high']}",
        }

    ideal: Option = {
        "name": "Ideal",
        "data": [[0, 0], [100, 100]],
        "symbol": "none",
        "color": GREY,
        "silent": True,
    }
    lines: list[Option] = [
        {"name": name, "data": list(map(point, bands)), "symbol": symbol}
        for (name, bands), symbol in zip(bands_by_name.items(), ("circle", "diamond"), strict=False)
    ]
    return {
        "xAxis": axis("How sure it was, %", min=0, max=100),
        "yAxis": axis("How often it was right, %", 34, min=0, max=100),
        "legend": {},
        "tooltip": {"formatter": "{b}"},
        "series": [{"type": "line", **line} for line in (*lines, ideal | {"lineStyle": {"type": "dashed"}})],
    }
