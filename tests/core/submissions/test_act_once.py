import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.http import HttpResponse
from django.urls import get_resolver, path
from django.utils import timezone

from core.access.guards import Requires
from core.access.roles import Can
from core.errors import InputError
from core.submissions import claims, tasks
from core.submissions.models import Submission
from tests.factories import run_jobs
from transactions.ledger.models import Customer

pytestmark = pytest.mark.urls(__name__)
KEY = {"Idempotency-Key": "one"}


class Counter:
    """A view that knows nothing of repeats, and answers with the number of times that it has acted."""

    requires = Requires(write=Can.USE)
    acts, before = 0, None

    def __call__(self, request):
        if self.before:
            self.before()
        self.acts += 1
        files = b"".join(file.read() for file in request.FILES.values()).decode()
        return HttpResponse(f"secret {self.acts}{files}", headers={"HX-Trigger": "counted"})


counter = Counter()
urlpatterns = [path("count/", counter), *get_resolver("casemanager.urls").url_patterns]


@pytest.fixture
def send(analyst, client_of):
    counter.acts, counter.before = 0, None
    client = client_of(analyst)
    return lambda headers=KEY, **values: client.post("/count/", values, headers=headers)


def test_a_form_sent_twice_acts_once_and_a_fresh_one_acts_again(installed, analyst, client_of):
    client = client_of(analyst)
    for count, name in enumerate(["Wren Bakery", "Finch Cafe"], start=1):
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get("/customers/new/").text)[1]
        first, again = (client.post("/customers/new/", {"name": name, "csrfmiddlewaretoken": token}) for _ in "12")
        assert (again.status_code, again["Location"]) == (302, first["Location"])
        assert Customer.objects.count() == count


def test_a_repeat_gets_the_first_response_which_the_database_cannot_read(send):
    first, again = send(), send()
    assert (first.text, again.text, again["HX-Trigger"]) == ("secret 1", "secret 1", "counted")
    assert bytes(Submission.objects.get().response).startswith(b"gAAAA")  # Fernet's version and time.
    assert send({"Idempotency-Key": "two"}).text == "secret 2"


def test_going_back_to_an_earlier_choice_acts(send):
    assert [send(category=name).text[-1] for name in ("rent", "wages", "rent", "rent")] == ["1", "2", "3", "3"]


def test_files_of_one_name_and_size_are_told_apart_and_reach_the_view_whole(send):
    answers = [send(file=SimpleUploadedFile("a.csv", content)).text for content in (b"a", b"a", b"b")]
    assert answers == ["secret 1a", "secret 1a", "secret 2b"]


def test_another_user_with_the_same_key_does_not_get_the_response(send, admin, client_of):
    send()
    assert client_of(admin).post("/count/", headers=KEY).text == "secret 2"


def test_the_cookies_own_token_is_no_key_since_every_page_shares_it(send):
    assert [send({}, csrfmiddlewaretoken="a" * 32).text for _ in "12"] == ["secret 1", "secret 2"]


def test_a_refused_request_may_be_sent_again(send):
    def refuse():
        raise InputError("Not now.")

    counter.before = refuse
    assert send().status_code == 400
    counter.before = None
    assert send().text == "secret 1"


@pytest.mark.parametrize(("writes", "status"), [(True, 409), (False, 200)])
def test_a_request_that_broke_may_be_sent_again_only_if_it_had_written_nothing(writes, status, send):
    def break_down():
        if not Customer.objects.exists() and writes:
            Customer.objects.create(name="Wren")
        raise RuntimeError

    counter.before = break_down
    with pytest.raises(RuntimeError):
        send()
    counter.before = None
    assert send().status_code == status


def test_a_repeat_of_a_request_whose_process_died_is_refused(send, monkeypatch):
    send()
    Submission.objects.update(response=None)
    monkeypatch.setattr(claims, "MAX_WAIT_S", 0.1)
    again = send()
    assert (again.status_code, counter.acts) == (409, 1)
    assert "has not finished" in again.text


def test_a_forgotten_response_is_not_shown_and_does_not_act_again(send):
    send()
    claims.forget_responses()
    assert (send().status_code, counter.acts) == (409, 1)


def test_submissions_are_kept_for_as_long_as_a_login_lasts(send, settings):
    send()
    Submission.objects.update(created_at=timezone.now() - settings.LONGEST_LOGIN - timedelta(seconds=1))
    send({"Idempotency-Key": "two"})
    tasks.prune.enqueue(by=None)
    run_jobs()
    assert Submission.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_repeats_that_arrive_while_the_first_is_at_work_wait_for_it(send, monkeypatch):
    is_waiting = threading.Event()
    monkeypatch.setattr(claims.time, "sleep", lambda _: is_waiting.set())
    counter.before = lambda: is_waiting.wait(10)

    def send_and_close(_):
        try:
            return send().text
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(send_and_close, range(3))) == ["secret 1"] * 3
    assert is_waiting.is_set()
