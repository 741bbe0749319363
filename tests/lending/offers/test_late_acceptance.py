"""A letter that was signed by the offer's last day, and arrives after it."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from core.errors import ConflictError, InputError
from lending.cases.workflow import attach
from lending.offers import workflow
from lending.offers.models import LoanOffer
from tests.lending.cases.deciding import approve
from tests.lending.offers.steps import offer_status


@pytest.fixture
def expired(offer):
    last_day = timezone.localdate() - timedelta(days=3)
    LoanOffer.objects.update(issued_at=timezone.now() - timedelta(days=17), expires_on=last_day)
    offer.refresh_from_db()
    return offer


@pytest.fixture
def accept(expired, analyst):
    letter = attach(expired.case, SimpleUploadedFile("signed.txt", b"Signed"), by=analyst)
    in_time = {"signatory": "Ada Wren", "on": expired.expires_on, "signed_copy": letter, "by": analyst}
    return lambda **changes: workflow.accept_offer(expired, **in_time | changes)


@pytest.mark.parametrize("has_lapsed", [False, True])
def test_it_is_recorded_from_the_page(expired, analyst, client_of, has_lapsed):
    if has_lapsed:
        workflow.lapse_if_expired(expired)
    client, url = client_of(analyst), reverse("offers:accept", args=[expired.pk])
    assert url in client.get(reverse("offers:case", args=[expired.case_id])).text
    client.post(url, {"signatory": "Ada Wren", "on": expired.expires_on, "file": SimpleUploadedFile("a.txt", b"Ada")})
    expired.refresh_from_db()
    assert (expired.status, expired.accepted_on, expired.ended_at) == ("accepted", expired.expires_on, None)
    assert offer_status(expired.case) == "accepted"


def test_it_needs_the_signed_letter_and_a_day_in_time(expired, accept):
    with pytest.raises(InputError, match="add the signed letter"):
        accept(signed_copy=None)
    with pytest.raises(ConflictError, match="If it was signed later"):
        accept(on=expired.expires_on + timedelta(days=1))


def test_an_offer_that_a_person_ended_stays_ended(expired, accept, analyst):
    workflow.lapse_offer(expired, reason="They went elsewhere", by=analyst)
    with pytest.raises(ConflictError, match="cannot be accepted"):
        accept()


def test_a_reissued_offer_stays_ended(expired, accept, analyst):
    workflow.lapse_if_expired(expired)
    workflow.issue_offer(expired.case, by=analyst)
    with pytest.raises(ConflictError, match="cannot be accepted"):
        accept()


def test_it_is_refused_once_another_loan_was_approved_without_counting_it(expired, accept, analyst, make_case):
    workflow.lapse_if_expired(expired)
    approve(make_case(20_000), analyst)
    with pytest.raises(ConflictError, match="approved after this offer lapsed"):
        accept()
