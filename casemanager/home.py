"""The home page: what is waiting for this user."""

from django.db.models import Case, Q, When
from django.http import HttpResponse
from django.shortcuts import render

from casemanager.demo.tasks import add_first_samples
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.jobs.models import Job
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Customer, Statement
from transactions.ledger.progress import review_progress

SHOWN = 8


@Requires(read=Can.USE)
def my_work(request: UserRequest) -> HttpResponse:
    user = request.user
    # The first samples have the most to show, and the later ones only fill out the statistics.
    latest_real = Case(When(is_sample=False, then="pk")).desc(nulls_last=True)
    visible = Customer.objects.visible_to(user).order_by(latest_real, "pk")
    mine = list(visible.filter(Q(created_by=user) | Q(pk__in=user.assigned_customers.all()))[:SHOWN])
    customers = mine or list(visible[:SHOWN])
    progress = review_progress(customers)
    stopped = Statement.objects.visible_to(user).stopped().select_related("customer")
    context = {
        "customers": [(customer, progress.get(customer.pk)) for customer in customers],
        "are_mine": bool(mine),
        "stopped_statements": stopped.order_by("-pk")[:SHOWN],
        "failed_jobs": Job.objects.retriable_by(user).filter(status=Job.Status.FAILED).order_by("-pk")[:SHOWN],
        "model": live_version(ModelVersion.Kind.CLASSIFIER),
        "samples": visible.filter(is_sample=True).count(),
        "is_adding_samples": add_first_samples.jobs().unfinished().exists(),
    }
    return render(request, "home.html", context)
