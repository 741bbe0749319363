from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Count

from core.access.roles import Can
from core.web.edit_forms import EditForm
from core.web.filters import LARGEST_ID
from core.web.forms import MoneyField
from transactions.ledger.models import Category, Counterparty, Customer, Transaction
from transactions.review.bulk_edit import CHANGES
from transactions.review.corrections import MAX_PARTS
from transactions.review.models import Rule
from transactions.review.notes import colleagues
from transactions.review.row_groups import MAX_GROUP_SIZE

MAX_NOTE_LENGTH = 2000
MAX_CHOICES = 200


class NoteField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NOTE_LENGTH, widget=forms.Textarea({"rows": 2}), **options)


class CategoryField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """The active categories, grouped by direction. `offer` narrows them to those that suit an amount."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Category.objects.active(), empty_label="Choose…", **options)

    def offer(self, amount: int | None = None) -> None:
        offered = Category.objects.active() if amount is None else Category.objects.for_amount(amount)
        headings: dict[str, list[tuple[str, str]]] = {}
        for category in offered:
            headings.setdefault(category.get_direction_display(), []).append((category.code, category.name))
        self.widget.choices = [("", "Choose…"), *headings.items()]


class CategoryForm(forms.Form):
    """Accepts any active category, so that one of the wrong direction reaches the check with the clearer message."""

    category = CategoryField()

    def __init__(self, *args: Any, amount: int | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["category"].offer(amount)  # type: ignore[attr-defined]


class LabelForm(CategoryForm):
    note = NoteField(required=False)
    revision = forms.IntegerField(required=False, min_value=0, max_value=2**31, widget=forms.HiddenInput)


class RowLabelForm(LabelForm):
    only_this_row = forms.BooleanField(required=False, help_text="For an exception. No other row will follow it.")


class SettleForm(LabelForm):
    category = CategoryField(required=False)
    label = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)


class UndoForm(forms.Form):
    action = forms.IntegerField(min_value=1, max_value=LARGEST_ID)


class IdsField(forms.RegexField):
    def __init__(self, **options: Any) -> None:
        super().__init__(r"^[0-9]{1,18}(,[0-9]{1,18})*$", label="Rows", **options)

    def clean(self, value: Any) -> list[int]:
        ids = [int(pk) for pk in super().clean(value).split(",") if pk]
        if len(ids) > MAX_GROUP_SIZE:
            raise forms.ValidationError(f"A group holds at most {MAX_GROUP_SIZE:,} rows.")
        return ids


class RowsForm(forms.Form):
    ids = IdsField(required=False)


class GroupForm(forms.Form):
    category = CategoryField()
    ids = IdsField()
    note = NoteField(required=False)


class PartForm(forms.Form):
    """`choices` are shared by the lines of a split, to spare a query for each."""

    category = CategoryField()
    amount = MoneyField(required=False)

    def __init__(self, *args: Any, choices: Sequence[Any] = (), **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["category"].widget.choices = choices


PartFormSet = forms.formset_factory(PartForm, extra=MAX_PARTS, max_num=MAX_PARTS, absolute_max=MAX_PARTS + 1)


class NoteForm(forms.Form):
    text = NoteField(label="Note or question")
    asked_of = forms.ModelChoiceField(
        User.objects.none(), required=False, label="Ask", empty_label="Nobody: just a note"
    )

    def __init__(self, *args: Any, row: Transaction, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["asked_of"].queryset = colleagues(row.customer, of=user)  # type: ignore[attr-defined]


class TagForm(forms.Form):
    name = forms.CharField(max_length=40, label="Tag")
    remove = forms.BooleanField(required=False, widget=forms.HiddenInput)


class BulkForm(CategoryForm):
    change = forms.ChoiceField(
        label="Change",
        widget=forms.RadioSelect,
        initial="category",
        choices=CHANGES.items(),
    )
    category = CategoryField(required=False)
    tag = forms.CharField(max_length=40, required=False)
    note = NoteField(required=False)
    keep_reviewed = forms.BooleanField(required=False, label="Leave the categories that people have set")
    stamp = forms.CharField(widget=forms.HiddenInput)
    field_order = ["change"]


class RuleForm(EditForm, forms.ModelForm[Rule]):
    amount_min = MoneyField(label="Amount at least", required=False, help_text="Without its sign.")
    amount_max = MoneyField(label="Amount at most", required=False)
    category = CategoryField(label="Give them the category")
    direction = forms.ChoiceField(choices=[("", "The category's"), *Category.Direction.choices], required=False)
    counterparty = forms.CharField(
        required=False,
        max_length=100,
        widget=forms.TextInput({"list": "counterparties", "autocomplete": "off"}),
        help_text="Its name, as a transaction shows it.",
    )

    class Meta:
        model = Rule
        fields = ["customer", "text", "counterparty", "amount_min", "amount_max", "direction", "category"]

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user = user
        self.fields["category"].offer()  # type: ignore[attr-defined]
        self.initial["counterparty"] = self.initial.get("counterparty_name") or self.instance.counterparty or ""
        self._offer_customers()

    def _offer_customers(self) -> None:
        """List only the newest customers and the selected one. For any other, start a rule from its own pages."""
        field: Any = self.fields["customer"]
        field.label, field.disabled = "For", self.instance.pk is not None
        field.queryset, field.required = Customer.objects.visible_to(self.user), not self.user.has_perm(Can.SUPERVISE)
        chosen = str(self["customer"].value())
        self.selected_customer = field.queryset.filter(pk=chosen if chosen.isdecimal() else None).first()
        shown = {*field.queryset.order_by("-pk")[:MAX_CHOICES], *filter(None, [self.selected_customer])}
        everyone = [] if field.required else [("", "All customers")]
        field.widget.choices = everyone + [(customer.pk, customer.name) for customer in sorted(shown, key=str)]

    def counterparty_names(self) -> list[str]:
        """The selected customer's most frequent counterparties, for autocompletion."""
        if self.selected_customer is None:
            return []
        names = self.selected_customer.transactions.ready().exclude(counterparty=None).values_list("counterparty__name")
        return sorted(name for name, _ in names.annotate(rows=Count("pk")).order_by("-rows")[:MAX_CHOICES])

    def clean_counterparty(self) -> Counterparty | None:
        name = self.cleaned_data["counterparty"]
        if not name or name == str(self.instance.counterparty):
            return self.instance.counterparty if name else None
        rows = Transaction.objects.visible_to(self.user)
        if customer := self.cleaned_data.get("customer"):
            rows = rows.filter(customer=customer)
        named = Counterparty.objects.filter(name__iexact=name) | Counterparty.objects.filter(key=name.lower())
        for counterparty in named:
            if rows.filter(counterparty=counterparty).exists():
                return counterparty
        raise forms.ValidationError("No transaction has a counterparty of this name. Use the description instead.")


class CategoryEditForm(EditForm, forms.ModelForm[Category]):
    class Meta:
        model = Category
        fields = ["name", "code", "direction", "role", "description"]
        help_texts = {
            "code": "For files and the API. It never changes.",
            "role": "The figures of a loan case read this, not the name.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in ("code", "direction"):
            self.fields[name].disabled = not self.instance._state.adding


class CategoryMergeForm(forms.Form):
    into = CategoryField(label="Merge it into")

    def offer_targets_for(self, category: Category) -> None:
        fitting = Category.objects.active().filter(direction__in=[category.direction, Category.Direction.EITHER])
        self.fields["into"].widget.choices = [
            ("", "Choose…"),
            *fitting.exclude(pk=category.pk).values_list("pk", "name"),
        ]


class AcceptPolicyForm(EditForm, forms.Form):
    precision = forms.FloatField(
        label="Precision wanted, in per cent",
        required=False,
        help_text="Of the rows that nobody reviews, this share must be right. Leave it empty to review every row.",
    )


class SavedViewForm(forms.Form):
    name = forms.CharField(max_length=60)
    query = forms.CharField(max_length=4000, required=False)
