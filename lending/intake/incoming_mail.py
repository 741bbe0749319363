"""Storing a mail in the inbox. Nothing here answers it, so no mail can start a loop."""

import hashlib
import logging
import re
from contextlib import suppress

from django.core.files.base import ContentFile
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core.access.roles import Can, users_who
from core.db.locks import advisory_lock
from core.notifications.inbox import notify
from lending.intake.files import first_holder
from lending.intake.links import take_out_links
from lending.intake.models import Attachment, Mail
from lending.intake.suggested_cases import suggest_cases
from transactions.formats import limits
from transactions.formats.mail_text import headers_of, storable
from transactions.formats.packs import PackMember, open_files, split_mail
from transactions.formats.reading import ReadError
from transactions.imports.packs import digest_of

logger = logging.getLogger(__name__)
MAX_TEXT_LENGTH = 100_000
_FAILED_CHECK = re.compile(r"\b(dmarc|spf|dkim)=(fail|softfail)\b", re.IGNORECASE)


def store_mail(data: bytes, *, size: int) -> Mail | None:
    """Returns None for a mail that is here already. Of one whose `size` is past the limit, `data` is its headers."""
    headers = headers_of(data[: limits.MB])
    mail, files = _from_headers(headers), []
    try:
        limits.at_most_bytes(size, limits.DOCUMENT_BYTES, "for a mail")
        text, *files = split_mail(data)
        words = text.data.decode(errors="replace")[:MAX_TEXT_LENGTH].replace("\0", "").replace("\r\n", "\n")
        mail.text, mail.quoted_link = take_out_links(words)
        with suppress(ReadError):
            mail.holder = first_holder(open_files(files))
    except ReadError as error:
        mail.problem = f"{error} It is still in the mailbox."
    except Exception:  # A fault in a parser would otherwise stop the mailbox at this mail for good.
        logger.exception("A mail could not be read in full.")
        mail.problem = "It could not be read in full. It is still in the mailbox."
    mail.digest = _digest(mail, headers, files)
    if Mail.objects.filter(digest=mail.digest).exists():
        return None
    if mail.is_automatic:
        mail.status, mail.settled_at = Mail.Status.DISMISSED, timezone.now()
    mail.suggested_case = next((case for case, _ in suggest_cases(mail)), None)
    attachments = [_saved(mail, file) for file in files]
    with transaction.atomic():
        advisory_lock(f"mail {mail.digest}")
        if Mail.objects.filter(digest=mail.digest).exists():
            return None
        mail.save()
        Attachment.objects.bulk_create(attachments)
        if not mail.is_automatic:
            notify(users_who(Can.DECIDE), "There is new mail in the inbox.", reverse("intake:inbox"), about=None)
    return mail


def _from_headers(headers: dict[str, str]) -> Mail:
    name, _, address = headers.get("from", "").rpartition("<")
    checks = headers.get("authentication-results", "").lower()
    is_reply = headers.get("auto-submitted", "").lower().startswith("auto-replied") or "x-autoreply" in headers
    return Mail(
        sender=address.partition(">")[0].strip().lower()[:254],
        sender_name=name.strip(' "')[:200],
        subject=take_out_links(headers.get("subject", ""))[0][:300],
        failed_checks=bool(_FAILED_CHECK.search(checks)) and "dmarc=pass" not in checks,
        is_automatic=is_reply or headers.get("content-type", "").lower().startswith("multipart/report"),
    )


def _digest(mail: Mail, headers: dict[str, str], files: list[PackMember]) -> str:
    """By content and not by Message-ID, which a sender may repeat, or take from somebody else's mail."""
    stated = [mail.sender, mail.subject, mail.text, mail.problem, headers.get("date")]
    return hashlib.sha256(repr(stated).encode() + digest_of(files)).hexdigest()


def _saved(mail: Mail, file: PackMember) -> Attachment:
    attachment = Attachment(mail=mail, filename=storable(file.name)[-255:] or "Unnamed", size=len(file.data))
    attachment.file.save("attachment", ContentFile(file.data), save=False)
    return attachment
