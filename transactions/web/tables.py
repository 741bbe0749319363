"""Columns that several apps' tables use."""

from typing import Any

import django_tables2 as tables

from transactions.web.templatetags.web import badge, money

NUMBER = {"td": {"class": "number"}, "th": {"class": "number"}}


class NumberColumn(tables.Column):
    attrs = NUMBER

    def render(self, value: int) -> str:
        return f"{value:,}"


class MoneyColumn(NumberColumn):
    def render(self, value: int) -> str:
        return money(value)


class DateColumn(tables.DateTimeColumn):
    def __init__(self, *, with_time: bool = False, **options: Any) -> None:
        attrs = {"td": {"class": "text-nowrap"}}
        super().__init__(format="j M Y, H:i" if with_time else "j M Y", attrs=attrs, **options)


class BadgeColumn(tables.Column):
    """A choice as a badge. `tones` maps its label to good, warn, bad or info."""

    def __init__(self, tones: dict[Any, str], **options: Any) -> None:
        super().__init__(**options)
        self.tones = tones

    def render(self, value: str) -> str:
        return badge(value, self.tones.get(value, "plain"))
