"""Every URL against every role. Ids in URLs name nothing, so a role that is let in may get 404, but never 403."""

from importlib import import_module
from pathlib import Path

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

from core.access.roles import Role

TABLE = {
    name: roles
    for file in sorted(Path(__file__).with_name("tables").glob("*.py"))
    for name, roles in import_module(f"tests.permissions.tables.{file.stem}").TABLE.items()
}


def every_url(patterns, prefix="", parameters=()):
    for pattern in patterns:
        names = (*parameters, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from every_url(
                pattern.url_patterns, prefix + (f"{pattern.namespace}:" if pattern.namespace else ""), names
            )
        else:
            yield f"{prefix}{pattern.name}", (names, pattern.callback)


URLS = dict(every_url(get_resolver().url_patterns))


def is_let_in(client, method, name):
    url = reverse(name, kwargs=dict.fromkeys(URLS[name][0], 987654))
    with transaction.atomic():
        response = getattr(client, method)(url)
        transaction.set_rollback(True)
    sent_to_login = "/accounts/login/?next=" in response.headers.get("Location", "")
    return response.status_code not in (401, 403, 405) and not sent_to_login


def test_the_table_lists_every_url_and_no_other():
    assert set(URLS) == set(TABLE)


@pytest.mark.slow
@pytest.mark.parametrize("role", [*Role.values, "anonymous"])
def test_each_role_reaches_what_the_table_says(role, installed, make_user):
    user = None if role == "anonymous" else make_user(role)
    client, wrong = Client(), []
    for name in URLS.keys() & TABLE.keys():
        readers, writers = TABLE[name]
        writes = [method for method in getattr(URLS[name][1], "actions", ()) if method not in ("get", "head")]
        for method, allowed in [("get", readers), *((method, writers) for method in writes or ["post"])]:
            if user and "_auth_user_id" not in client.session:
                client.force_login(user)
            if is_let_in(client, method, name) != (role in allowed):
                wrong.append(f"{method} {name}")
    assert not wrong


urlpatterns = [path("forgotten/", lambda request: HttpResponse()), *get_resolver().url_patterns]


@pytest.mark.urls(__name__)
def test_a_view_that_states_no_requirement_is_refused(admin, client_of):
    assert client_of(admin).get("/forgotten/").status_code == 403
