"""Every form and button that the crawl finds is filled in and sent twice, as a double click or a reload would."""

import re
import uuid
from copy import deepcopy
from dataclasses import dataclass
from itertools import product

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.crawls.crawler import filled_in, name_of

WRITE = re.compile(r'(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)
BOOKKEEPING = {"submissions_submission", "django_session"}
# A password or a token is shown once and never stored, so no other address could show it.
SHOW_A_SECRET = {"users:new", "users:reset_password", "users:tokens", "webhooks:add", "webhooks:replace_secret"}
SHOW_A_SECRET |= {"intake:send_request", "intake:make_code"}
FILE = b"Date,Amount,Description,Category\n2026-01-15,-1.00,Account fee,Rent\n"


@dataclass(frozen=True)
class Submission:
    url: str
    values: dict
    uploads: list
    is_htmx: bool

    def send(self, client, key):
        """The response, and the tables that were written to."""
        files = {
            field["name"]: [
                SimpleUploadedFile(f"{n}.csv", FILE + b"\n" * n) for n in range(1 + field.has_attr("multiple"))
            ]
            for field in self.uploads
        }
        headers = {"HX-Request": "true", "X-CSRFToken": client.cookies["csrftoken"].value, "Idempotency-Key": key}
        with CaptureQueriesContext(connection) as queries:
            response = client.post(self.url, self.values | files, headers=headers if self.is_htmx else {})
        written = {found[1] for query in queries if (found := WRITE.match(query["sql"].strip()))}
        connection.queries_log.clear()
        return response, written - BOOKKEEPING


def submissions_on(page):
    """Each button's form, first with as little as it needs and then in full, since either may be refused."""
    for tag, fully in product(page.html.select("form[method=post], [hx-post]"), (False, True)):
        form = tag if tag.name == "form" else tag.find_parent("form") or tag
        values, uploads = filled_in(form, fully=fully), form.select("input[type=file]")
        url, is_htmx = tag.get("hx-post", tag.get("action", "")), tag.has_attr("hx-post") or tag.has_attr("hx-boost")
        buttons = tag.select("button:not([type=button], [disabled])") if tag is form else []
        for button in buttons or ([{}] if is_htmx else []):
            pressed = {button["name"]: button.get("value", "")} if button.get("name") else {}
            yield Submission(page.resolve(button.get("formaction", url)), values | pressed, uploads, is_htmx)


def test_a_form_sent_twice_changes_no_more_than_once_and_ends_in_a_redirect_or_a_swap(crawled):
    acted, faults = set(), []
    for client, pages in crawled:
        for form in (form for page in pages for form in submissions_on(page)):
            kind = name_of(form.url), frozenset(form.values), form.is_htmx
            if kind in acted or kind[0].startswith("account_"):
                continue
            with transaction.atomic():
                key, cookies = uuid.uuid4().hex, deepcopy(client.cookies)
                (first, changed), (second, changed_again) = form.send(client, key), form.send(client, key)
                transaction.set_rollback(True)
            client.cookies = cookies  # A form may have ended the login.
            if first.status_code == 403:
                faults.append((form.url, "is offered, but forbidden"))
            if not changed or first.status_code >= 400 or first.streaming:
                continue
            acted.add(kind)
            if changed_again:
                faults.append((form.url, f"changed {sorted(changed_again)} again"))
            if (second.status_code, second.content) != (first.status_code, first.content):
                faults.append((form.url, "answered the second time differently"))
            if not (first.status_code == 302 or form.is_htmx or kind[0] in SHOW_A_SECRET):
                faults.append((form.url, "ends in neither a redirect nor a swap"))
    assert not faults
    assert {"ledger:customer_new", "users:new", "review:rule_new", "statements:upload"} <= {name for name, *_ in acted}
