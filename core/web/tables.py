"""Columns that several apps' tables use."""

from datetime import date, datetime
from typing import Any

import django_tables2 as tables
from django.utils import dateformat, timezone
from django_tables2.data import TableQuerysetData

from core.web.templatetags.web import badge, money

NUMBER = {"td": {"class": "number"}, "th": {"class": "number"}}
ON_WIDE_SCREENS = {"cell": {"class": "clipped d-none d-md-table-cell"}}


class NumberColumn(tables.Column):
    attrs = NUMBER

    def render(self, value: int) -> str:
        return f"{value:,}"


class MoneyColumn(NumberColumn):
    def render(self, value: int) -> str:
        return money(value)


class DateColumn(tables.Column):
    """django-tables2's own date column compiles a template for every cell."""

    def __init__(self, *, with_time: bool = False, **options: Any) -> None:
        super().__init__(attrs={"td": {"class": "text-nowrap"}}, **options)
        self.format = "j M Y, H:i" if with_time else "j M Y"

    def render(self, value: date) -> str:
        return dateformat.format(timezone.localtime(value) if isinstance(value, datetime) else value, self.format)


class BadgeColumn(tables.Column):
    """A choice as a badge. `tones` maps its label to good, warn, bad or info."""

    def __init__(self, tones: dict[Any, str], **options: Any) -> None:
        super().__init__(**options)
        self.tones = tones

    def render(self, value: str) -> str:
        return badge(value, self.tones.get(value, "plain"))


class IdsFirstData(TableQuerysetData):
    """For large rows: a page is sorted and cut by ids alone, which an index can give, and then its rows are read."""

    def __getitem__(self, page: slice) -> list[Any]:
        ids = list(self.data.values_list("pk", flat=True)[page])
        rows = self.data.order_by().in_bulk(ids)
        return [rows[pk] for pk in ids if pk in rows]
