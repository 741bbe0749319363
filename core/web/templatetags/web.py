"""Tags and filters that every template has without loading them."""

import json
from typing import Any

from django import forms, template
from django.contrib.auth.models import AnonymousUser, User
from django.core.serializers.json import DjangoJSONEncoder
from django.templatetags.static import static
from django.urls import resolve, reverse
from django.utils.html import format_html, format_html_join
from django_tables2 import Table

from core.money import to_decimal
from core.web.panels import panels_in

register = template.Library()


@register.filter
def money(cents: int | None, places: int = 2) -> str:
    """-123450 is "-1,234.50"."""
    return "not known" if cents is None else f"{to_decimal(round(cents)):,.{places}f}"


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    """0.917 is "92%". A share below 1 is never rounded up to 100%."""
    if share is None:
        return "not known"
    text = f"{share:z.{places}%}"
    return f"{1 - 10 ** -(places + 2):.{places}%}" if share < 1 and text.startswith("100") else text


@register.filter
def badge(text: object, tone: str = "plain") -> str:
    """`tone` is plain, good, warn, bad or info."""
    return format_html('<span class="badge tone-{}">{}</span>', tone, text)


@register.filter
def control(field: forms.BoundField) -> str:
    """Render the field's widget with Tabler's CSS classes."""
    widget = field.field.widget
    if isinstance(widget, forms.DateInput):
        widget.input_type, widget.format = "date", "%Y-%m-%d"
    if isinstance(widget, forms.RadioSelect | forms.CheckboxSelectMultiple):
        return field.as_widget(attrs={"class": "choices"})
    kinds = {forms.CheckboxInput: "form-check-input", forms.Select: "form-select"}
    style = next((style for kind, style in kinds.items() if isinstance(widget, kind)), "form-control")
    return field.as_widget(attrs={"class": f"{style} is-invalid" if field.errors else style})


@register.simple_tag
def table_rows(table: Table) -> str:
    """Render the table's rows. A template loop would recompute each column's attributes for every cell."""
    columns = [(column.name, column.attrs["td"].as_html()) for column in table.columns]
    cells = (
        [format_html_join("", "<td {}>{}</td>", ((attrs, row.get_cell(name)) for name, attrs in columns))]
        for row in table.paginated_rows
    )
    return format_html_join("\n", "<tr>{}</tr>", cells)


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag(takes_context=True)
def tab(context: template.Context, name: str, title: str, *args: object, query: str = "") -> str:
    """A link in a row of tabs, marked when it leads to this page."""
    path = reverse(name, args=args)
    url = f"{path}?{query}" if query else path
    if path == context["request"].path:
        return format_html('<a class="nav-link active" aria-current="page" href="{}">{}</a>', url, title)
    return format_html('<a class="nav-link" href="{}">{}</a>', url, title)


@register.simple_tag
def chart(option: dict[str, Any], label: str, size: str = "medium") -> str:
    """An ECharts plot: small, medium or large. A click on a data item that has a `url` goes there."""
    return format_html(
        '<div class="chart chart-{}" role="img" aria-label="{}" data-chart="{}"></div>',
        size,
        label,
        json.dumps(option, cls=DjangoJSONEncoder, allow_nan=False),
    )


def readable_url(user: User | AnonymousUser, name: str, *args: object) -> str | None:
    """The named page's URL, if the user may open it."""
    url = reverse(name, args=args)
    return url if resolve(url).func.requires.allows(user) else None  # type: ignore[attr-defined]


@register.simple_tag(takes_context=True)
def panel(context: template.Context, name: str, *args: object, query: str = "") -> str:
    """Load the panel with this URL name, for the users who may see it."""
    url = readable_url(context["request"].user, name, *args)
    if url is None:
        return ""
    return format_html(
        '<div hx-get="{}" hx-trigger="load" hx-target="this" hx-swap="outerHTML" class="panel-loading"></div>',
        f"{url}?{query}" if query else url,
    )


@register.simple_tag(takes_context=True)
def panels(context: template.Context, slot: str, *args: object, query: str = "") -> str:
    """Load every panel that other apps have registered for `slot`."""
    return format_html_join("", "{}", ([panel(context, name, *args, query=query)] for name in panels_in(slot)))
