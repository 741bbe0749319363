"""Form rendering, shared fields, and helpers for views that handle forms."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import Model
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from core import money
from core.errors import InputError

TYPED_AMOUNT = re.compile(r"([-+]?)\$?\s*(\d{1,3}(?:[,\s]\d{3})+(?:\.\d*)?|[\d.]+)")
SEARCH_BOX = forms.TextInput(attrs={"placeholder": "Words, or 45.00"})


class Renderer(TemplatesSetting):
    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"


class MoneyField(forms.CharField):
    """Cleans an amount as people type it, such as $1,250.50, to cents."""

    widget = forms.TextInput(attrs={"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        if not text:
            return None
        typed = TYPED_AMOUNT.fullmatch(text)
        if not typed:
            raise forms.ValidationError("Enter an amount such as 1,250.50.")
        try:
            return money.to_cents(typed[1] + re.sub(r"[,\s]", "", typed[2]))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def prepare_value(self, value: Any) -> Any:
        return money.to_text(value) if isinstance(value, int) else value


def parse_amount_search(text: str) -> list[int]:
    """Return the amounts, in cents, that a search for `text` should match. An unsigned amount matches both signs.

    Plain digits match no amount, because they are more often part of a description, such as an invoice number.
    """
    if text.isdecimal():
        return []
    try:
        cents = MoneyField().clean(text)
    except forms.ValidationError:
        return []
    return [cents] if text.startswith(("-", "+")) else [cents, -cents]


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """Return the form's cleaned data, or raise `InputError` with its errors. For forms that are not redisplayed."""
    if form.is_valid():
        return form.cleaned_data
    problems = (
        f"{form[name].label}: {message}" if name in form.fields else str(message)
        for name, messages in form.errors.items()
        for message in messages
    )
    raise InputError(" ".join(problems))


def check_fields(instance: Model, names: Collection[str]) -> None:
    """Raise `InputError` if one of these fields is invalid. For values that have not come through a model form."""
    try:
        instance.clean_fields(exclude=[field.name for field in instance._meta.fields if field.name not in names])
    except forms.ValidationError as error:
        raise InputError(" ".join(f"{name}: {said[0]}" for name, said in error.message_dict.items())) from None


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to. `request.POST or None` would leave a form of unticked checkboxes unbound."""
    return request.POST if request.method == "POST" else None


def id_in_query(request: HttpRequest, name: str) -> int:
    """Read an id from the query string. A missing or invalid one gives 0, which matches no row."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) <= 18 else 0


def form_page(
    request: HttpRequest, form: forms.BaseForm, *, title: str, submit: str, intro: str = "", danger: bool = False
) -> HttpResponse:
    """A page that holds one form. With an empty form, it asks for confirmation."""
    context = {"form": form, "title": title, "submit": submit, "intro": intro, "danger": danger}
    return render(request, "form.html", context, status=400 if form.errors else 200)


def referring_page(request: HttpRequest) -> str:
    """The page that led here, or "" unless it is on this site. A form carries it past its own page as `back`."""
    url = request.POST.get("back", request.headers.get("Referer", ""))
    return url if "/" in url and url_has_allowed_host_and_scheme(url, {request.get_host()}) else ""


@contextmanager
def showing_errors(form: forms.BaseForm) -> Iterator[None]:
    """Catch an `InputError` and add it to `form`, so that the form is redisplayed with the user's input."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))
