"""Pages for scorecard versions, fitting a new one, and importing the loan outcomes that it is fitted to."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import form_page, posted, showing_errors
from lending.cases import charts, forms, outcomes, tasks
from lending.cases.models import Case
from lending.cases.scorecard_training import loans_with_outcomes
from lending.policy.scorecards import live_scorecard, scorecard_of
from lending.scoring.features import FEATURES
from lending.scoring.fit_scorecard import MIN_LOANS_PER_OUTCOME
from transactions.learning.models import ModelVersion
from transactions.ledger.populations import population_context, request_uses_samples

SCORECARDS = ModelVersion.objects.filter(kind=ModelVersion.Kind.SCORECARD)


@Requires(read=Can.VIEW_ALL)
def scorecard(request: UserRequest, pk: int | None = None) -> HttpResponse:
    """Show one scorecard version, or the live one if `pk` is None."""
    population = population_context(request)
    version = live_scorecard(sample=population["sample"]) if pk is None else get_object_or_404(SCORECARDS, pk=pk)
    if version and pk:
        population = {"sample": version.is_sample}
    sample = population["sample"]
    card, loans = scorecard_of(version), loans_with_outcomes(sample=sample)
    count, defaults = loans.count(), loans.filter(outcome=Case.Outcome.DEFAULTED).count()
    curves = sorted(card.curves.items(), key=lambda item: min(item[1].points) - max(item[1].points))
    context = {
        "version": version,
        "card": card,
        "curves": [
            (FEATURES[name], max(one.points) - min(one.points), charts.curve(name, one)) for name, one in curves
        ],
        "versions": SCORECARDS.filter(is_sample=sample).order_by("-pk"),
        "loans": count,
        "defaults": defaults,
        "can_fit": min(defaults, count - defaults) >= MIN_LOANS_PER_OUTCOME,
        "least": MIN_LOANS_PER_OUTCOME,
        **population,
    }
    return render(request, "cases/scorecard.html", context)


@Requires(write=Can.TRAIN)
def fit(request: UserRequest) -> HttpResponse:
    return redirect(tasks.fit_scorecard.enqueue(by=request.user, sample=request_uses_samples(request)))


@Requires(read=Can.TRAIN, write=Can.TRAIN)
def import_outcomes(request: UserRequest) -> HttpResponse:
    form = forms.OutcomesForm(posted(request), request.FILES or None)
    if form.is_valid():
        with showing_errors(form):
            added, updated, unchanged = outcomes.import_outcomes(form.cleaned_data["file"], by=request.user)
            messages.success(request, f"{added:,} past loans added, {updated:,} updated and {unchanged:,} unchanged.")
            return redirect("cases:scorecard_in_use")
    intro = (
        "One row for each loan, with the columns customer (a name or ABN), date, amount, term_months, defaulted "
        "(yes or no), and rate or monthly_repayment. A loan that already has a case needs only application_id and "
        "defaulted. Import each customer's statements first.\n\n"
        "Columns such as sex and age are stored apart, to measure fairness, and never reach a model."
    )
    return form_page(request, form, title="Import loan outcomes", submit="Import", intro=intro)
