from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import cleaned, id_in_query, posted, showing_errors
from core.web.lists import list_page
from transactions.ledger.models import Transaction
from transactions.review import rule_preview, rules
from transactions.review.filters import RuleFilter
from transactions.review.forms import RuleForm
from transactions.review.models import Rule
from transactions.review.rule_suggestions import suggest_rules
from transactions.review.tables import RuleTable


@Requires(read=Can.USE)
def rule_list(request: UserRequest) -> HttpResponseBase:
    visible = Rule.objects.visible_to(request.user).select_related("customer", "counterparty", "category")
    filters = RuleFilter(request.GET, visible.in_order())
    customer = filters.form.cleaned_data["customer"] if filters.is_valid() else None
    suggestions = suggest_rules(request.user, customer=customer) if request.user.has_perm(Can.REVIEW) else []
    context = {"suggestions": suggestions, "customer": customer}
    return list_page(request, "review/rules.html", filters=filters, table=RuleTable, context=context)


@Requires(read=Can.REVIEW, write=Can.REVIEW)
def rule_new(request: UserRequest) -> HttpResponse:
    return _edit(request, RuleForm(posted(request), initial=_initial_values(request), user=request.user))


@Requires(read=Can.USE, write=Can.REVIEW)
def rule_detail(request: UserRequest, pk: int) -> HttpResponse:
    rule = get_object_or_404(Rule.objects.visible_to(request.user), pk=pk)
    if request.method == "GET" and not rules.may_change(request.user, rule):
        return render(request, "review/rule.html", {"rule": rule})
    return _edit(request, RuleForm(posted(request), instance=rule, user=request.user))


@Requires(write=Can.REVIEW)
def rule_control(request: UserRequest, pk: int) -> HttpResponse:
    rule, control = get_object_or_404(Rule.objects.visible_to(request.user), pk=pk), request.POST.get("control")
    if control in ("up", "down"):
        if result := rules.move(rule, up=control == "up", by=request.user):
            return _report(request, rule, f"The rule is moved {control}.", result)
        return _report(request, rule, f"The rule is already {'first' if control == 'up' else 'last'}.")
    if control in ("on", "off"):
        result = rules.switch(rule, on=control == "on", by=request.user)
        return _report(request, rule, f"The rule is switched {control}.", result)
    raise InputError("A rule can be moved up or down, or switched on or off.")


def _edit(request: UserRequest, form: RuleForm) -> HttpResponse:
    if request.htmx:
        return _preview(request, form)
    if form.is_valid():
        with showing_errors(form):
            result = rules.save_rule(form.instance, by=request.user)
            if form.instance.is_active:
                return _report(request, form.instance, "The rule is saved.", result)
            return _report(request, form.instance, "The rule is saved. It is switched off, so it changes no rows.")
    return render(
        request, "review/rule.html", {"form": form, "rule": form.instance}, status=400 if form.errors else 200
    )


def _preview(request: UserRequest, form: RuleForm) -> HttpResponse:
    context: dict[str, Any] = {}
    try:
        cleaned(form)
        preview = rule_preview.preview(form.instance, by=request.user)
        examples = Transaction.objects.filter(pk__in=preview.examples).select_related("category").order_by("-date")
        context = {"preview": preview, "examples": examples, "rule": form.instance}
    except InputError as error:
        context = {"refusal": str(error) if form["category"].data else ""}
    return render(request, "review/rule_preview.html", context)


def _report(request: UserRequest, rule: Rule, text: str, result: rules.RuleResult | None = None) -> HttpResponse:
    if result and result.job:
        text += " A job is applying the change to every customer, and its count will be under Jobs."
    elif result:
        text += f" It released {result.released:,} row{pluralize(result.released)}." if result.released else ""
        text += f" {result.moved:,} row{pluralize(result.moved)} changed category."
    messages.success(request, text)
    return redirect(reverse("review:rules") + (f"?customer={rule.customer_id}" if rule.customer_id else ""))


def _initial_values(request: UserRequest) -> dict[str, Any]:
    """Links fill in a new rule, from a transaction or from a suggestion."""
    if not (pk := id_in_query(request, "transaction")):
        return request.GET.dict()
    row = get_object_or_404(Transaction.objects.visible_to(request.user), pk=pk)
    return {
        "customer": row.customer_id,
        "counterparty_name": row.counterparty,
        "text": "" if row.counterparty_id else row.description[:200],
        "direction": "out" if row.amount < 0 else "in",
        "category": row.category_id,
    }
