from django import forms

from transactions.ledger.models import Category


class LabelsForm(forms.Form):
    labels = forms.RegexField(r"^[0-9]{1,18}(,[0-9]{1,18}){0,199}$", widget=forms.HiddenInput)

    def clean_labels(self) -> list[int]:
        return [int(label) for label in self.cleaned_data["labels"].split(",")]


class FixForm(LabelsForm):
    category = forms.ModelChoiceField(Category.objects.active())
    note = forms.CharField(max_length=2000, required=False)
