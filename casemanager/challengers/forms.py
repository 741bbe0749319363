from django import forms

from casemanager.governance.model_kinds import CHALLENGED
from lending.cases.customer_groups import BUSINESS_ATTRIBUTES, PROTECTED_ATTRIBUTES

CHALLENGED_KINDS = [(kind.value, kind.label) for kind in CHALLENGED.values()]
ATTRIBUTES = PROTECTED_ATTRIBUTES | BUSINESS_ATTRIBUTES


class ChallengerForm(forms.Form):
    beside = forms.ChoiceField(label="Challenge", choices=CHALLENGED_KINDS, widget=forms.RadioSelect)
    fair_by = forms.ChoiceField(
        label="Keep its error rates alike by",
        required=False,
        choices=[("", "No constraint"), *ATTRIBUTES.items()],
        help_text="It is then fitted with and without the constraint, to show the cost. It never reads the attribute.",
    )
