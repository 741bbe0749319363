"""Filters that several apps' FilterSets use."""

from typing import Any

import django_filters as filters
from django import forms
from django.db.models import QuerySet
from django_filters.widgets import BooleanWidget

from core.web.forms import MoneyField

LARGEST_ID = 2**63 - 1


class IdField(forms.IntegerField):
    def __init__(self, *, title: str = "", **options: Any) -> None:
        super().__init__(**options)
        self.title = title


class IdFilter(filters.Filter):
    """Filters by a related object's id. Links set it, so its form field is hidden, and `title` names it in the list."""

    field_class = IdField

    def __init__(self, field_name: str | None = None, **options: Any) -> None:
        super().__init__(field_name, min_value=0, max_value=LARGEST_ID, widget=forms.HiddenInput, **options)


class IdListFilter(filters.CharFilter):
    """Ids separated by commas."""

    field_class = forms.RegexField

    def __init__(self, field_name: str) -> None:
        super().__init__(field_name, regex=r"^[0-9]{1,18}(,[0-9]{1,18})*$", widget=forms.HiddenInput, label="Rows")

    def filter(self, rows: QuerySet[Any], ids: str) -> QuerySet[Any]:
        return rows.filter(**{f"{self.field_name}__in": ids.split(",")}) if ids else rows


class MoneyFilter(filters.Filter):
    field_class = MoneyField


class YesNoFilter(filters.BooleanFilter):
    def __init__(self, field_name: str | None = None, **options: Any) -> None:
        widget = BooleanWidget()
        widget.choices = [("", "Any"), ("true", "Yes"), ("false", "No")]
        super().__init__(field_name, widget=widget, **options)


class CheckboxFilter(filters.BooleanFilter):
    """A checkbox. Its `method` is called whether or not it is ticked."""

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.CheckboxInput, **options)
