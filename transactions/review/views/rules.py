from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.jobs.models import Job
from core.web.forms import cleaned, id_in_query, posted, showing_errors
from core.web.lists import list_page
from transactions.ledger.models import Transaction
from transactions.review import rules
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
        return _redirect_after_save(request, rule, rules.move(rule, up=control == "up", by=request.user))
    if control in ("on", "off"):
        return _redirect_after_save(request, rule, rules.switch(rule, on=control == "on", by=request.user))
    raise InputError("A rule can be moved up or down, or switched on or off.")


def _edit(request: UserRequest, form: RuleForm) -> HttpResponse:
    if request.htmx:
        return _preview(request, form)
    if form.is_valid():
        with showing_errors(form):
            return _redirect_after_save(request, form.instance, rules.save_rule(form.instance, by=request.user))
    return render(
        request, "review/rule.html", {"form": form, "rule": form.instance}, status=400 if form.errors else 200
    )


def _preview(request: UserRequest, form: RuleForm) -> HttpResponse:
    context: dict[str, Any] = {}
    try:
        cleaned(form)
        preview = rules.preview(form.instance, by=request.user)
        examples = Transaction.objects.filter(pk__in=preview.examples).select_related("category").order_by("-date")
        context = {"preview": preview, "examples": examples, "rule": form.instance}
    except InputError as error:
        context = {"refusal": str(error) if form["category"].data else ""}
    return render(request, "review/rule_preview.html", context)


def _redirect_after_save(request: UserRequest, rule: Rule, job: Job | None) -> HttpResponse:
    messages.success(request, "The rule is saved, and " + ("a job is applying it." if job else "applied."))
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
