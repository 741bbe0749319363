"""The dashboard's filters. Pages, API and exports all select through this form."""

import calendar
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from core.db import bulk
from core.text import fold
from core.web.filters import LARGEST_ID
from core.web.forms import MoneyField, cleaned
from explanations.models import ExternalPredictions
from explanations.reviewed_rows import AMOUNT_BAND_EDGES, reviewed_rows, with_external_predictions
from ml.enrichment import vocabulary
from ml.validation import WEIGHT
from transactions.learning.models import ModelVersion
from transactions.ledger.customers import application_ids
from transactions.ledger.filters import category_choices
from transactions.ledger.models import Action, Counterparty, Customer, Transaction
from transactions.ledger.populations import labels_use_samples

NONE = "none"
LABEL_KINDS = [(kind, Action.Kind(kind).label) for kind in ("single", *Action.GROUP_KINDS, "import", "split")]


def _choice(label: str, choices: Any, **options: Any) -> forms.ChoiceField:
    def with_blank() -> list[tuple[Any, str]]:
        return [("", "Any"), *(choices() if callable(choices) else choices)]

    return forms.ChoiceField(label=label, choices=with_blank, **options)


def _term(label: str, terms: type[vocabulary.Term]) -> forms.ChoiceField:
    return _choice(label, [*terms.choices(), (NONE, "None")])


def _hidden_id(most: int = LARGEST_ID) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=most, widget=forms.HiddenInput)


def _versions() -> list[tuple[int, str]]:
    return [(pk, f"Version {number}") for pk, number in ModelVersion.objects.classifiers().values_list("pk", "number")]


class PopulationForm(forms.Form):
    sample = forms.NullBooleanField(widget=forms.HiddenInput, help_text="Left out, the real ones if any has labels.")


class SelectionForm(PopulationForm):
    q = forms.CharField(label="Description contains", max_length=300)
    customer_name = forms.CharField(label="Customer", max_length=200)
    category = _choice("Label", category_choices)
    predicted = _choice("Prediction", category_choices)
    outcome = _choice("Outcome", [("right", "Right"), ("wrong", "Wrong")])
    exact = forms.CharField(label="Description is exactly", max_length=1000)
    application = forms.CharField(label="Application id", max_length=100)
    model_version = _choice("Model version", _versions)
    system = forms.ModelChoiceField(
        ExternalPredictions.objects.ready().defer("waiting"), label="Predictions of", empty_label="Ours"
    )
    confidence_min = forms.FloatField(label="Confidence from (0 to 1)", min_value=0, max_value=1)
    confidence_max = forms.FloatField(label="Confidence up to", min_value=0, max_value=1)
    direction = _choice("Direction", [("in", "Money in"), ("out", "Money out")])
    amount_min = MoneyField(label="Amount at least", help_text="Money out is negative.")
    amount_max = MoneyField(label="Amount at most")
    date_from = forms.DateField(label="From")
    date_to = forms.DateField(label="To")
    weekday = _choice("Day of the week", list(enumerate(calendar.day_name, start=1)))
    bank = forms.CharField(max_length=100)
    industry = forms.CharField(max_length=100)
    counterparty_name = forms.CharField(label="Counterparty", max_length=100)
    kind = _term("Counterparty kind", vocabulary.Kind)
    channel = _term("Channel", vocabulary.Channel)
    tag = _term("Nature", vocabulary.Tag)
    recurrence = _term("Repeats", vocabulary.Recurrence)
    labelled = _choice("Labelled as", LABEL_KINDS)
    near_tie = forms.BooleanField(label="Near ties only")
    unfamiliar = forms.BooleanField(label="Unfamiliar only")

    # Links from plots and other pages set these.
    customer = _hidden_id()
    counterparty = _hidden_id()
    statement = _hidden_id()
    size = _hidden_id(len(AMOUNT_BAND_EDGES))
    confidence_below = forms.FloatField(widget=forms.HiddenInput)
    other_than = _choice("Label is not", category_choices, widget=forms.HiddenInput)
    predicted_other_than = _choice("Prediction is not", category_choices, widget=forms.HiddenInput)

    prominent = ("q", "customer_name", "category", "predicted", "outcome", "system")

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query)
        for field in self.fields.values():
            field.required = False

    @property
    def form(self) -> "SelectionForm":
        """Mimic `FilterSet.form`, so that the shared filter template can render this form."""
        return self


def _id_in(column: str, found: QuerySet[Any]) -> pl.Expr:
    return pl.col(column).is_in(bulk.load(found, "id")["id"].implode())


def _has_application(reference: str) -> pl.Expr:
    return pl.col("customer").is_in(application_ids(application_id=reference)["customer_id"].implode())


def _is(column: str) -> Callable[[Any], pl.Expr]:
    return lambda value: pl.col(column) == ("" if value == NONE else value)


def _is_number(column: str) -> Callable[[Any], pl.Expr]:
    return lambda value: pl.col(column) == int(value)


def _is_named(column: str) -> Callable[[str], pl.Expr]:
    return lambda name: pl.col(column).cast(pl.String).str.to_lowercase() == name.lower()


CONDITIONS: dict[str, Callable[[Any], pl.Expr]] = {
    **{name: _is(name) for name in ("kind", "channel", "tag", "recurrence", "labelled")},
    **{name: pl.col(name).eq for name in ("category", "predicted", "unfamiliar")},
    **{name: _is_number(name) for name in ("customer", "counterparty", "size", "weekday")},
    **{name: _is_named(name) for name in ("bank", "industry")},
    "q": lambda text: pl.col("folded").str.contains(fold(text), literal=True),
    "exact": lambda text: pl.col("folded") == fold(text),
    "customer_name": lambda name: _id_in("customer", Customer.objects.named(name)),
    "application": _has_application,
    "counterparty_name": lambda name: _id_in("counterparty", Counterparty.objects.filter(name__mentions=name)),
    "statement": lambda pk: _id_in("id", Transaction.objects.filter(statement=pk)),
    "outcome": lambda outcome: pl.col("right") == (outcome == "right"),
    "model_version": _is_number("version"),
    "direction": lambda direction: (pl.col("amount") < 0) == (direction == "out"),
    "near_tie": pl.col("near_tie").eq,
    "confidence_min": pl.col("confidence").ge,
    "confidence_max": pl.col("confidence").le,
    "confidence_below": pl.col("confidence").lt,
    "amount_min": pl.col("amount").ge,
    "amount_max": pl.col("amount").le,
    "date_from": pl.col("date").ge,
    "date_to": pl.col("date").le,
    "other_than": pl.col("category").ne,
    "predicted_other_than": pl.col("predicted").ne,
}


@dataclass(frozen=True)
class Selection:
    """The filtered `rows`. Each has a `weight`: its share of its judgement's rows in the selection."""

    rows: pl.DataFrame
    is_sample: bool
    system: ExternalPredictions | None

    @property
    def judgements(self) -> int:
        return self.rows["judgement"].n_unique()


def select(form: SelectionForm) -> Selection:
    given = dict(cleaned(form))
    sample = labels_use_samples(given.pop("sample"), customer=given["customer"])
    active = {name: value for name, value in given.items() if value is not False and value not in (None, "")}
    rows = reviewed_rows(sample=sample)
    if system := active.pop("system", None):
        rows = with_external_predictions(system, rows)
    if active:
        rows = rows.filter(CONDITIONS[name](value) for name, value in active.items())
    return Selection(rows.with_columns(WEIGHT), sample, system)
