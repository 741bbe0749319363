from django import forms

from core.web.filters import LARGEST_ID


class MarkReadForm(forms.Form):
    """`up_to` is the newest notice that the page knew of, so one that has come since stays unread."""

    up_to = forms.IntegerField(min_value=0, max_value=LARGEST_ID)
