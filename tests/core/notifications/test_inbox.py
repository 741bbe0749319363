import io
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.db import transaction
from django.utils import timezone

from casemanager.privacy import erase_customer
from casemanager.privacy.customer_export import export_customer
from core.access.roles import Role, set_role
from core.jobs.models import Job
from core.notifications import tasks
from core.notifications.inbox import notify
from core.notifications.models import Notice
from tests.factories import import_rows, make_customer, run_jobs


def tell(user, subject, text="Look at this.", **options):
    return notify([user], text, subject.get_absolute_url(), about=subject, **options)


def inbox(api):
    return [notice["text"] for notice in api.get("/api/v1/notices/").json()["results"]]


@pytest.fixture
def mailed(settings, bookkeeper):
    settings.DEFAULT_FROM_EMAIL, settings.SITE_URL = "cases@example.com", "https://cases.example.com"
    bookkeeper.email = "bo@example.com"
    bookkeeper.save()
    return bookkeeper


def test_each_user_is_told_once_except_the_one_who_acted(customer, bookkeeper, analyst, admin, auditor, api_of):
    auditor.is_active = False
    for _ in range(2):
        notify([bookkeeper, bookkeeper, None, analyst, auditor], "Hello.", "/", about=customer, by=analyst)
    assert [notice.user for notice in Notice.objects.all()] == [bookkeeper]
    assert (inbox(api_of(bookkeeper)), inbox(api_of(admin))) == (["Hello."], [])


def test_an_action_that_fails_tells_nobody(customer, mailed):
    with transaction.atomic():
        tell(mailed, customer, mail="News")
        transaction.set_rollback(True)
    assert not Notice.objects.exists()
    assert not tasks.mail_notice.jobs().exists()


def test_the_header_counts_a_notice_until_it_is_opened(customer, bookkeeper, analyst, client_of):
    client, (notice,) = client_of(bookkeeper), tell(bookkeeper, customer, "<b>Look</b>")
    assert "Notices: 1 unread" in client.get("/").text
    assert "&lt;b&gt;Look" in client.get("/notices/?unread=true").text
    assert client_of(analyst).post(f"/notices/{notice.pk}/open/").status_code == 404
    assert "Notices: 1 unread" in client.get("/").text
    assert client.post(f"/notices/{notice.pk}/open/").url == customer.get_absolute_url()
    assert "unread" not in client.get("/").text


def test_marking_all_as_read_spares_one_that_came_after_the_page(customer, bookkeeper, client_of, api_of):
    client, api = client_of(bookkeeper), api_of(bookkeeper)
    tell(bookkeeper, customer, "Old.")
    up_to = client.get("/notices/").context["newest_unread"]
    (new,) = tell(bookkeeper, customer, "New.")
    client.post("/notices/read/", {"up_to": up_to})
    assert list(Notice.objects.unread()) == [new]
    assert api.post(f"/api/v1/notices/{new.pk}/read/").json()["read_at"]
    assert api.get("/api/v1/notices/?unread=true").json()["results"] == []


def test_a_notice_goes_when_its_user_may_no_longer_see_the_subject(installed, bookkeeper, api_of, client_of):
    customer = make_customer()
    customer.assignees.add(bookkeeper)
    tell(bookkeeper, import_rows(customer, [("2026-01-05", "-1.00", "Fee")])[0])
    assert inbox(api_of(bookkeeper)) == ["Look at this."]
    customer.assignees.clear()
    assert inbox(api_of(bookkeeper)) == []
    assert "unread" not in client_of(bookkeeper).get("/").text


def test_a_notice_goes_when_its_users_role_may_no_longer_open_the_page(admin, api_of):
    notify([admin], "A user is locked out.", "/users/?q=a", about=None)
    assert inbox(api_of(admin)) == ["A user is locked out."]
    set_role(admin, Role.ANALYST)
    assert inbox(api_of(admin)) == []


def test_a_subject_whose_visibility_is_unknown_is_refused(admin):
    with pytest.raises(TypeError, match="visible_to"):
        notify([admin], "Hello.", "/", about=admin)


def test_mail_goes_once_without_the_notices_text_and_only_if_asked_for(customer, mailed, mailoutbox):
    tell(mailed, customer, "Quiet.")
    tell(mailed, customer, f"{customer} has news.", mail="A customer has news")
    run_jobs()
    tasks.mail_notice.jobs().update(status=Job.Status.QUEUED, due_at=timezone.now())
    run_jobs()
    (sent,) = mailoutbox
    assert (sent.to, sent.subject) == (["bo@example.com"], "casemanager: A customer has news")
    assert sent.body == f"A customer has news\n\nhttps://cases.example.com{customer.get_absolute_url()}\n"


def test_no_mail_goes_to_a_user_who_cannot_see_the_subject(installed, mailed, mailoutbox):
    tell(mailed, make_customer(), mail="News")
    run_jobs()
    assert not mailoutbox


def test_no_mail_is_queued_where_none_is_set_up(customer, bookkeeper):
    bookkeeper.email = "bo@example.com"
    tell(bookkeeper, customer, mail="News")
    assert not tasks.mail_notice.jobs().exists()


def test_a_customers_notices_are_exported_and_erased(customer, bookkeeper, admin):
    other = make_customer("Other Pty Ltd")
    tell(bookkeeper, import_rows(customer, [("2026-01-05", "-1.00", "Fee")])[0], "About a row.")
    tell(admin, other, f"Linked to {customer.name}.")
    exported = ZipFile(io.BytesIO(export_customer(customer, by=admin).getvalue()))
    notices = exported.read("tables/notifications_notice.csv").decode()
    assert "About a row." in notices
    assert "Linked" not in notices

    erase_customer.clear([erase_customer.begin(customer, by=admin)], atomic=transaction.atomic, progress=print)
    assert [notice.text for notice in Notice.objects.all()] == ["Linked to [erased]."]


def test_old_notices_are_forgotten(customer, bookkeeper):
    long_ago = timezone.now() - timedelta(days=100)
    for text, read_at in [("Read.", long_ago), ("Unread.", None)]:
        tell(bookkeeper, customer, text)
        Notice.objects.filter(text=text).update(created_at=long_ago, read_at=read_at)
    tasks.prune.enqueue(by=None)
    run_jobs()
    assert [notice.text for notice in Notice.objects.all()] == ["Unread."]
