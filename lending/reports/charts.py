"""A report's plots, as ECharts options. A click on a bar opens its cases."""

from django.template.defaultfilters import pluralize

from core.web.charts import BLUE, GREEN, GREY, NAMED, ORANGE, RED, Link, Option, axis
from lending.reports.figures import CaseReport, ReportColumn, ReportFigure, ReportRow
from lending.reports.groupings import group_labels
from lending.reports.templatetags.reports import written

MOST_MONTHS, MOST_GROUPS, MOST_REASONS = 36, 12, 8
COLOURS = {
    **dict.fromkeys(["approved", "repaid"], GREEN),
    **dict.fromkeys(["declined", "defaulted", "approved_against"], RED),
    **dict.fromkeys(["withdrawn", "on_offer", "declined_against"], ORANGE),
    **dict.fromkeys(["imported", "own_changes"], GREY),
}


def report_charts(report: CaseReport, link: Link) -> list[Option]:
    """One chart, or one for each currency if it is of money."""
    if report.definition.has_reasons:
        reasons = report.total.reasons(MOST_REASONS)
        bars = [{"value": one.cases, "name": _cases(one.cases), "url": link(**one.query)} for one in reasons]
        return [_bar_chart([one.text for one in reasons], [{"data": bars}], report.definition.axis, is_upright=False)]
    stacks: dict[str, list[ReportColumn]] = {}
    for key in report.definition.plotted:
        for column in (column for column in report.columns if column.measure.key == key):
            stacks.setdefault(column.currency, []).append(column)
    return [_stacked_chart(report, columns, link) for columns in stacks.values()]


def _stacked_chart(report: CaseReport, columns: list[ReportColumn], link: Link) -> Option:
    rows = _every_month(report.rows) if report.grouping == "month" else _largest_groups(report.rows, columns)
    series = [
        {
            "name": column.measure.title,
            "color": COLOURS.get(column.measure.key, BLUE),
            "data": [_bar(row.figure(column), link) for row in rows],
        }
        for column in columns
    ]
    unit = ", ".join(filter(None, [report.definition.axis, columns[0].currency]))
    return _bar_chart([row.label for row in rows], series, unit, is_upright=report.grouping == "month")


def _largest_groups(rows: list[ReportRow], columns: list[ReportColumn]) -> list[ReportRow]:
    """Those with the longest bars. Rates and times go by their number of cases, or tiny groups would lead."""
    if columns[0].measure.kind in ("share", "hours"):
        return rows[:MOST_GROUPS]
    lengths = [(sum(row.figure(column).value or 0 for column in columns), row) for row in rows]
    return [row for length, row in sorted(lengths, key=lambda pair: -pair[0])[:MOST_GROUPS] if length]


def _every_month(rows: list[ReportRow]) -> list[ReportRow]:
    """The latest months in order, with an empty row for each that has no cases."""
    by_month = {row.query["month"]: row for row in rows}
    first, last = (int(month[:4]) * 12 + int(month[5:]) - 1 for month in (min(by_month), max(by_month)))
    months = [f"{number // 12:04}-{number % 12 + 1:02}" for number in range(first, last + 1)[-MOST_MONTHS:]]
    labels = group_labels("month", months)
    return [by_month.get(month) or ReportRow(labels[month]) for month in months]


def _cases(count: int) -> str:
    return f"{count:,} case{pluralize(count)}"


def _bar(figure: ReportFigure, link: Link) -> Option:
    measure = figure.column.measure
    if not (figure.cases and figure.value):
        return {"value": None}
    scale = 0.01 if measure.is_money else 100 if measure.kind == "share" else 1
    amount = "" if measure.kind == "count" else f"{written(figure)}, "
    name = f"{measure.title}: {amount}{_cases(figure.cases)}"
    return {"value": round(figure.value * scale, 4), "name": name, "url": link(**figure.query)}


def _bar_chart(labels: list[str], series: list[Option], unit: str, *, is_upright: bool) -> Option:
    series = [one for one in series if any(bar["value"] for bar in one["data"])]
    is_whole = all(isinstance(bar["value"], int | None) for one in series for bar in one["data"])
    values = {"type": "value", "minInterval": int(is_whole), "axisLabel": {"hideOverlap": True}}
    groups = {"type": "category", "data": labels}
    if is_upright:
        axes = {"xAxis": groups | axis("Month applied"), "yAxis": values | axis(unit)}
    else:
        shortened = {"width": 170, "overflow": "break", "interval": 0}
        axes = {"xAxis": values | axis(unit), "yAxis": groups | {"inverse": True, "axisLabel": shortened}}
    return {
        **axes,
        **({"legend": {"left": 0}} if "name" in next(iter(series), {}) else {}),
        "aria": {"enabled": True, "label": {"enabled": False}, "decal": {"show": len(series) > 1}},
        "tooltip": NAMED,
        "series": [one | {"type": "bar", "stack": "all", "barMaxWidth": 40} for one in series],
    }
