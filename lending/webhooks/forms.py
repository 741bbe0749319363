from django import forms

from core.web.edit_forms import EditForm
from lending.webhooks.event_types import EVENT_CHOICES
from lending.webhooks.models import Webhook


class WebhookForm(EditForm, forms.ModelForm[Webhook]):
    events = forms.MultipleChoiceField(choices=EVENT_CHOICES, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Webhook
        fields = ["url", "events", "is_active"]
        widgets = {"url": forms.URLInput(attrs={"placeholder": "https://example.com/hooks"})}
