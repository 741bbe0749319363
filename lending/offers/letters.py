"""The words of an offer letter. A template is plain text with names in braces, so nothing in it can run."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import dateformat

from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.money import to_text
from core.web.templatetags.web import money
from lending.cases.models import Case, Decision
from lending.cashflow.loans import Loan
from lending.offers.models import OfferTemplate
from lending.policy.models import PolicyVersion

PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = (
    *("customer", "abn", "owners", "broker", "reference", "product", "purpose", "lender", "lender_contact"),
    *("amount", "fees", "rate", "term_months", "frequency", "instalment", "instalments", "total_repaid", "total_cost"),
    *("date", "expiry"),
)
MAX_BLANK = 500
TEMPLATE_FIELDS = ["opening", "closing", "days_to_accept", "days_to_settle"]


@transaction.atomic
def set_template(changes: Mapping[str, Any], *, by: User, based_on: int | None = None) -> OfferTemplate:
    """Add a version with `changes`. `based_on` is the id of the one that was edited, or 0 for the default."""
    advisory_lock("changing the offer template")
    in_force = OfferTemplate.objects.in_force()
    if based_on not in (None, in_force.pk or 0):
        raise ConflictError("Somebody has changed the template since this page was loaded. Open it again in a new tab.")
    before = {name: getattr(in_force, name) for name in TEMPLATE_FIELDS}
    template = OfferTemplate(**before | dict(changes), created_by=by)
    template.opening, template.closing = ("\n".join(text.splitlines()) for text in (template.opening, template.closing))
    _check_template(template)
    if all(getattr(template, name) == value for name, value in before.items()):
        raise InputError("That is the template already in force.")
    template.save()
    record("offer_template.change", template, by=by)
    return template


def _check_template(template: OfferTemplate) -> None:
    for text in (template.opening, template.closing):
        rest = PLACEHOLDER.sub(lambda found: "" if found[1] in PLACEHOLDERS else found[0], text)
        if stray := re.search(r"[{}]\S{0,40}", rest):
            raise InputError(f"“{stray[0]}” is not a name that a letter can fill in. Use one such as {{customer}}.")
    if template.days_to_accept > template.days_to_settle:
        raise InputError("The days to accept cannot be more than the days to settle.")


def conditions_of(decision: Decision) -> list[str]:
    """The decision's, then its product's: both as the product was at the decision, and as it is now."""
    policies = (decision.policy or PolicyVersion(), PolicyVersion.objects.in_force())
    products = (version.policy.product(decision.case.product) for version in policies)
    texts = [decision.conditions, *(product.conditions for product in products if product)]
    lines = (re.sub(r"^([-*•]|\d{1,2}[.)])(\s+|$)", "", line.strip()) for text in texts for line in text.splitlines())
    distinct: dict[str, str] = {}
    for line in filter(None, lines):
        distinct.setdefault(line.casefold().rstrip("."), line)
    return list(distinct.values())


def blank_names(case: Case) -> list[str]:
    """The names that the template in force uses, and for which this case has no value."""
    template = OfferTemplate.objects.in_force()
    used = PLACEHOLDER.findall(f"{template.opening} {template.closing}")
    return [name for name, value in _optional_values(case).items() if name in used and not value.strip()]


def _optional_values(case: Case) -> dict[str, str]:
    return {
        "abn": case.customer.abn,
        "owners": ", ".join(case.customer.owner_names),
        "broker": case.broker,
        "product": case.product,
        "purpose": case.purpose,
        "lender_contact": PolicyVersion.objects.in_force().policy.lender_contact,
    }


def write_letter(
    decision: Decision,
    loan: Loan,
    template: OfferTemplate,
    *,
    on: date,
    expires_on: date,
    blanks: Mapping[str, str] | None = None,
) -> Any:
    """All that the letter says, as JSON in which every value is plain text. `blanks` stand in for missing values."""
    case, policy = decision.case, PolicyVersion.objects.in_force().policy
    schedule, currency = list(loan.schedule()), decision.result["figures"]["currency"]
    amounts = {
        "amount": loan.amount,
        "fees": loan.fees,
        "instalment": loan.instalment,
        "last_instalment": schedule[-1].payment,
        "total_repaid": loan.total_cost,
        "total_cost": loan.total_cost - loan.amount,
    }
    values = {
        **{name: f"{currency} {money(cents)}".strip() for name, cents in amounts.items()},
        "customer": case.customer.name,
        **_optional_values(case),
        "reference": case.application_id or f"case {case.pk}",
        "lender": policy.lender_name or "Our credit team",
        "rate": f"{loan.rate:g}%",
        "term_months": str(loan.term_months),
        "frequency": Decision.Frequency(loan.frequency).label.lower(),
        "instalments": f"{len(schedule):,}",
        "date": dateformat.format(on, "j F Y"),
        "expiry": dateformat.format(expires_on, "j F Y"),
    }
    words = {name: value.strip() or (blanks or {}).get(name) or f"{{{name}}}" for name, value in values.items()}
    return {
        **values,
        "letterhead": policy.lender_name,
        "opening": _filled(template.opening, words),
        "closing": _filled(template.closing, words),
        "conditions": conditions_of(decision),
        "schedule": [[to_text(cents) for cents in line] for line in schedule],
    }


def _filled(text: str, values: Mapping[str, str]) -> str:
    """One pass, so that braces in a value are never read as a placeholder."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
