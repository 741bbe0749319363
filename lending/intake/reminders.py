"""Reminders to applicants who have not replied, and to analysts whose cases are overdue."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from lending.cases.models import Case, Event
from lending.cases.timeline import lock_case, log_event
from lending.intake.links import MAX_WORKING_LINKS, create_link
from lending.intake.models import ApplicantLink, Contact
from lending.intake.outgoing_mail import can_mail
from lending.intake.replies import tell_analysts

REMIND_AFTER = timedelta(days=3)
MAX_REMINDERS = 2
SIGNS_OF_LIFE = ("link", "applicant_upload", "applicant_answer")


def remind_applicants(send: Callable[[ApplicantLink], object]) -> None:
    """After the last reminder, or where there is nobody to email, the analyst is told instead."""
    quiet_since, events = timezone.now() - REMIND_AFTER, Event.objects.filter(case=OuterRef("pk"))
    quiet = Case.objects.filter(
        ~Exists(events.filter(action__in=SIGNS_OF_LIFE, at__gt=quiet_since)),
        ~Exists(events.filter(action="no_reply", at__gte=OuterRef("waiting_since"))),
        status=Case.Status.WAITING,
        waiting_since__lt=quiet_since,
        customer__is_sample=False,
    )
    for case in quiet:
        with transaction.atomic():
            lock_case(case, expecting=Case.Status.values)
            if quiet.filter(pk=case.pk).exists():
                _remind(case, send)


def _remind(case: Case, send: Callable[[ApplicantLink], object]) -> None:
    links = case.links.working()
    mailed = Contact.objects.filter(pk__in=links.exclude(mailed_at=None).values("contact")) if can_mail(case) else []
    reminders = case.links.filter(is_reminder=True, created_at__gte=case.waiting_since)
    due = [contact for contact in mailed if reminders.filter(contact=contact).count() < MAX_REMINDERS]
    if due and links.count() + len(due) <= MAX_WORKING_LINKS:
        for contact in due:
            create_link(link := ApplicantLink(case=case, contact=contact, is_reminder=True))
            send(link)
    else:
        log_event(case, "no_reply", "The applicant has not sent everything", by=None)
        tell_analysts(case, f"{case} is still waiting on {case.customer}.", mail=f"{case} is still waiting")


def remind_analysts() -> None:
    """Once for each time that a case falls due."""
    told = Event.objects.filter(case=OuterRef("pk"), action="overdue", at__gte=OuterRef("due_at"))
    overdue = Case.objects.open().filter(~Exists(told), due_at__lt=timezone.now(), customer__is_sample=False)
    for case in overdue:
        with transaction.atomic():
            lock_case(case, expecting=Case.Status.values)
            if overdue.filter(pk=case.pk).exists():
                log_event(case, "overdue", "It fell overdue", by=None)
                text = f"{case}, for {case.customer}, is overdue."
                tell_analysts(case, text, url=case.get_absolute_url(), mail=f"{case} is overdue")
