from django import forms

from lending.cases.forms import textarea_field
from lending.cases.policy_forms import MAX_RULES, check_condition
from lending.monitoring.rules import READABLE_FACTS, parse_rule

MAX_CONDITION_LENGTH = 2000


def validate_condition(text: str) -> None:
    check_condition(text, parse=parse_rule, facts=READABLE_FACTS)


def _condition_field(label: str) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 2, "spellcheck": "false"})
    return forms.CharField(label=label, max_length=MAX_CONDITION_LENGTH, validators=[validate_condition], widget=widget)


class ReviewRuleForm(forms.Form):
    name = forms.CharField(max_length=100)
    when = _condition_field("Raise a review when")


ReviewRuleFormSet = forms.formset_factory(
    ReviewRuleForm, extra=1, can_delete=True, can_delete_extra=False, max_num=MAX_RULES, validate_max=True
)


class MonitoringPolicyForm(forms.Form):
    offer_more_when = _condition_field("Consider offering more when")
    statement_name = forms.CharField(
        label="Your name on borrowers' statements",
        required=False,
        max_length=200,
        help_text="If it is not the lender's name in the lending policy. It tells your repayments from other lenders'.",
    )
    reason = textarea_field("Why it is changing")
    based_on = forms.IntegerField(widget=forms.HiddenInput)


class CloseReviewForm(forms.Form):
    note = textarea_field("What you found, or what was done")
    revision = forms.IntegerField(widget=forms.HiddenInput)
