"""Keeping a form that was opened earlier from undoing what somebody has saved since."""

import hashlib
import json
from typing import Any

from django import forms
from django.db.models import Model, QuerySet

CHANGED_SINCE = "Somebody has changed this since you opened it, so nothing was saved. Open it again in a new tab."


class EditForm(forms.BaseForm):
    """A mixin for a form whose initial values are the stored ones. It is invalid if they changed after it was shown."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["seen"] = forms.CharField(required=False, widget=forms.HiddenInput, initial=self._fingerprint)

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and self.cleaned_data.pop("seen", "") not in ("", self._fingerprint()):
            self.add_error(None, CHANGED_SINCE)

    def _fingerprint(self) -> str:
        stored = {name: _plain(value) for name, value in self.initial.items()}
        return hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()


def _plain(value: object) -> str:
    if isinstance(value, (list, set, QuerySet)):
        return str(sorted(map(_plain, value)))
    return str(value.pk if isinstance(value, Model) else value)
