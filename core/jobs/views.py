from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.jobs import registry
from core.jobs.filters import JobFilter
from core.jobs.models import Job
from core.jobs.tables import JobTable
from core.web.lists import list_page


@Requires(read=Can.USE)
def job_list(request: UserRequest) -> HttpResponseBase:
    jobs = Job.objects.visible_to(request.user).select_related("created_by")
    depths = Job.objects.depths() if request.user.has_perm(Can.VIEW_ALL) else []
    filters = JobFilter(request.GET, jobs)
    return list_page(request, "jobs/list.html", filters=filters, table=JobTable, context={"depths": depths})


@Requires(read=Can.USE)
def job_detail(request: UserRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    return render(request, "jobs/detail.html", {"job": job})


@Requires(read=Can.USE)
def job_progress(request: UserRequest, pk: int) -> HttpResponse:
    """The polled progress bar. When done, `?then=refresh` reloads the page and `?then=open` opens the result."""
    job = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    then = request.GET.get("then", "")
    if job.status == Job.Status.DONE and then == "open" and job.result_url:
        return HttpResponseClientRedirect(job.result_url)
    if job.status == Job.Status.DONE and then == "refresh":
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job, "then": then})


@Requires(write=Can.CHANGE)
def job_retry(request: UserRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.retriable_by(request.user), pk=pk)
    registry.retry(job, by=request.user)
    return redirect(job)
