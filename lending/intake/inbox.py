"""What a person does with a mail in the inbox. Until they accept it, it joins no case and no customer."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.audit.trail import record
from core.db import bulk
from core.errors import ConflictError
from lending.cases.models import Case
from lending.cases.timeline import lock_case, log_event
from lending.intake.applications import NewApplication, add_files, store_application
from lending.intake.models import ApplicationReceipt, Attachment, Mail
from lending.intake.models.links import OPEN_TO_APPLICANT
from lending.intake.replies import tell_analysts
from transactions.formats.packs import PackMember, open_files
from transactions.imports.match_customers import refuse_sample
from transactions.imports.models import Pack

Status = Mail.Status
KEEP_DISMISSED = timedelta(days=90)


def files_of(mail: Mail, passwords: Sequence[str]) -> list[PackMember]:
    """The mail's text is not among them. It may speak of other people, and a bookkeeper can open a customer's files."""
    attached = []
    for attachment in mail.attachments.all():
        try:
            with attachment.file.open("rb") as file:
                attached.append(PackMember(attachment.filename, file.read()))
        except FileNotFoundError:
            raise ConflictError("Somebody has just accepted this mail.") from None
    return open_files(attached, passwords)


def accept_as_application(
    mail: Mail, given: dict[str, Any], passwords: Sequence[str], *, by: User
) -> ApplicationReceipt:
    application = NewApplication.of(given, files_of(mail, passwords), passwords)
    with transaction.atomic():
        _lock(mail, expecting=Status.WAITING)
        receipt, _ = store_application(application, by=by)
        _join(mail, receipt.case, by=by)
    receipt.pack = _hand_over_files(mail, receipt.case, application.files, passwords, by=by)
    receipt.save(update_fields=["pack"])
    return receipt


def accept_into_case(mail: Mail, case: Case, passwords: Sequence[str], *, by: User) -> None:
    """Accepting it into the same case again adds any files that an interruption left behind."""
    refuse_sample(case.customer)
    files = files_of(mail, passwords)
    with transaction.atomic():
        _lock(mail, expecting=Status.ACCEPTED if mail.case == case else Status.WAITING)
        if mail.case is None:
            lock_case(case, expecting=OPEN_TO_APPLICANT)
            _join(mail, case, by=by)
            if case.assignee not in (None, by):
                tell_analysts(case, f"{by} added a mail to {case}, for {case.customer}.")
        elif not mail.attachments.exists():
            return
    _hand_over_files(mail, case, files, passwords, by=by)


def _join(mail: Mail, case: Case, *, by: User) -> None:
    mail.case = case
    _set_status(mail, Status.ACCEPTED, by=by)
    log_event(case, "mail", f"Accepted a mail from {mail.sender}", by=by, text=mail.subject, mail=mail.pk)


def _hand_over_files(
    mail: Mail, case: Case, files: Sequence[PackMember], passwords: Sequence[str], *, by: User
) -> Pack | None:
    pack = add_files(case, files, passwords, by=by, source="by mail") if files else None
    delete_attachments(mail.attachments.all())
    return pack


@transaction.atomic
def dismiss(mail: Mail, *, by: User) -> None:
    _lock(mail, expecting=Status.WAITING)
    _set_status(mail, Status.DISMISSED, by=by)
    record("mail.dismiss", mail, by=by)


@transaction.atomic
def restore(mail: Mail, *, by: User) -> None:
    _lock(mail, expecting=Status.DISMISSED)
    _set_status(mail, Status.WAITING, by=by)
    record("mail.restore", mail, by=by)


@transaction.atomic
def delete_mails(mails: QuerySet[Mail]) -> int:
    ids = list(mails.select_for_update(of=["self"]).values_list("pk", flat=True))
    for some in bulk.chunks(ids):
        delete_attachments(Attachment.objects.filter(mail__in=some))
        Mail.objects.filter(pk__in=some).delete()
    return len(ids)


def delete_old_dismissed() -> None:
    delete_mails(Mail.objects.filter(status=Status.DISMISSED, settled_at__lt=timezone.now() - KEEP_DISMISSED))


@transaction.atomic
def delete_attachments(attachments: QuerySet[Attachment]) -> None:
    for attachment in attachments:
        transaction.on_commit(partial(attachment.file.storage.delete, str(attachment.file.name)))
    attachments.delete()


def _lock(mail: Mail, *, expecting: Mail.Status) -> None:
    try:
        mail.refresh_from_db(from_queryset=Mail.objects.select_for_update())
    except Mail.DoesNotExist:
        raise ConflictError("This mail has been deleted.") from None
    if mail.status != expecting:
        raise ConflictError(f"This mail is {mail.status} now. Somebody may have dealt with it already.")


def _set_status(mail: Mail, status: Mail.Status, *, by: User) -> None:
    mail.status, mail.settled_by, mail.settled_at = status, by, timezone.now()
    mail.save(update_fields=["status", "case", "settled_by", "settled_at"])
