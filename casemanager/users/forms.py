from django import forms

from core.access.roles import Role
from core.web.edit_forms import EditForm


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=Role,
        help_text="Bookkeepers review their own customers. Analysts decide cases. Admins govern. Auditors only read.",
    )
    email = forms.EmailField(required=False, help_text="For notices of incidents, and for single sign-on.")


class NewUserForm(RoleForm):
    username = forms.CharField(max_length=150)
    field_order = ["username"]


class ChangeUserForm(EditForm, RoleForm):
    is_active = forms.BooleanField(
        label="Active", required=False, help_text="Unticking this ends their logins and API tokens."
    )


class TwoStepForm(EditForm, forms.Form):
    roles = forms.MultipleChoiceField(choices=Role.choices, required=False, widget=forms.CheckboxSelectMultiple)
