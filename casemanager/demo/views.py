from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from casemanager.demo import tasks
from core.access.guards import Requires, UserRequest
from core.access.roles import Can


@Requires(write=Can.ADMINISTER)
def remove_samples(request: UserRequest) -> HttpResponse:
    tasks.remove_samples(by=request.user)
    messages.success(request, "The samples are gone, and will not come back.")
    return redirect("home")
