from typing import Any

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.errors import InputError
from core.web.forms import cleaned, form_page, posted
from core.web.lists import filtered, list_page
from ml.validation import MIN_TEST_SIZE
from transactions.learning import charts, tasks
from transactions.learning.datasets import new_corrections
from transactions.learning.filters import HeldOutFilter, VersionFilter
from transactions.learning.forms import CompareForm, DescribeForm, TrainForm
from transactions.learning.live import live_version
from transactions.learning.models import Comparison, ImportedPool, ModelVersion
from transactions.learning.shadow import set_shadow, shadow_metrics
from transactions.learning.tables import VersionTable
from transactions.learning.versions import describe_version
from transactions.ledger.categories import category_names
from transactions.ledger.models import Transaction
from transactions.ledger.populations import only_samples_are_labelled

MAX_LINKED = 300
VERSIONS = ModelVersion.objects.select_related("dataset", "owner", "created_by")
MEASURES = {
    "accuracy": "Accuracy",
    "auto95": "Share that can be accepted unseen at 95% precision",
    "macro_f1": "Mean F1 of the categories",
    "kappa": "Cohen's kappa",
    "ece": "Calibration error (lower is better)",
}


@Requires(read=Can.VIEW_ALL)
def version_list(request: UserRequest) -> HttpResponseBase:
    sample = only_samples_are_labelled()
    context = {
        "live": live_version(ModelVersion.Kind.CLASSIFIER),
        "corrections": new_corrections(sample=sample),
        "sample": sample,
        "jobs": tasks.train_classifier.jobs().unfinished(),
    }
    filters = VersionFilter(request.GET, VERSIONS.defer("settings"))
    return list_page(request, "learning/versions.html", filters=filters, table=VersionTable, context=context)


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def train(request: UserRequest) -> HttpResponse:
    form = TrainForm(posted(request), initial={"dataset": request.GET.get("dataset")})
    if form.is_valid():
        return redirect(tasks.start_training(by=request.user, **form.cleaned_data))
    intro = "It learns from the dataset, any pools and the starter's simulated rows. It will not go live by itself."
    return form_page(request, form, title="Train a classifier", submit="Train", intro=intro)


@Requires(read=Can.VIEW_ALL)
def version_detail(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(VERSIONS, pk=pk)
    context: dict[str, Any] = {"version": version}
    if version.is_classifier:
        others = ModelVersion.objects.classifiers().exclude(pk=pk)
        live = live_version(ModelVersion.Kind.CLASSIFIER, sample=version.is_sample)
        context |= held_out_context(version) | {
            "others": others.order_by("-pk").only("kind", "number", "status"),
            "usual_other": live,
            "comparisons": version.comparisons.select_related("old", "new")
            .defer("fixed", "broken")
            .order_by("-pk")[:5],
            "shadow": shadow_metrics(version),
            "pools": ImportedPool.objects.filter(pk__in=version.settings.get("pools", [])).defer("entries"),
        }
    return render(request, "learning/version.html", context)


def held_out_context(version: ModelVersion) -> dict[str, Any]:
    """The context of learning/held_out.html."""
    if not (figures := version.metrics):
        return {}
    names = category_names()

    def link(**filters: Any) -> str:
        return reverse("learning:held_out_rows", args=[version.pk], query=filters)

    return {
        "figures": figures,
        "too_few": figures["rows"] < MIN_TEST_SIZE,
        "categories": [
            one | {"name": names.get(one["category"], one["category"])}
            for one in sorted(figures["per_category"], key=lambda one: -one["support"])
        ],
        "confusion": charts.confusion(figures["confusion"], names, link),
        "calibration": charts.calibration({f"Version {version.number}": figures["calibration"]}, link),
    }


@Requires(read=Can.VIEW_ALL)
def held_out_rows(request: UserRequest, pk: int) -> HttpResponse:
    return _redirect_to_rows(
        filtered(HeldOutFilter(request.GET, get_object_or_404(ModelVersion, pk=pk).held_out.all()))
    )


@Requires(read=Can.VIEW_ALL, write=Can.TRAIN)
def shadow(request: UserRequest, pk: int) -> HttpResponse:
    """POST turns shadow mode on or off. GET lists the latest rows on which it disagreed with the live model."""
    version = get_object_or_404(ModelVersion, pk=pk)
    if request.method != "POST":
        return _redirect_to_rows(version.shadow.exclude(predicted=F("live_predicted")))
    set_shadow(version, on="on" in request.POST, by=request.user)
    return redirect(version)


def _redirect_to_rows(predictions: Any) -> HttpResponse:
    ids = predictions.exclude(transaction_id=None).order_by("-pk").values_list("transaction_id", flat=True)[:MAX_LINKED]
    if not ids:
        raise InputError("None of these rows is a stored transaction. Those of an imported dataset are in its export.")
    return redirect(reverse("ledger:transactions") + "?ids=" + ",".join(map(str, ids)))


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def describe(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    form = DescribeForm(posted(request), initial={"owner": version.owner, "purpose": version.purpose})
    if form.is_valid():
        describe_version(version, by=request.user, **form.cleaned_data)
        messages.success(request, "The owner and purpose are saved.")
        return redirect(version)
    return form_page(request, form, title=f"Owner and purpose of {str(version).lower()}", submit="Save")


@Requires(write=Can.PROMOTE)
def reclassify(request: UserRequest, pk: int) -> HttpResponse:
    return redirect(tasks.start_reclassifying(get_object_or_404(ModelVersion, pk=pk), by=request.user))


@Requires(write=Can.TRAIN)
def compare(request: UserRequest, pk: int) -> HttpResponse:
    new = get_object_or_404(ModelVersion, pk=pk)
    return redirect(tasks.start_comparison(cleaned(CompareForm(request.POST))["old"], new, by=request.user))


@Requires(read=Can.VIEW_ALL)
def comparison_detail(request: UserRequest, pk: int) -> HttpResponse:
    comparison = get_object_or_404(Comparison.objects.select_related("old", "new"), pk=pk)
    names, old, new = category_names(), comparison.figures["old"], comparison.figures["new"]
    stored = Transaction.objects.select_related("customer").in_bulk(
        row[0] for row in (*comparison.fixed, *comparison.broken) if row[0]
    )

    def listed(rows: list[list[Any]]) -> list[tuple[Any, ...]]:
        return [(stored[row], *(names.get(code, code) for code in codes)) for row, *codes in rows if row in stored]

    f1_before = {one["category"]: one["f1"] for one in old["per_category"]}
    categories = [
        (names.get(code, code), one["support"], f1_before[code], one["f1"], one["f1"] - f1_before[code])
        for one in new["per_category"]
        if (code := one["category"]) and one["support"]
    ]
    bands = {
        f"Version {comparison.old.number}": old["calibration"],
        f"Version {comparison.new.number}": new["calibration"],
    }
    context = {
        "comparison": comparison,
        "figures": comparison.figures,
        "measures": [(title, old[name], new[name], new[name] - old[name]) for name, title in MEASURES.items()],
        "categories": sorted(categories, key=lambda row: row[-1]),
        "calibration": charts.calibration(bands),
        "changes": [
            ("Broken", comparison.figures["broken"], listed(comparison.broken)),
            ("Fixed", comparison.figures["fixed"], listed(comparison.fixed)),
        ],
    }
    return render(request, "learning/comparison.html", context)
