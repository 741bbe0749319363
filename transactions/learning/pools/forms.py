from django import forms

from ml.pools.entries import DEFAULT_EPSILON, MIN_EPSILON
from transactions.learning.pools.imports import MAX_NAME


class PoolDrawForm(forms.Form):
    epsilon = forms.FloatField(
        min_value=MIN_EPSILON,
        initial=DEFAULT_EPSILON,
        help_text="Smaller is more private, and shares less. At 4, a counterparty needs some dozens of customers.",
    )


class PoolImportForm(forms.Form):
    file = forms.FileField(help_text="The JSON file that the other lender released.")
    name = forms.CharField(max_length=MAX_NAME, help_text="Such as the lender's. Evidence shows it to every reviewer.")
