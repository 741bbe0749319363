"""Correcting a waiting PDF or picture beside its pages."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import MoneyField, cleaned, id_in_query, posted
from transactions.formats.corrections import BalanceCorrection, RowCorrection, RowValues, total_of
from transactions.formats.finalise import standard_text
from transactions.imports.correct_rows import (
    PageRow,
    check_revision,
    correct_page,
    revision_of,
    rows_on_page,
    stated_balances,
)
from transactions.imports.views.sources import box, waiting_reading
from transactions.imports.views.statements import visible_statement
from transactions.ledger.models import Statement

BLANK_ROWS = 3


class RevisionForm(forms.Form):
    revision = forms.IntegerField()


class BalancesForm(forms.Form):
    """A balance that was read may be changed but not cleared, since the rows would then be checked against nothing."""

    def __init__(self, *args: Any, stated: list[BalanceCorrection]) -> None:
        super().__init__(*args)
        self.stated = {f"{one.end}-{one.account}": one for one in stated}
        for name, one in self.stated.items():
            label = f"{one.end.capitalize()} balance"
            self.fields[name] = MoneyField(label=label, initial=one.now, required=one.was is not None)

    def balances(self) -> list[BalanceCorrection]:
        return [one._replace(now=self.cleaned_data[name]) for name, one in self.stated.items()]


class RowForm(forms.Form):
    line = forms.IntegerField(required=False, widget=forms.HiddenInput)
    date = forms.DateField()
    description = forms.CharField(max_length=1000, required=False)
    amount = MoneyField()
    balance = MoneyField(required=False)
    remove = forms.BooleanField(required=False)

    def __init__(self, *args: Any, accounts: list[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if len(accounts) > 1 and self.empty_permitted:
            self.fields["account"] = forms.TypedChoiceField(choices=enumerate(accounts), coerce=int, initial=0)

    def row(self) -> PageRow:
        given = self.cleaned_data
        values = RowValues(given["date"], standard_text(given["description"]), given["amount"], given["balance"])
        return PageRow(given["line"], given.get("account", 0), None if given["remove"] else values)


RowFormSet = forms.formset_factory(RowForm, extra=BLANK_ROWS)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def correct(request: UserRequest, pk: int) -> HttpResponse:
    """One page at a time. With no `?page=`, it opens at the first row whose balance does not tie."""
    statement = visible_statement(request, pk)
    if statement.status != Statement.Status.WAITING:
        messages.warning(request, "This statement no longer waits, so its rows cannot be corrected.")
        return redirect(statement)
    reading = waiting_reading(statement)
    if not (reading and (document := reading.source) and reading.accounts):
        raise Http404
    breaks = {one.line for one in reading.breaks}
    doubtful = document.places.get(min(breaks, default=0))
    page = min(id_in_query(request, "page") or (doubtful.page if doubtful else 1), document.page_count)
    rows = rows_on_page(statement, reading, page)
    names = [" ".join(filter(None, [one.name, one.account, one.currency])) for one in reading.accounts]
    formset = RowFormSet(posted(request), initial=list(map(_initial, rows)), form_kwargs={"accounts": names})
    revision = cleaned(RevisionForm(request.POST))["revision"] if formset.is_bound else revision_of(statement)
    check_revision(statement, revision)
    ends = BalancesForm(posted(request), stated=stated_balances(statement, reading))
    if formset.is_valid() and ends.is_valid():
        given = [form.row() for form in formset if form.cleaned_data]
        correct_page(statement, reading, page, given, ends.balances(), revision=revision, by=request.user)
        turn = {"previous": max(page - 1, 1), "next": page + 1}.get(request.POST.get("then", ""), page)
        return redirect(statement if request.POST.get("then") == "preview" else f"{request.path}?page={turn}")
    accounts = [
        {
            "name": names[at],
            "ends": [ends[f"opening-{at}"], ends[f"closing-{at}"]],
            "total": total_of(reading, summary),
        }
        for at, summary in enumerate(reading.accounts)
    ]
    lines = [
        {
            "form": form,
            "row": row,
            "is_broken": row and row.line in breaks,
            "box": box(document.places[row.line]) if row and row.line in document.places else None,
        }
        for form, row in zip(formset, [*rows, *[None] * len(formset.forms)], strict=False)
    ]
    context = {
        "statement": statement,
        "page": page,
        "page_count": document.page_count,
        "formset": formset,
        "revision": revision,
        "lines": lines,
        "accounts": accounts,
        "breaks": len(breaks),
    }
    return render(request, "statements/correct.html", context)


def _initial(row: RowCorrection) -> dict[str, Any]:
    values = row.now or row.was
    return {"line": row.line, "remove": not row.now, **(values._asdict() if values else {})}
