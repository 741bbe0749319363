from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from transactions.access.guards import Requires, UserRequest
from transactions.access.roles import Can
from transactions.learning.models import ModelVersion


@Requires(read=Can.VIEW_ALL)
def version_detail(request: UserRequest, pk: int) -> HttpResponse:
    return render(request, "learning/version.html", {"version": get_object_or_404(ModelVersion, pk=pk)})
