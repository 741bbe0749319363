"""Finding the URLs that a user can reach: one of each view, then each of its sorts and filters."""

import html
import random
import re
from collections import deque
from datetime import timedelta
from unittest import mock
from urllib.parse import urlencode, urljoin, urlsplit

from benchmarks import install  # isort: skip

from django import forms
from django.urls import Resolver404, get_resolver, resolve
from django_filters.filterset import BaseFilterSet

LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)"')
SORT = re.compile(r'href="\?[^"]*\bsort=-?(\w+)')
SKIPPED = re.compile(r"/static/|export=|/logout/|/file/|download|\.(pdf|xlsx|csv)|/schema/")


def api_lists():
    prefix, resolver = get_resolver().namespace_dict["api"]
    patterns = (resolver.reverse_dict[name][0][0] for name in resolver.reverse_dict if isinstance(name, str))
    return [f"/{prefix}{path}" for path, parameters in patterns if not parameters]


def crawl(client, starts, seen):
    """One URL of each view that is not in `seen`, with the URLs that sort or filter it."""
    waiting = deque(starts)
    while waiting:
        url = waiting.popleft()
        try:
            name = resolve(urlsplit(url).path).view_name
        except Resolver404:
            continue
        if name in seen or SKIPPED.search(url):
            continue
        with mock.patch.object(BaseFilterSet, "__init__", autospec=True, side_effect=BaseFilterSet.__init__) as made:
            response = client.get(url)
        if response.status_code != 403:
            seen.add(name)
        if response.status_code == 302:
            waiting.append(response["Location"])
        elif response.status_code == 200 and not response.streaming:
            queries = [{"sort": f"{sign}{column}"} for column in SORT.findall(response.text) for sign in ("", "-")]
            for made_with in made.call_args_list[:1]:
                queries += filterings(made_with.args[0].form)
            yield url, [f"{urlsplit(url).path}?{urlencode(query)}" for query in queries]
            waiting.extend(urljoin(url, html.unescape(link)) for link in LINK.findall(response.text))


def filterings(form):
    return [{name: value} for name, field in form.fields.items() for value in values_for(field, random.Random(name))]


def values_for(field, chance):
    """What a person might ask for: something that many rows meet, and something that few or none do."""
    match field:
        case forms.ChoiceField():
            choices = [str(value) for value, _ in field.choices if value != ""]
            return chance.sample(choices, min(3, len(choices)))
        case forms.BooleanField():
            return ["true"]
        case forms.DateField():
            return [install.END - timedelta(days=days) for days in (3, 340)]
        case forms.DecimalField() | forms.FloatField():
            return [0.05, 0.97]
        case forms.IntegerField():
            return [1, 987654]
    return ["an", "4817", "-73.15"]
