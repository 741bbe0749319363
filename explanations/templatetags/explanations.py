from collections.abc import Mapping
from urllib.parse import urlencode

from django import template
from django.utils.html import format_html

from explanations import bars
from transactions.learning.feature_groups import GROUP_NAMES

register = template.Library()
register.filter(bars.points)


@register.filter
def named(code: str, names: Mapping[str, str]) -> str:
    return names.get(code, code)


@register.filter
def group_name(group: str) -> str:
    return GROUP_NAMES[group]


@register.simple_tag
def count_link(count: int, url: str) -> str:
    return format_html('<a href="{}">{}</a>', url, f"{count:,}") if count else "0"


@register.simple_tag(takes_context=True)
def sortable(context: template.Context, column: str, title: str, style: str = "") -> str:
    """A column heading that sorts by the column, and then reverses."""
    query = context["request"].GET.dict()
    order = {column: "asc", f"-{column}": "desc"}.get(query.get("sort", ""), "")
    link = urlencode(query | {"sort": f"-{column}" if order == "asc" else column, "page": 1})
    return format_html('<th scope="col" class="{} {}"><a href="?{}">{}</a></th>', style, order, link, title)
