"""The forms of the credit policy, which the API also validates with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.http import QueryDict
from django.template.defaultfilters import floatformat

from core.errors import InputError
from core.web.forms import MoneyField, cleaned
from lending.cases.details import POSSIBLE_TEXTS
from lending.cases.forms import textarea_field
from lending.cases.models import Decision
from lending.cases.models.cases import RATE_LIMITS, TERM_LIMITS
from lending.scoring.facts import FACTS, Fact
from lending.scoring.policy import Policy
from lending.scoring.products import Product
from lending.scoring.rules import PolicyRule, RuleAction, parse_condition
from ml.symbolic.tree import Node, clauses

MAX_RULES, MAX_PRODUCTS = 100, 20
SWITCHES = {
    "one_person_lender": {False: "Required", True: "Switched off while there is only one analyst"},
    "deduct_all_drawings": {False: "Allowance, bills, cash and bets", True: "All that they drew"},
    "every_lender_stacks": {False: "Short unsecured loans and advances", True: "Every lender"},
    "ask_protected_attributes": {False: "Not asked for", True: "Asked for"},
}


def _switch(name: str, label: str, help_text: str = "") -> forms.TypedChoiceField:
    choices = SWITCHES[name].items()
    return forms.TypedChoiceField(label=label, choices=choices, coerce=str(True).__eq__, help_text=help_text)


# A share that is compared with this much, or more, was meant as a percentage.
LARGEST_SHARE = 3


class PolicyForm(forms.Form):
    cover_floor = forms.FloatField(label="Least cover", min_value=0.1, max_value=10)
    deduct_all_drawings = _switch("deduct_all_drawings", "What cover deducts for the owners")
    living_allowance = MoneyField(label="Living allowance, a year", help_text="For each owner who is not on wages.")
    most_lenders = forms.IntegerField(label="Most lenders that stack", min_value=0, max_value=99)
    every_lender_stacks = _switch("every_lender_stacks", "What counts as stacking")
    material_share = forms.FloatField(
        label="Share of revenue that makes a missing account material", min_value=0, max_value=1
    )
    decline_below = forms.FloatField(label="Decline a score below", min_value=-100, max_value=200)
    approve_from = forms.FloatField(label="Approve a score from (grade C)", min_value=-100, max_value=200)
    grade_b_from = forms.FloatField(label="Grade B from", min_value=-100, max_value=200)
    grade_a_from = forms.FloatField(label="Grade A from", min_value=-100, max_value=200)
    least_months = forms.IntegerField(label="Least months of statements", min_value=3, max_value=60)
    most_days_old = forms.IntegerField(label="Most days from statements to application", min_value=0, max_value=365)
    usual_term_months = forms.IntegerField(label="Usual term in months", validators=TERM_LIMITS)
    usual_rate = forms.FloatField(label="Usual rate, % a year", validators=RATE_LIMITS)
    second_analyst_above = MoneyField(label="A second person must agree above")
    one_person_lender = _switch(
        "one_person_lender",
        "Second signature",
        "Only for a lender with one analyst. Each decision that goes without a second signature says so.",
    )
    days_to_decide = forms.IntegerField(label="Business days to decide a case", min_value=1, max_value=60)
    ask_protected_attributes = _switch(
        "ask_protected_attributes",
        "Protected attributes",
        "Such as sex and age. They measure fairness, and never reach a score. Check that you may collect them.",
    )
    lender_name = forms.CharField(label="Lender's name", required=False, max_length=200, help_text="It heads letters.")
    lender_contact = textarea_field(
        "Lender's contact details", required=False, help_text="The address, phone or email for questions and appeals."
    )

    def clean_living_allowance(self) -> int:
        if (cents := int(self.cleaned_data["living_allowance"])) < 0:
            raise forms.ValidationError("This cannot be negative.")
        return cents

    @classmethod
    def values_of(cls, policy: Policy) -> dict[str, Any]:
        """The settings as people read and type them, in the form's order."""
        return {name: field.prepare_value(getattr(policy, name)) for name, field in cls.base_fields.items()}

    @classmethod
    def describe(cls, policy: Policy) -> list[tuple[str, str]]:
        """Each setting's label, and its value in words."""

        def written(name: str, value: Any) -> str:
            if name in SWITCHES:
                return SWITCHES[name][value]
            return (value or "not given") if isinstance(getattr(policy, name), str) else floatformat(value, "-2g")

        values = cls.values_of(policy)
        return [(str(cls.base_fields[name].label), written(name, value)) for name, value in values.items()]


class PolicyRuleForm(forms.Form):
    then = forms.ChoiceField(choices=[("", ""), *((one.value, one.capitalize()) for one in RuleAction)])
    when = forms.CharField(max_length=2000, widget=forms.TextInput(attrs={"spellcheck": "false"}))
    reason = forms.CharField(label="Reason for the applicant", required=False, max_length=300)
    product = forms.CharField(label="Only for the product", required=False, max_length=60)

    def clean_when(self) -> str:
        check_condition(text := str(self.cleaned_data["when"]), parse=parse_condition, facts=FACTS)
        return text


def check_condition(text: str, *, parse: Callable[[str], Node], facts: Mapping[str, Fact]) -> None:
    """Raise `ValidationError` if it cannot be read, or compares a fact with a value that it could never have."""
    try:
        condition = parse(text)
    except InputError as error:
        raise forms.ValidationError(str(error)) from None
    for _, clause in clauses(condition):
        possible = POSSIBLE_TEXTS.get(clause.name)
        if possible and clause.op in ("is", "is not") and clause.text not in map(str.lower, possible):
            message = f"{clause.name} is never “{clause.text}”. Use one of {', '.join(possible)}."
            raise forms.ValidationError(message)
        shares = [side.name for side in clause.args if side.name in facts and facts[side.name].unit == "share"]
        limits = [side.value for side in clause.args if abs(side.value) >= LARGEST_SHARE]
        if shares and limits:
            raise forms.ValidationError(f"{shares[0]} is a share, so write {limits[0]:g}% as {limits[0] / 100:g}.")


