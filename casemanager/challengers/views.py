from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casemanager.challengers.forms import ATTRIBUTES, ChallengerForm
from casemanager.challengers.tasks import start_challenger
from casemanager.governance.model_kinds import CHALLENGED, MODEL_ADAPTERS
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted
from lending.cases.assessments import calculate_case
from lending.cases.templatetags.cases import shown
from lending.cases.views.common import visible_case
from lending.policy.scorecards import is_foreign
from lending.scoring import challenger as credit
from lending.scoring.features import FEATURES, compute_features
from ml.boosting.concepts import by_concept
from ml.boosting.model import BoostedModel, probability
from ml.boosting.reasons import reasons_for
from ml.symbolic.signals import WORDS
from ml.validation import MIN_TEST_SIZE
from transactions.alerts import challenger as fraud
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.populations import request_uses_samples

INTRO = (
    "A challenger is a few hundred small decision trees on the same features. Nobody can read it whole, so it shows "
    "how much accuracy a readable model gives up. It will not go live by itself."
)


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def train(request: UserRequest) -> HttpResponse:
    form = ChallengerForm(posted(request), initial={"beside": request.GET.get("beside")})
    if form.is_valid():
        return redirect(start_challenger(sample=request_uses_samples(request), by=request.user, **form.cleaned_data))
    return form_page(request, form, title="Train a challenger", submit="Train", intro=INTRO)


@Requires(read=Can.VIEW_ALL)
def version_panel(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, kind__in=CHALLENGED, pk=pk)
    is_fraud, importance = version.kind == fraud.KIND, version.metrics["importance"]
    titles = WORDS if is_fraud else {name: feature.title for name, feature in FEATURES.items()}
    readable, plain, *fair = (result["accuracy"] or 0 for result in version.metrics["results"])
    context = {
        "version": version,
        "is_fraud": is_fraud,
        "beside": CHALLENGED[version.kind],
        "measure": MODEL_ADAPTERS[version.kind].terms.accuracy,
        "attribute": ATTRIBUTES.get(version.settings["fair_by"]),
        "gain": plain - readable,
        "fairness_cost": plain - fair[0] if fair else None,
        "is_rough": version.metrics["tested"] < MIN_TEST_SIZE,
        "concepts": [
            (share, titles[share.leading])
            for share in by_concept(importance, fraud.CONCEPTS if is_fraud else credit.CONCEPTS)
        ],
    }
    return render(request, "challengers/version_panel.html", context)


@Requires(read=Can.VIEW_ALL)
def case_panel(request: UserRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    version = live_version(ModelVersion.Kind.CREDIT_CHALLENGER, sample=case.customer.is_sample)
    if version is None:
        return HttpResponse()
    calculation = calculate_case(case)
    assessment = calculation.assessment
    if assessment.score is None or is_foreign(version, [calculation.analysis.currency]):
        return HttpResponse()
    model = BoostedModel.from_bytes(read_version(version))
    row = credit.feature_table(compute_features(assessment.history))
    log_odds, values = model.log_odds(row), row.fill_nan(None).row(0, named=True)

    def fact(name: str) -> str:
        return f"{FEATURES[name].title.lower()}: {shown(values[name], FEATURES[name].unit)}"

    context = {
        "version": version,
        "score": credit.score_of(log_odds)[0],
        "risk": probability(log_odds)[0],
        "reasons": reasons_for(model.explain(row).values.row(0, named=True), credit.CONCEPTS, fact),
    }
    return render(request, "challengers/case_panel.html", context)
