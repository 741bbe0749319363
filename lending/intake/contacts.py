"""The people to ask about a case."""

import re
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from core.access.roles import Can
from core.errors import InputError
from core.web.forms import check_fields
from lending.cases.models import Case
from lending.cases.timeline import lock_case, log_event
from lending.intake.links import revoke_links
from lending.intake.models import Contact
from transactions.ledger.models import Customer

MAX_CONTACTS = 20
PHONE = re.compile(r"\+?[0-9 ().-]{6,}")
# The same in 0412 345 678 and +61 412 345 678.
PHONE_KEY_DIGITS = 9


def phone_key(text: str) -> str:
    """The part of a phone number that is the same however it is written, or "" for other text."""
    digits = re.sub("[^0-9]", "", text) if PHONE.fullmatch(text) else ""
    return digits[-PHONE_KEY_DIGITS:] if len(digits) >= 6 else ""


@transaction.atomic
def add_contact(contact: Contact, *, by: User) -> Contact:
    """Returns the stored contact, which is an earlier one if the case has the same already."""
    contact.email, contact.phone_key = contact.email.lower(), phone_key(contact.phone)
    details = {name: getattr(contact, name) for name in ("role", "name", "email", "phone")}
    check_fields(contact, details)
    if not str(contact):
        raise InputError("A contact needs a name, an email address or a phone number.")
    if contact.phone and not contact.phone_key:
        raise InputError("Enter a phone number such as 0412 345 678.")
    lock_case(case := contact.case, expecting=Case.Status.values)
    if earlier := case.contacts.filter(**details).first():
        return earlier
    if case.contacts.count() >= MAX_CONTACTS:
        raise InputError(f"A case may have up to {MAX_CONTACTS} contacts.")
    contact.save()
    log_event(case, "contact", f"Added a contact for the {contact.role}: {contact}", by=by, contact=contact.pk)
    return contact


@transaction.atomic
def remove_contact(contact: Contact, *, by: User) -> None:
    """The links and codes that were sent to them stop working, since the address may have been somebody else's."""
    lock_case(contact.case, expecting=Case.Status.values)
    revoke_links(contact.links.all())
    if Contact.objects.filter(pk=contact.pk).delete()[0]:
        log_event(contact.case, "remove_contact", f"Removed the contact {contact}", by=by, contact=contact.pk)


def own_contact(case: Case) -> Contact | None:
    """The applicant's latest email contact that no case knows as a broker's."""
    brokers = Contact.objects.filter(role=Contact.Role.BROKER).values("email")
    return case.contacts.filter(role=Contact.Role.APPLICANT).exclude(email="").exclude(email__in=brokers).last()


def applicants_of(customer: Customer) -> QuerySet[Contact]:
    return Contact.objects.filter(case__customer=customer, role=Contact.Role.APPLICANT)


def customers_with_same_contact(*, customer: Customer, **_: object) -> QuerySet[Contact, Any]:
    """A broker acts for many businesses, so only the applicants' own contacts count."""
    own = applicants_of(customer)
    same = Q(email__in=own.exclude(email="").values("email"))
    same |= Q(phone_key__in=own.exclude(phone_key="").values("phone_key"))
    return _customers_of(same)


def matching_contact(text: str, *, user: User) -> Q:
    """The condition that a customer has an applicant's contact with this name, email address or phone number."""
    if not user.has_perm(Can.VIEW_CASES):
        return Q(pk__in=[])
    found = Q(name__mentions=text) | Q(email=text.lower())
    return Q(pk__in=_customers_of(found | Q(phone_key=key) if (key := phone_key(text)) else found))


def _customers_of(contacts: Q) -> QuerySet[Contact, Any]:
    return Contact.objects.filter(contacts, role=Contact.Role.APPLICANT).values("case__customer")
