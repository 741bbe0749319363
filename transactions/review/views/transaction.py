"""The review panel on a transaction's page. Each POST responds with the panel rendered again."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import trigger_client_event

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import cleaned
from transactions.ledger.models import Action, Split, Tagging, Transaction
from transactions.review import corrections, notes, undo_actions
from transactions.review.corrections import ActionResult, SplitLine
from transactions.review.forms import NoteForm, PartFormSet, RowLabelForm, TagForm
from transactions.review.history import history_of
from transactions.review.label_outcomes import LabelOutcome
from transactions.review.models import Rule

PANEL = "review-panel"


@Requires(read=Can.USE)
def panel(request: UserRequest, pk: int) -> HttpResponse:
    return _render_panel(request, pk)


@Requires(write=Can.REVIEW)
def label(request: UserRequest, pk: int) -> HttpResponse:
    def change(row: Transaction) -> ActionResult:
        params = cleaned(RowLabelForm(request.POST))
        return corrections.correct(_as_queryset(row), by=request.user, teach=not params.pop("only_this_row"), **params)

    return _change(request, pk, change, form_name="label")


@Requires(write=Can.REVIEW)
def split(request: UserRequest, pk: int) -> HttpResponse:
    def change(row: Transaction) -> ActionResult:
        filled = [form for form in PartFormSet(request.POST) if any(field.data for field in form)]
        revision = request.POST.get("revision", "")
        parts = _with_remainder([cleaned(form) for form in filled], row)
        return corrections.split(
            row, parts, by=request.user, revision=int(revision[:9]) if revision.isdecimal() else None
        )

    return _change(request, pk, change, form_name="split")


@Requires(write=Can.REVIEW)
def note(request: UserRequest, pk: int) -> HttpResponse:
    def change(row: Transaction) -> ActionResult:
        params = cleaned(NoteForm(request.POST, row=row, user=request.user))
        if params["asked_of"]:
            return ActionResult(notes.ask(row, params["text"], of=params["asked_of"], by=request.user))
        return ActionResult(notes.add_note(_as_queryset(row), params["text"], by=request.user))

    return _change(request, pk, change, form_name="note")


@Requires(write=Can.REVIEW)
def tag(request: UserRequest, pk: int) -> HttpResponse:
    def change(row: Transaction) -> ActionResult:
        params = cleaned(TagForm(request.POST))
        edit = notes.remove_tag if params["remove"] else notes.add_tag
        return ActionResult(edit(_as_queryset(row), params["name"], by=request.user))

    return _change(request, pk, change, form_name="tag")


@Requires(write=Can.REVIEW)
def undo(request: UserRequest, pk: int, action: int) -> HttpResponse:
    undone = get_object_or_404(Action.objects.visible_to(request.user), pk=action)
    return _change(request, pk, lambda row: undo_actions.undo(undone, by=request.user), form_name="")


def _with_remainder(lines: list[dict[str, Any]], row: Transaction) -> list[SplitLine]:
    """One line may leave its amount empty, and takes what the others leave."""
    given = [line["amount"] for line in lines if line["amount"] is not None]
    rest = abs(row.amount) - abs(sum(given))
    if len(given) < len(lines) - 1:
        raise InputError("Only one part can leave its amount empty.")
    if len(given) < len(lines) and rest <= 0:
        raise InputError("The other parts leave nothing for the one without an amount.")
    signed = -rest if sum(given) < 0 else rest
    return [SplitLine(line["category"], signed if line["amount"] is None else line["amount"]) for line in lines]


def _change(
    request: UserRequest, pk: int, change: Callable[[Transaction], ActionResult], *, form_name: str
) -> HttpResponse:
    """Apply `change` and render the panel. An error is shown in the panel with the user's input, or else raised."""
    in_panel = request.htmx.target == PANEL
    try:
        done = change(_row(request, pk))
    except InputError as error:
        if not in_panel:
            raise
        return _render_panel(request, pk, form_name=form_name, refusal=str(error))
    response = _render_panel(request, pk, outcome=LabelOutcome(done.action, request.user))
    if not in_panel:
        trigger_client_event(response, "notify", {"text": done.message})
    return trigger_client_event(response, "labelled", {"transaction": pk}) if done.reclassification else response


def _render_panel(request: UserRequest, pk: int, *, form_name: str = "", **shown: Any) -> HttpResponse:
    row, user = _row(request, pk), request.user
    data = {form_name: request.POST}
    parts = list(Split.in_force().filter(transaction=row).select_related("category").order_by("pk"))
    label = {"category": None if parts else row.category_id} | (request.POST.dict() if form_name == "label" else {})
    part_initial = [{"category": part.category_id, "amount": abs(part.amount)} for part in parts]
    label_form = RowLabelForm(initial=label | {"revision": row.revision}, amount=row.amount)
    choices = label_form.fields["category"].widget.choices
    context = {
        "row": row,
        "parts": parts,
        "typed": form_name,
        "rule": row.rule_id and Rule.objects.filter(pk=row.rule_id).first(),
        "tags": Tagging.in_force().filter(transaction=row).values_list("name", flat=True).distinct(),
        "history": [(event, undo_actions.may_undo(user, event.action)) for event in history_of(row)],
        "label_form": label_form,
        "part_forms": PartFormSet(data.get("split"), initial=part_initial, form_kwargs={"choices": choices}),
        "note_form": NoteForm(data.get("note"), row=row, user=user),
    }
    return render(request, "review/transaction_panel.html", context | shown)


def _row(request: UserRequest, pk: int) -> Transaction:
    rows = Transaction.objects.visible_to(request.user)
    return get_object_or_404(rows.select_related("customer", "category", "predicted", "label__action__by"), pk=pk)


def _as_queryset(row: Transaction) -> QuerySet[Transaction]:
    return Transaction.objects.filter(pk=row.pk)
