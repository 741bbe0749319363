from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from casemanager.governance.promotion import promote, roll_back
from transactions.access.guards import Requires, UserRequest
from transactions.access.roles import Can
from transactions.learning.models import ModelVersion


@Requires(read=Can.VIEW_ALL, write=Can.PROMOTE)
def promotion_panel(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if request.method == "POST":
        change = roll_back if "roll_back" in request.POST else promote
        change(version, by=request.user, reason=request.POST.get("reason", ""))
        return HttpResponseClientRefresh()
    return render(request, "governance/promotion_panel.html", {"version": version})
