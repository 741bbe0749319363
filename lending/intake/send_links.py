"""Sending the applicant or broker a link or a code."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.errors import InputError
from lending.cases import workflow
from lending.cases.models import Case
from lending.cases.timeline import lock_case
from lending.intake import tasks
from lending.intake.contacts import own_contact
from lending.intake.links import create_link, issue_address
from lending.intake.models import ApplicantLink, Contact
from lending.intake.models.links import OPEN_TO_APPLICANT
from lending.intake.outgoing_mail import can_mail

CODES_A_DAY = 5
CODE_AGAIN_AFTER = timedelta(minutes=1)


@transaction.atomic
def send_request(case: Case, *, contact: Contact | None, wait: bool, by: User) -> tuple[ApplicantLink, str]:
    """Email a link to `contact`, or with none return its address to be copied. With `wait`, the clock stops."""
    if contact and not (contact.case_id == case.pk and contact.email and can_mail(case)):
        raise InputError("That contact cannot be emailed. Copy a link instead.")
    create_link(link := ApplicantLink(case=case, contact=contact, by=by))
    if wait and case.status in workflow.TRANSITIONS[Case.Status.WAITING]:
        workflow.move(case, Case.Status.WAITING, by=by)
    if contact:
        tasks.mail_link.enqueue(by=by, link=link.pk)
    return link, "" if contact else f"{settings.SITE_URL}{issue_address(link)}"


def code_recipient(case: Case) -> Contact | None:
    return own_contact(case) if can_mail(case) else None


@transaction.atomic
def send_code(case: Case) -> None:
    """Whoever holds a link may ask, but the code goes only to the applicant."""
    lock_case(case, expecting=OPEN_TO_APPLICANT)
    if (contact := code_recipient(case)) is None:
        raise InputError("We have no email address for the applicant. Please ring us for a code.")
    mailed, now = case.access_codes.exclude(contact=None), timezone.now()
    if mailed.filter(created_at__gt=now - CODE_AGAIN_AFTER, used_at=None).exists():
        return
    if mailed.filter(created_at__gt=now - timedelta(days=1)).count() >= CODES_A_DAY:
        raise InputError("We have sent as many codes as we can today. Please ring us for another.")
    tasks.mail_code.enqueue(by=None, code=case.access_codes.create(contact=contact).pk)
