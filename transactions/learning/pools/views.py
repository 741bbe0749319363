from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.audit.trail import record
from core.web.forms import form_page, posted, showing_errors
from ml.pools.entries import Entries, subject_in_words
from transactions.learning import tasks
from transactions.learning.models import ImportedPool, PoolDraw
from transactions.learning.pools import budget, draws, imports
from transactions.learning.pools.forms import PoolDrawForm, PoolImportForm
from transactions.ledger.categories import category_names

DRAW_INTRO = """A draw summarises which categories your people give to widely shared counterparties, with noise \
added so that no one customer can be made out. You will read it before it can leave.

It spends its epsilon at once and for good, even if you never release it. The budget has {left:g} left."""


@Requires(read=Can.VIEW_ALL)
def pool_list(request: UserRequest) -> HttpResponse:
    context = {
        "pools": ImportedPool.objects.visible_to(request.user).order_by("-pk"),
        "draws": PoolDraw.objects.order_by("-pk"),
        "spent": budget.spent(),
        "left": budget.remaining_epsilon(),
        "budget": settings.PRIVACY_BUDGET,
    }
    return render(request, "learning/pools.html", context)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def new_draw(request: UserRequest) -> HttpResponse:
    form = PoolDrawForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            return redirect(tasks.start_draw(by=request.user, **form.cleaned_data))
    intro = DRAW_INTRO.format(left=budget.remaining_epsilon())
    return form_page(request, form, title="Draw a private summary", submit="Draw it", intro=intro)


@Requires(read=Can.VIEW_ADMIN, write=Can.ADMINISTER)
def draw_detail(request: UserRequest, pk: int) -> HttpResponse:
    draw = get_object_or_404(PoolDraw, pk=pk)
    if request.method == "POST":
        ticked = set(request.POST.getlist("without"))
        draws.release_draw(draw, without={at for at in range(len(draw.entries)) if str(at) in ticked}, by=request.user)
        messages.success(request, f"{draw} is released. Download it, and send it to the other lenders.")
        return redirect(draw)
    return render(request, "learning/pool_draw.html", {"draw": draw, "entries": _described(draw.entries)})


@Requires(read=Can.ADMINISTER)
def download(request: UserRequest, pk: int) -> HttpResponse:
    draw = get_object_or_404(PoolDraw, pk=pk)
    headers = {"Content-Disposition": content_disposition_header(True, f"pool-{draw.pk}.json")}
    response = HttpResponse(draws.pool_file(draw), content_type="application/json", headers=headers)
    record("export", draw, by=request.user, what="pool", format="json")
    return response


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def import_pool(request: UserRequest) -> HttpResponse:
    form = PoolImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            pool, is_new = imports.import_pool(by=request.user, **form.cleaned_data)
            messages.success(request, f"{pool} is imported." if is_new else f"You already have this, as “{pool.name}”.")
            return redirect(pool)
    intro = "The next classifier that you train learns from it. Your own labels always come first."
    return form_page(request, form, title="Import a pool", submit="Import", intro=intro)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def pool_detail(request: UserRequest, pk: int) -> HttpResponse:
    pool = get_object_or_404(ImportedPool.objects.visible_to(request.user), pk=pk)
    if request.method == "POST":
        imports.withdraw_pool(pool, by=request.user)
        messages.success(request, f"{pool} is withdrawn. No classifier that holds it can go live from now on.")
        return redirect(pool)
    versions = imports.versions_using(pool)
    context = {
        "pool": pool,
        "entries": _described(pool.entries),
        "unknown": imports.unknown_categories(pool),
        "versions": versions,
        "is_in_live_model": any(version.is_live for version in versions),
    }
    return render(request, "learning/pool.html", context)


def _described(entries: Entries) -> list[dict[str, Any]]:
    names = category_names()
    return [
        entry | {"subject": subject_in_words(entry), "category": names.get(entry["category"], entry["category"])}
        for entry in entries
    ]