def _rate(grade: str) -> forms.FloatField:
    return forms.FloatField(
        label=f"Grade {grade}, % a year", required=grade == "A", validators=RATE_LIMITS, step_size=0.001
    )


class ProductForm(forms.Form):
    name = forms.CharField(max_length=60)
    least_amount = MoneyField()
    most_amount = MoneyField()
    shortest_term = forms.IntegerField(label="Fewest months", validators=TERM_LIMITS)
    longest_term = forms.IntegerField(label="Most months", validators=TERM_LIMITS)
    fee = MoneyField(label="Fixed fee", required=False)
    fee_percent = forms.FloatField(label="Fee, % of the amount", required=False, min_value=0, max_value=50)
    frequency = forms.ChoiceField(label="Repayments", required=False, choices=[("", ""), *Decision.Frequency.choices])
    rate_a, rate_b, rate_c, rate_d, rate_e = map(_rate, "ABCDE")
    cover_floor = forms.FloatField(label="Its own least cover", required=False, min_value=0.1, max_value=10)
    most_lenders = forms.IntegerField(label="Its own most lenders", required=False, min_value=0, max_value=99)
    conditions = textarea_field("Conditions of every offer, one to a line", required=False)

    def clean_conditions(self) -> str:
        return "\n".join(self.cleaned_data["conditions"].splitlines())

    def clean(self) -> dict[str, Any]:
        """Whatever is left empty takes its default."""
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        if not self.errors:
            product = Product(**{name: value for name, value in given.items() if name != "DELETE"})
            for name, message in product.contradictions().items():
                self.add_error(name, message)
        return given

    @classmethod
    def values_of(cls, product: Product) -> dict[str, Any]:
        return {name: field.prepare_value(getattr(product, name)) for name, field in cls.base_fields.items()}


class PolicyReasonForm(forms.Form):
    reason = textarea_field("Why it is changing")
    based_on = forms.IntegerField(required=False, widget=forms.HiddenInput)


RuleFormSet = forms.formset_factory(PolicyRuleForm, extra=0, can_delete=True, max_num=MAX_RULES, validate_max=True)
ProductFormSet = forms.formset_factory(ProductForm, extra=0, can_delete=True, max_num=MAX_PRODUCTS, validate_max=True)


class PolicyEditor:
    """The forms of the editing page. A list that is not sent stays as it is in `base`."""

    def __init__(self, data: QueryDict | None, base: Policy) -> None:
        def formset(kind: Any, prefix: str, stored: Sequence[Any]) -> Any:
            if data is not None and f"{prefix}-TOTAL_FORMS" in data:
                return kind(data, prefix=prefix)
            return kind(prefix=prefix, initial=[asdict(one) for one in stored])

        self.base = base
        self.settings = PolicyForm(data, initial=asdict(base))
        self.rules = formset(RuleFormSet, "rules", base.rules)
        self.products = formset(ProductFormSet, "products", base.products)

    def draft(self) -> Policy:
        """Raises `InputError` with the first mistake and its place."""
        policy = replace(self.base, **cleaned(self.settings))
        if self.rules.is_bound:
            policy = replace(policy, rules=tuple(PolicyRule(**one) for one in _kept(self.rules, "Rule")))
        if self.products.is_bound:
            policy = replace(policy, products=tuple(Product(**one) for one in _kept(self.products, "Product")))
        return policy


def _kept(formset: Any, noun: str) -> list[dict[str, Any]]:
    """The values of each form that is neither blank nor removed."""
    if errors := formset.non_form_errors():
        raise InputError(" ".join(errors))
    kept = [form for form in formset if form.has_changed() and not form["DELETE"].value()]
    values = [_cleaned_at(form, f"{noun} {number}") for number, form in enumerate(kept, start=1)]
    return [{name: value for name, value in one.items() if name != "DELETE"} for one in values]


def _cleaned_at(form: forms.BaseForm, place: str) -> dict[str, Any]:
    try:
        return cleaned(form)
    except InputError as error:
        raise InputError(f"{place}. {error}") from None


def changed_policy(base: Policy, change: Mapping[str, Any]) -> Policy:
    """`base` with the API's `settings`, `rules` and `products`, of which any may be left out."""
    settings = PolicyForm.values_of(base) | change.get("settings", {})
    policy = replace(base, **_read(PolicyForm, settings, "The policy"))
    if "rules" in change:
        rules = _read_each(PolicyRuleForm, change["rules"], "Rule")
        policy = replace(policy, rules=tuple(PolicyRule(**rule) for rule in rules))
    if "products" in change:
        products = _read_each(ProductForm, change["products"], "Product")
        policy = replace(policy, products=tuple(Product(**product) for product in products))
    return policy


def _read_each(form: type[forms.Form], items: Sequence[Mapping[str, Any]], noun: str) -> list[dict[str, Any]]:
    return [_read(form, values, f"{noun} {number}") for number, values in enumerate(items, start=1)]


def _read(form: type[forms.Form], values: Mapping[str, Any], place: str) -> dict[str, Any]:
    if unknown := sorted(values.keys() - form.base_fields.keys()):
        raise InputError(f"{place} has no setting named {unknown[0]}.")
    return _cleaned_at(form({name: "" if value is None else str(value) for name, value in values.items()}), place)
