"""The plots of a case, as ECharts options. Amounts are in whole currency units, and a click leads to the rows."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from core.web.charts import BLUE, GREEN, GREY, ORANGE, RED, SYMBOLS, Option, axis, percent_axis
from lending.cases.comparisons import PeerContrast
from lending.cases.models import Case
from lending.cases.portfolio import PortfolioGroup
from lending.cashflow.analysis import Analysis
from lending.cashflow.figures import BRIDGE, FLOW_NAMES
from lending.cashflow.flows import Flow
from lending.cashflow.missing_data import spoken
from lending.scoring.features import FEATURES
from lending.scoring.score_attribution import MonthEffects
from lending.scoring.scorecard import Curve

OUTGOINGS = {Flow.OPERATING: ORANGE, Flow.TAX: "#8568c9", Flow.DRAWINGS: "#c7a321", Flow.DEBT_SERVICE: RED}


def rows_url(case: Case) -> str:
    return reverse("cases:rows", args=[case.pk])


def _item(value: Any, url: str, **parameters: object) -> Option:
    return {"value": value, "url": f"{url}?{urlencode(parameters)}"}


def _value_axis(name: str, **more: Any) -> Option:
    return {
        "type": "value",
        "name": name,
        "axisLabel": {"hideOverlap": True},
        "axisLine": {"show": False},
        "axisTick": {"show": False},
        **more,
    }


def monthly(case: Case, analysis: Analysis) -> Option:
    url, months = rows_url(case), analysis.months["month"].to_list()

    def bars(flow: Flow, colour: str, stack: str) -> Option:
        totals = zip(months, analysis.months[flow], strict=True)
        data = [_item(round(total / 100), url, flow=flow, month=f"{month:%Y-%m}") for month, total in totals]
        return {"type": "bar", "name": FLOW_NAMES[flow], "stack": stack, "color": colour, "barGap": "8%", "data": data}

    return {
        "legend": {},
        "grid": {"left": 8, "right": 8, "top": 56, "bottom": 8},
        "tooltip": {"trigger": "axis"},
        "xAxis": {"type": "category", "data": [f"{month:%b %y}" for month in months], **axis("Month")},
        "yAxis": _value_axis(analysis.currency),
        "series": [bars(Flow.REVENUE, BLUE, "in"), *(bars(flow, colour, "out") for flow, colour in OUTGOINGS.items())],
    }


def daily_balance(case: Case, analysis: Analysis) -> Option:
    url, days = rows_url(case), analysis.coverage.days.rows()
    data = [_item(None if balance is None else balance / 100, url, day=day) for day, balance in days]
    overdrawn = [item if (balance or 0) < 0 else None for item, (_, balance) in zip(data, days, strict=True)]
    return {
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "xAxis": {"type": "category", "data": [spoken(day) for day, _ in days], **axis("Day")},
        "yAxis": _value_axis(analysis.currency),
        "series": [
            {
                "type": "line",
                "name": "Closing balance",
                "color": BLUE,
                "showSymbol": False,
                "lineStyle": {"width": 1.5},
                "areaStyle": {"opacity": 0.15},
                "data": data,
            },
            {"type": "scatter", "name": "Overdrawn", "color": RED, "symbolSize": 5, "data": overdrawn},
        ],
    }


def bridge(case: Case, analysis: Analysis) -> Option:
    url, left = rows_url(case), int(analysis.value("gross_credits") or 0)
    steps = [("Gross credits", 0, left, GREY, {"figure": "gross_credits"})]
    for flow, amount in analysis.bridge:
        left -= amount
        steps.append((f"less {BRIDGE[flow].lower()}", left, amount, ORANGE, {"flow": flow}))
    steps.append(("True revenue", 0, left, BLUE, {"figure": "true_revenue"}))
    data = [
        _item(amount / 100, url, **link)
        | {"itemStyle": {"color": colour}, "label": {"formatter": f"{amount / 100:,.0f}"}}
        for _, _, amount, colour, link in steps
    ]
    lift = {
        "color": "transparent",
        "silent": True,
        "tooltip": {"show": False},
        "data": [step[1] / 100 for step in steps],
    }
    label = {"show": True, "position": "right", "fontWeight": 600}
    return {
        "grid": {"left": 8, "right": 64, "top": 4, "bottom": 8},
        "xAxis": _value_axis(analysis.currency, splitNumber=3) | axis(analysis.currency),
        "yAxis": {"type": "category", "inverse": True, "data": [step[0] for step in steps]},
        "series": [
            {"type": "bar", "stack": "bridge", **lift},
            {"type": "bar", "stack": "bridge", "barMinHeight": 2, "barMaxWidth": 26, "label": label, "data": data},
        ],
    }


def _signed(item: Option) -> Option:
    return item | {"itemStyle": {"color": GREEN if item["value"] >= 0 else RED}}


def differences(case: Case, contrasts: Sequence[PeerContrast], *, title: str) -> Option:
    url, ranked = rows_url(case), sorted(contrasts, key=lambda contrast: contrast.difference)
    data = [_signed(_item(one.difference, url, figure=FEATURES[one.line.feature].figure)) for one in ranked]
    return {
        "grid": {"left": 8, "right": 16, "top": 4, "bottom": 8},
        "xAxis": _value_axis(title) | axis(title),
        "yAxis": {"type": "category", "inverse": True, "data": [contrast.line.title for contrast in ranked]},
        "series": [{"type": "bar", "barMaxWidth": 18, "data": data}],
    }


def month_points(case: Case, effects: MonthEffects) -> Option:
    url = rows_url(case)
    names = [f"{'To ' if first != last else ''}{last:%b %y}" for first, last, _ in effects.months]
    data = [_signed(_item(round(points, 2), url, month=f"{last:%Y-%m}")) for _, last, points in effects.months]
    return {
        "xAxis": {"type": "category", "data": names, **axis("Month")},
        "yAxis": _value_axis("Points"),
        "series": [{"type": "bar", "data": data}],
    }


def portfolio(groups: Sequence[PortfolioGroup]) -> Option:
    return {
        "legend": {},
        "tooltip": {"formatter": "{b}"},
        "xAxis": _value_axis("") | axis("Points along the main way in which cases differ"),
        "yAxis": _value_axis("Points along the second way", nameLocation="middle", nameGap=32),
        "series": [
            {
                "type": "scatter",
                "name": f"{number}. {group.name}",
                "symbol": SYMBOLS[number - 1],
                "symbolSize": 12,
                "data": [
                    {"value": place, "name": f"{case}: {case.customer}", "url": case.get_absolute_url()}
                    for case, place in zip(group.cases, group.places, strict=True)
                ],
            }
            for number, group in enumerate(groups, start=1)
        ],
    }


def cutoffs(points: Sequence[dict[str, Any]], *, pass_mark: float, with_defaults: bool) -> Option:
    def line(key: str, name: str, colour: str, style: str) -> Option:
        data = [[point["cutoff"], round(100 * point[key], 1)] for point in points if point[key] is not None]
        return {"type": "line", "name": name, "color": colour, "lineStyle": {"type": style}, "data": data}

    mark = {"symbol": "none", "label": {"formatter": "Draft"}, "data": [{"xAxis": pass_mark}]}
    defaults = [line("defaulted", "Approved loans that defaulted", RED, "dashed")] if with_defaults else []
    return {
        "legend": {},
        "tooltip": {"trigger": "axis"},
        "xAxis": _value_axis("", scale=True) | axis("Score needed to approve"),
        "yAxis": percent_axis("Share") | {"nameGap": 44},
        "series": [line("approved", "Cases approved", BLUE, "solid") | {"markLine": mark}, *defaults],
    }


def curve(name: str, shape: Curve) -> Option:
    unit = FEATURES[name].unit
    scale, title = {"money": (0.01, "Amount"), "share": (100, "Per cent")}.get(unit, (1, unit.capitalize()))
    data = [
        [round(value * scale, 2), round(points, 2)] for value, points in zip(shape.values, shape.points, strict=True)
    ]
    return {
        "grid": {"left": 8, "right": 16, "top": 12, "bottom": 8},
        "xAxis": _value_axis(title, scale=True) | axis(title),
        "yAxis": _value_axis("Points", splitNumber=3, nameLocation="middle", nameGap=26),
        "series": [{"type": "line", "data": data}],
    }
