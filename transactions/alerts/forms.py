from typing import Any

from django import forms

from core.web.forms import showing_errors
from ml.symbolic.tree import DEFAULT_THRESHOLD
from transactions.alerts.models import FraudLabel, RuleSearch
from transactions.alerts.rulesets import read_rule

MAX_NOTE_LENGTH = 2000
MAX_FORMULA_LENGTH = 2000
MAX_NAME_LENGTH = 60
COMPLEXITY_RANGE: dict[str, Any] = {"min_value": 3, "max_value": 60}
SEED_RANGE: dict[str, Any] = {"min_value": 0, "max_value": 2**31 - 1}
DECISIONS = [
    (FraudLabel.Verdict.FRAUD.value, "Confirm as fraud"),
    (FraudLabel.Verdict.GENUINE.value, "Dismiss as not fraud"),
]


class AlertDecisionForm(forms.Form):
    verdict = forms.ChoiceField(choices=DECISIONS, widget=forms.RadioSelect)
    note = forms.CharField(required=False, max_length=MAX_NOTE_LENGTH, widget=forms.Textarea(attrs={"rows": 2}))


class BulkDecisionForm(AlertDecisionForm):
    expected = forms.IntegerField(min_value=1, widget=forms.HiddenInput)


class FraudLabelForm(AlertDecisionForm):
    verdict = forms.ChoiceField(choices=FraudLabel.Verdict.choices)
    seen = forms.IntegerField(min_value=0, widget=forms.HiddenInput)


class FraudLabelImportForm(forms.Form):
    file = forms.FileField(help_text="CSV or a spreadsheet.")


class RuleSearchForm(forms.Form):
    effort = forms.ChoiceField(
        choices=RuleSearch.Effort.choices,
        initial=RuleSearch.Effort.NORMAL,
        help_text="A quick search does a tenth of the work of a normal one, and a thorough one five times as much.",
    )
    max_complexity = forms.IntegerField(
        label="Most complexity",
        initial=30,
        help_text="A comparison such as amount > 5000 counts 3, and joining two counts 1.",
        **COMPLEXITY_RANGE,
    )
    seed = forms.IntegerField(initial=0, help_text="Another seed gives the search another start.", **SEED_RANGE)


class FraudRuleForm(forms.Form):
    """Adds the parsed `rule` to `cleaned_data`. A name is needed only when proposing it."""

    formula = forms.CharField(
        max_length=MAX_FORMULA_LENGTH,
        widget=forms.Textarea(attrs={"rows": 5, "spellcheck": "false"}),
        help_text='For example: direction is "out" and new_counterparty is "yes" and times_usual > 10',
    )
    threshold = forms.FloatField(required=False)
    name = forms.CharField(
        required=False, max_length=MAX_NAME_LENGTH, help_text="It replaces any rule of the same name."
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if "formula" in values:
            with showing_errors(self):
                threshold = values.get("threshold")
                values["rule"] = read_rule(values["formula"], DEFAULT_THRESHOLD if threshold is None else threshold)
        return values


class ProposalForm(FraudRuleForm):
    def clean_name(self) -> str:
        if not (name := str(self.cleaned_data["name"])):
            raise forms.ValidationError("Give the rule a name. Its alerts will show it.")
        return name
