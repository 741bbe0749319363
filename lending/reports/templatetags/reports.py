"""How a report's figures are written."""

from django import template

from core.web.templatetags.web import money, percent
from lending.reports.figures import ReportFigure

register = template.Library()


@register.filter
def written(figure: ReportFigure) -> str:
    (measure, currency), value = figure.column, figure.value
    if value is None:
        return "None"
    if measure.is_money:
        return f"{currency} {money(round(value), 0)}"
    if measure.kind == "hours":
        return f"{value:.1f} hours" if value < 48 else f"{value / 24:,.1f} days"
    return percent(value) if measure.kind == "share" else f"{value:,}"


@register.filter
def chart_size(bars: int) -> str:
    """For this many horizontal bars. An upright chart has none."""
    return "small" if 0 < bars < 4 else "large" if bars > 6 else "medium"
