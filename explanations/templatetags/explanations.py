from collections.abc import Mapping

from django import template

from explanations import bars

register = template.Library()
register.filter(bars.points)


@register.filter
def named(code: str, names: Mapping[str, str]) -> str:
    return names.get(code, code)


@register.filter
def group_name(group: str) -> str:
    return bars.GROUP_NAMES[group]
