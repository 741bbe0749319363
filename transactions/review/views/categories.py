from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from transactions.ledger.models import Category, Transaction
from transactions.review import categories
from transactions.review.forms import CategoryEditForm, CategoryMergeForm
from transactions.review.models import Rule

MAX_COUNTED_ROWS = 100_000
ADMIN_ONLY = Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)


@Requires(read=Can.USE)
def category_list(request: UserRequest) -> HttpResponse:
    shown = Category.objects.select_related("merged_into").order_by("is_retired", "direction", "name")
    return render(request, "review/categories.html", {"categories": shown})


@Requires(read=Can.USE)
def category_detail(request: UserRequest, code: str) -> HttpResponse:
    category = get_object_or_404(Category, pk=code)
    absorbed = Category.objects.filter(merged_into=category)
    context = {"category": category, "history": categories.history_of(category), "absorbed": absorbed}
    return render(request, "review/category.html", context)


@ADMIN_ONLY
def category_edit(request: UserRequest, code: str | None = None) -> HttpResponse:
    form = CategoryEditForm(posted(request), instance=get_object_or_404(Category, pk=code) if code else None)
    if form.is_valid():
        with showing_errors(form):
            return redirect("review:category", categories.save_category(form.instance, by=request.user).code)
    return form_page(request, form, title="Edit category" if code else "New category", submit="Save category")


@ADMIN_ONLY
def category_merge(request: UserRequest, code: str) -> HttpResponse:
    category, form = get_object_or_404(Category, pk=code), CategoryMergeForm(posted(request))
    form.offer_targets_for(category)
    if form.is_valid():
        with showing_errors(form):
            return redirect(categories.merge(category, into=form.cleaned_data["into"], by=request.user))
    intro = f"{_usage(category)} They all move, and each row's history keeps the old name. You can restore it later."
    return form_page(request, form, title=f"Merge {category}", submit="Merge", intro=intro, danger=True)


@ADMIN_ONLY
def category_retire(request: UserRequest, code: str) -> HttpResponse:
    category = get_object_or_404(Category, pk=code)
    if request.method == "POST":
        return redirect(categories.retire(category, by=request.user))
    intro = (
        f"{_usage(category)} Rows that people gave this category keep it. The others are classified again, and its "
        "rules are switched off. You can restore it later."
    )
    return form_page(request, forms.Form(), title=f"Retire {category}", submit="Retire", intro=intro, danger=True)


@Requires(write=Can.ADMINISTER)
def category_restore(request: UserRequest, code: str) -> HttpResponse:
    if job := categories.restore(get_object_or_404(Category, pk=code), by=request.user):
        return redirect(job)
    messages.success(request, "The category can be given again. Its rules stay off until somebody switches them on.")
    return redirect("review:category", code)


def _usage(category: Category) -> str:
    rows = Transaction.objects.filter(category=category)[: MAX_COUNTED_ROWS + 1].count()
    rules = Rule.objects.current().filter(category=category).count()
    counted = f"more than {MAX_COUNTED_ROWS:,}" if rows > MAX_COUNTED_ROWS else f"{rows:,}"
    return f"Transactions with this category: {counted}. Rules: {rules:,}."
