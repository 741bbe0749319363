"""Making, finding and revoking the links that applicants and brokers use."""

import hashlib
import re
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from core.access.revocations import remember_revoked
from core.errors import InputError
from lending.cases.models import Case
from lending.cases.timeline import lock_case, log_event
from lending.intake.models import ApplicantLink
from lending.intake.models.links import OPEN_TO_APPLICANT, LinkQuerySet

LIFETIME = timedelta(days=14)
MAX_WORKING_LINKS = 30
TOKEN_BYTES = 32
# A mail program may break a quoted address across lines.
QUOTED_LINK = re.compile(r"(?i:/|%2F)apply(?i:/|%2F)((?:[\w-](?:\r?\n[> ]*)?){42}[\w-])", re.ASCII)


@transaction.atomic
def create_link(link: ApplicantLink) -> None:
    """Store a link, which has no address until `issue_address` gives it one."""
    lock_case(case := link.case, expecting=OPEN_TO_APPLICANT)
    if case.links.working().count() >= MAX_WORKING_LINKS:
        raise InputError(f"A case may have up to {MAX_WORKING_LINKS} working links. Revoke some first.")
    link.expires_at = timezone.now() + LIFETIME
    link.save()
    if link.is_reminder:
        summary = f"Reminded {link.contact}"
    else:
        summary = f"Emailed a link to {link.contact}" if link.contact else "Made a link to pass on"
    log_event(case, "link", summary, by=link.by, link=link.pk, contact=link.contact_id)


def issue_address(link: ApplicantLink) -> str:
    """The link's path, which is known only to the caller. Any earlier one stops working."""
    token = secrets.token_urlsafe(TOKEN_BYTES)
    ApplicantLink.objects.filter(pk=link.pk).update(token_hash=_hash(token))
    return reverse("intake:apply", args=[token])


def find_link(token: str) -> ApplicantLink | None:
    return ApplicantLink.objects.working().filter(token_hash=_hash(token)).select_related("case__customer").first()


def take_out_links(text: str) -> tuple[str, ApplicantLink | None]:
    """The text without the addresses of links, and the link that it quoted, if there was one."""
    hashes = [_hash(re.sub(r"[\s>]", "", token)) for token in QUOTED_LINK.findall(text)[:10]]
    return QUOTED_LINK.sub("/apply/[removed]", text), ApplicantLink.objects.filter(token_hash__in=hashes).first()


@transaction.atomic
def revoke_link(link: ApplicantLink, *, by: User) -> None:
    """Each reminder has an address of its own, so all that went to the same contact are revoked together."""
    lock_case(link.case, expecting=Case.Status.values)
    if revoke_links(same_holder(link)):
        log_event(link.case, "revoke_link", "Revoked a link", by=by, link=link.pk)


def revoke_links(links: QuerySet[ApplicantLink]) -> int:
    unrevoked = links.filter(revoked_at=None)
    remember_revoked(list(unrevoked.values_list("token_hash", flat=True)))
    return unrevoked.update(revoked_at=timezone.now())


def same_holder(link: ApplicantLink) -> LinkQuerySet:
    links = ApplicantLink.objects.filter(case=link.case_id)
    return links.filter(contact=link.contact_id) if link.contact_id else links.filter(pk=link.pk)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
