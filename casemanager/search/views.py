from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from casemanager.search.matches import MAX_LENGTH, find_matches
from core.access.guards import Requires, UserRequest
from core.access.roles import Can
from core.web.forms import cleaned


class SiteSearchForm(forms.Form):
    q = forms.CharField(label="Search", max_length=MAX_LENGTH, required=False)


@Requires(read=Can.USE)
def search(request: UserRequest) -> HttpResponse:
    text = cleaned(SiteSearchForm(request.GET))["q"]
    matches = find_matches(text, user=request.user) if text else None
    return render(request, "search.html", {"searched": text, "matches": matches})
