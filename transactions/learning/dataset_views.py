from datetime import date

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from core.web.lists import list_page
from transactions.learning import dataset_files, datasets, tasks
from transactions.learning.filters import DatasetFilter
from transactions.learning.forms import DatasetImportForm, FreezeForm, freeze_arguments
from transactions.learning.labelled_rows import FROM_FILE
from transactions.learning.models import Dataset
from transactions.learning.tables import DatasetTable
from transactions.ledger.categories import category_names
from transactions.ledger.models import Action


@Requires(read=Can.VIEW_ALL)
def dataset_list(request: UserRequest) -> HttpResponseBase:
    filters = DatasetFilter(request.GET, Dataset.objects.select_related("created_by"))
    return list_page(request, "learning/datasets.html", filters=filters, table=DatasetTable)


@Requires(read=Can.VIEW_ALL)
def dataset_detail(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    names, counts = category_names(), dataset.summary["categories"]
    before = dataset.previous.summary["categories"] if dataset.previous else {}
    sources = dict(Action.Kind.choices) | {FROM_FILE: "An imported dataset"}
    codes = sorted({*counts, *before}, key=lambda code: (-counts.get(code, 0), code))
    context = {
        "dataset": dataset,
        "balance": [
            (code, names.get(code, code), counts.get(code, 0), counts.get(code, 0) - before.get(code, 0))
            for code in codes
        ],
        "dates": list(map(date.fromisoformat, dataset.summary["dates"])),
        "largest": max(counts.values(), default=1),
        "sources": [
            (sources.get(source, source), count) for source, count in sorted(dataset.summary["sources"].items())
        ],
    }
    return render(request, "learning/dataset.html", context)


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def freeze(request: UserRequest) -> HttpResponse:
    form = FreezeForm(posted(request))
    if form.is_valid():
        with showing_errors(form):
            return redirect(tasks.freeze_dataset.enqueue(by=request.user, **freeze_arguments(form.cleaned_data)))
    intro = "A dataset holds the labels that people gave, as they stand now. Later changes do not reach it."
    return form_page(request, form, title="Freeze a dataset", submit="Freeze", intro=intro)


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def import_dataset(request: UserRequest) -> HttpResponse:
    form = DatasetImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            return redirect(dataset_files.import_dataset(by=request.user, **form.cleaned_data))
    return form_page(request, form, title="Import a dataset", submit="Import")


@Requires(read=Can.VIEW_ALL)
def export(request: UserRequest, pk: int) -> HttpResponseBase:
    return dataset_files.export(get_object_or_404(Dataset, pk=pk), by=request.user)


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def discard(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=pk)
    if request.method == "POST":
        datasets.discard(dataset, by=request.user)
        messages.success(request, f"Dataset {pk} is discarded.")
        return redirect("learning:datasets")
    intro = f"Its copy of {dataset.rows:,} labels will be deleted. No transaction changes."
    return form_page(request, Form(), title=f"Discard dataset {pk}", submit="Discard", intro=intro, danger=True)
