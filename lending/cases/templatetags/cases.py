"""How a case's numbers are shown, and linked to their rows."""

from collections.abc import Sequence
from datetime import date
from math import floor
from typing import Any
from urllib.parse import urlencode, urlsplit

from django import template
from django.urls import resolve, reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from core.money import to_cents
from core.web.templatetags.web import badge, money, percent
from lending.cases.charts import rows_url
from lending.cases.figure_rows import UNNUMBERED
from lending.cases.models import Case
from lending.cashflow.analysis import Analysis
from lending.cashflow.missing_data import spoken
from lending.cashflow.revenue_checks import SIGNS
from lending.scoring.assessment import Hold
from lending.scoring.facts import FACTS
from lending.scoring.features import FEATURES, ScoreFeature
from ml.explainers.reasons import listed
from transactions.ledger.models import Statement, Transaction

register = template.Library()

TONES = {
    "good": ("approve", "approved", "repaid", "pass", "settled", "met"),
    "warn": ("refer", "awaiting", "appealed", "waiting", "open", "waived"),
    "bad": ("decline", "declined", "defaulted"),
    "info": ("new", "in_review", "ready", "flag", "offered", "accepted"),
}


@register.filter
def tone(state: str) -> str:
    return next((name for name, states in TONES.items() if state in states), "plain")


@register.filter
def state_badge(state: str) -> str:
    """A status, recommendation, verdict or outcome."""
    label = Case.Status(state).label if state in Case.Status.values else state.capitalize()
    return badge(label, tone(state)) if state else ""


@register.filter
def due(case: Case) -> str:
    """When a decision is due. It is empty for a closed case."""
    if case.due_at is None:
        return "Clock stopped" if case.waiting_since else ""
    if case.due_at < timezone.now():
        return badge(f"{timesince(case.due_at, depth=1)} overdue", "bad")
    return dateformat.format(timezone.localtime(case.due_at), "D j M, H:i")


@register.filter
def shown(value: float | str | None, unit: str) -> str:
    """Format a figure by its unit. Money in cents is rounded to whole units, but a decimal string keeps its cents."""
    if value is None:
        return "not known"
    if isinstance(value, str):
        return money(to_cents(value))
    if unit == "money":
        return money(round(value), 0)
    if unit == "share":
        return percent(value, 1) if abs(value) < 0.1 else percent(value)
    if unit == "ratio":  # Rounded down, as cover is.
        return f"{floor(round(value * 100, 6)) / 100:,.2f}"
    return f"{value:,.1f}".removesuffix(".0")


@register.filter
def chance(share: float) -> str:
    """Put a probability in words. It is a Monte Carlo estimate, so it is never reported as zero."""
    if share < 0.01:
        return "under a 1% chance"
    figure = percent(share)
    return f"{'an' if figure.startswith(('8', '11', '18')) else 'a'} {figure} chance"


@register.filter
def signed(points: float) -> str:
    return f"{points:+.2f}".replace("-", "\N{MINUS SIGN}") if round(points, 2) else "0.00"


@register.filter
def feature(name: str) -> ScoreFeature:
    return FEATURES[name]


@register.filter
def sign_title(sign: str) -> str:
    return SIGNS[sign]


@register.filter
def period(analysis: Analysis) -> str:
    return f"{spoken(analysis.coverage.start)} to {spoken(analysis.coverage.end)}"


@register.filter
def account_title(name: str) -> str:
    """An account that has only a number would not read as an account."""
    return name if any(map(str.isalpha, name)) else f"Account {name}"


@register.filter
def iso_date(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


@register.simple_tag(takes_context=True)
def behind_hold(context: template.Context, case: Case, hold: Hold) -> str:
    """The page with what an analyst should look at before clearing `hold`, or "" if the user may not open it."""
    url = _hold_url(case, hold)
    return url if resolve(urlsplit(url).path).func.requires.allows(context["request"].user) else ""  # type: ignore[attr-defined]


def _hold_url(case: Case, hold: Hold) -> str:
    kind, _, target = hold.key.partition(":")
    customer = case.customer_id
    match kind:
        case "revenue":
            return f"{rows_url(case)}?figure=revenue_to_verify"
        case "account":
            return f"{rows_url(case)}?missing={target or UNNUMBERED}"
        case "advance":
            return Transaction(pk=int(target)).get_absolute_url()
        case "break":
            return Statement.objects.get(coverages=int(target)).get_absolute_url()
        case "unread":
            pack = target.partition(":")[0]
            return reverse("statements:pack", args=[pack]) if pack else reverse("cases:timeline", args=[case.pk])
        case "linked":
            return reverse("ledger:customer", args=[target.partition(":")[0]])
        case "edited" | "unready" | "holder" | "unlike" | "corrected":
            return Statement(pk=int(target)).get_absolute_url()
        case "default":
            return Case(pk=int(target)).get_absolute_url()
        case "arrears":
            return reverse("monitoring:case", args=[target.partition(":")[0]])
        case "check":
            return reverse("enrichment:check", args=[target])
        case "alerts":
            return f"{reverse('alerts:list')}?customer={customer}"
        case "fraud":
            return f"{reverse('alerts:marks')}?customer={customer}&verdict=fraud"
        case _:
            return case.customer.get_absolute_url()


@register.simple_tag
def behind(case: Case, text: Any, **parameters: object) -> str:
    """`text`, as a link to the rows that `parameters` select."""
    if case.is_summary:
        return format_html("{}", text)
    return format_html('<a class="behind" href="{}?{}">{}</a>', rows_url(case), urlencode(parameters), text)


@register.filter
def figure_titles(keys: Sequence[str]) -> str:
    return listed([FACTS[key].title.lower() for key in keys])
