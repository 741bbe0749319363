from typing import cast

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned, form_page, id_in_query, posted, showing_errors
from ml.trials import Measure, detectable_effect
from transactions.ledger.neighbours import neighbouring_rows
from transactions.ledger.populations import population_context
from transactions.trials import lifecycle
from transactions.trials.assignment import default_arm
from transactions.trials.display import result_tables
from transactions.trials.forms import ArmForm, SettledLabelForm, TrialForm
from transactions.trials.models import Arm, Trial, TrialDecision

MAX_SHOWN = 50
INTRO = (
    "Each item is shown in one arm, at random, and the reviewers are told that a trial is on. An analyst then settles "
    "each item's label from the data alone. Nothing here can be changed later, and there are no results until the end."
)


@Requires(read=Can.VIEW_ALL)
def trial_list(request: UserRequest) -> HttpResponse:
    context = population_context(request)
    trials = Trial.objects.visible_to(request.user).filter(is_sample=context["sample"])
    context |= {
        "trials": trials.annotate(decided=Count("decisions")).order_by("-pk")[:MAX_SHOWN],
        "defaults": [(one.label, default_arm(one, sample=context["sample"]).label) for one in Trial.Subject],
    }
    return render(request, "trials/list.html", context)


@Requires(read=Can.ADMINISTER, write=Can.ADMINISTER)
def new_trial(request: UserRequest) -> HttpResponse:
    form, sample = TrialForm(posted(request)), population_context(request)["sample"]
    if form.is_valid():
        with showing_errors(form):
            return redirect(lifecycle.start_trial(sample=sample, by=request.user, **form.cleaned_data))
    title = "Start a trial on the sample customers" if sample else "Start a trial"
    return form_page(request, form, title=title, submit="Start the trial", intro=INTRO)


@Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
def trial_detail(request: UserRequest, pk: int) -> HttpResponse:
    trial = get_object_or_404(Trial.objects.visible_to(request.user), pk=pk)
    if "stop" in request.POST:
        lifecycle.stop_trial(trial, by=request.user)
        messages.success(request, f"{trial} is stopped.")
        return redirect(trial)
    if request.method == "POST":
        arm = cleaned(ArmForm(request.POST))["arm"]
        lifecycle.adopt_arm(trial, arm, by=request.user)
        messages.success(request, f"The default is now: {arm.label.lower()}.")
        return redirect(trial)
    default, arms = default_arm(trial.subject, sample=trial.is_sample), len(trial.arms)
    context = {
        "trial": trial,
        "arms": [Arm(arm) for arm in trial.arms],
        "decided": trial.decisions.count(),
        "settled": trial.decisions.exclude(settled="").count(),
        "to_settle": trial.decisions.to_settle_by(request.user).count(),
        "detectable": detectable_effect(cast(Measure, trial.measure), per_arm=trial.size // arms, arms=arms) * 100,
        "tables": result_tables(trial),
        "default": default,
        "form": ArmForm(initial={"arm": default if trial.best_arm is None else trial.best_arm}),
    }
    return render(request, "trials/detail.html", context)


@Requires(read=Can.SUPERVISE, write=Can.SUPERVISE)
def settle(request: UserRequest) -> HttpResponse:
    """One item at a time, with no sign of its arm, the model's answer or the reviewer's."""
    waiting = TrialDecision.objects.to_settle_by(request.user).select_related("trial", "transaction__customer")
    if request.method == "POST":
        decision = get_object_or_404(TrialDecision, pk=id_in_query(request, "item"))
        answer = cleaned(SettledLabelForm(request.POST, decision=decision))["answer"]
        lifecycle.settle_decision(decision, answer, by=request.user)
        if answer != decision.answer:
            text = (
                'Saved. The reviewer answered otherwise, and their label stands unless you <a href="{}">change it</a>.'
            )
            messages.info(request, format_html(text, decision.transaction.get_absolute_url()))
        return redirect("trials:settle")
    if (first := waiting.order_by("pk").first()) is None:
        return render(request, "trials/settle.html")
    context = {
        "decision": first,
        "row": first.transaction,
        "left": waiting.count(),
        "form": SettledLabelForm(None, decision=first),
        "nearby": [(other, other == first.transaction) for other in neighbouring_rows(first.transaction)],
    }
    return render(request, "trials/settle.html", context)


@Requires(read=Can.SUPERVISE)
def home_panel(request: UserRequest) -> HttpResponse:
    left = TrialDecision.objects.to_settle_by(request.user).count()
    return render(request, "trials/home_panel.html", {"left": left}) if left else HttpResponse()
