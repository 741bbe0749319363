"""What an applicant or a broker does through a link: sending files, answering, and saying that this is all."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from core.errors import ConflictError, InputError
from core.jobs.models import Job
from core.notifications.inbox import notify
from lending.cases import workflow
from lending.cases.models import Case
from lending.cases.signatories import analysts_of
from lending.cases.timeline import lock_case, log_event
from lending.intake.applications import add_files
from lending.intake.claims import answer_in_words
from lending.intake.files import open_uploads
from lending.intake.links import same_holder
from lending.intake.models import ApplicantLink, ApplicantUpload, Question
from lending.intake.models.links import OPEN_TO_APPLICANT
from lending.intake.needs import missing_statements
from lending.intake.questions import choices_of, lock_question
from transactions.formats.limits import MB
from transactions.imports.kept_files import checksum
from transactions.imports.models import KeptFile, Pack
from transactions.imports.packs import unlock_files
from transactions.ledger.models import Statement

MAX_REQUEST_BYTES = 100 * MB
# For all of a case's links together, once zips are unpacked.
ALLOWANCE_PERIOD, ALLOWED_BYTES, ALLOWED_FILES = timedelta(days=30), 500 * MB, 500
MAX_PROOFS = 10

Uploads = Sequence["UploadedFile[bytes]"]


class SentFile(NamedTuple):
    """`state` is reading, received, locked or unreadable. A held statement is just received."""

    name: str
    state: str


def send_files(link: ApplicantLink, uploads: Uploads, passwords: Sequence[str]) -> None:
    case = link.case
    if case.customer.is_sample:
        raise InputError("This is a sample application, so it takes no statements.")
    if not (files := open_uploads(uploads, passwords)):
        raise InputError("Choose at least one file.")
    upload = _count_upload(link, [len(file.data) for file in files])
    upload.pack = add_files(case, files, passwords, by=None, source="through the applicant's link")
    with transaction.atomic():
        lock_case(case, expecting=Case.Status.values)
        is_repeat = ApplicantUpload.objects.filter(link__case=case, pack=upload.pack).exists()
        upload.save(update_fields=["pack"])
        if not is_repeat:
            log_event(case, "applicant_upload", f"Received {upload.pack}", by=None, pack=upload.pack.pk, link=link.pk)
            tell_analysts(case, f"Files have arrived for {case.customer}.")


def unlock_sent_files(link: ApplicantLink, password: str) -> None:
    opened = 0
    for pack in _packs(link).filter(kept_files__kind=KeptFile.Kind.LOCKED).distinct():
        try:
            opened += unlock_files(pack, password, by=None)
        except InputError:
            continue
    if not opened:
        raise InputError("That password opens none of the locked files.")


def sent_files(link: ApplicantLink) -> list[SentFile]:
    """Only what the link's own holder sent, since a file's name may tell of somebody else."""
    packs = _packs(link)
    statements = Statement.objects.filter(packs__in=packs).distinct()
    reading = set(being_read(statements).values_list("pk", flat=True))
    # A statement that somebody else had already sent keeps the name that they gave it.
    files = [
        SentFile(
            statement.filename if statement.uploaded_by_id is None else "A statement that we already had",
            "reading" if statement.pk in reading else "received",
        )
        for statement in statements.order_by("pk")
    ]
    kept = KeptFile.objects.filter(pack__in=packs).order_by("pk").values_list("filename", "kind")
    return files + [SentFile(name, "received" if kind == KeptFile.Kind.DOCUMENT else kind) for name, kind in kept]


def answer_question(link: ApplicantLink, question: Question, *, choice: str, answer: str, proof: Uploads) -> None:
    """An answer is final. The same one again, as from a second tap, adds only the files that are new."""
    _check_answer(question, choice, answer, proof)
    case, statuses = question.case, Question.Status
    with transaction.atomic():
        lock_question(question, expecting=statuses.values)
        had = set(question.proof.values_list("sha256", flat=True))
        proof = [upload for upload in proof if checksum(upload) not in had]
        is_same = question.status != statuses.OPEN and (question.choice, question.answer) == (choice, answer)
        if is_same and not proof:
            return
        if question.status != (statuses.ANSWERED if is_same else statuses.OPEN):
            raise ConflictError(
                "That question is no longer open, so this was not saved. Please contact us to add to it."
            )
        if proof:
            _count_upload(link, [upload.size or 0 for upload in proof])
        question.choice, question.answer = choice, answer
        question.status, question.answered_at = statuses.ANSWERED, timezone.now()
        question.save(update_fields=["choice", "answer", "status", "answered_at"])
        question.proof.add(*(workflow.attach(case, upload, by=None) for upload in proof))
        text = f"{question}\n{answer_in_words(question)}".strip()
        log_event(case, "applicant_answer", "The applicant answered", by=None, text=text, question=question.pk)
        tell_analysts(case, f"{case.customer} has answered a question.")
    resume_if_complete(case)


def _check_answer(question: Question, choice: str, answer: str, proof: Uploads) -> None:
    choices = choices_of(question)
    if choice not in (choices or [""]):
        raise InputError("Choose one of the answers.")
    if choice == "other" and not answer:
        raise InputError("Please say who it was.")
    if not (choice or answer or proof):
        raise InputError("Write an answer, or add a file.")
    if len(proof) > MAX_PROOFS or any((upload.size or 0) > workflow.MAX_DOCUMENT_BYTES for upload in proof):
        raise InputError(f"An answer takes up to {MAX_PROOFS} files of {workflow.MAX_DOCUMENT_BYTES // MB} MB each.")


def resume_if_complete(case: Case) -> None:
    """Start the clock again once nothing is left for the applicant to do."""
    if case.status != Case.Status.WAITING or case.questions.filter(status=Question.Status.OPEN).exists():
        return
    statements = case.customer.statements.all()
    if being_read(statements).exists():
        return
    if statements.stopped().filter(uploaded_at__gte=case.waiting_since).exists():
        resume(case, "A file that arrived needs a person's answer")
    elif not missing_statements(case):
        resume(case, "The applicant has sent everything that was asked for")


@transaction.atomic
def finish(link: ApplicantLink, note: str) -> None:
    """Its holder has sent all that they can."""
    lock_case(case := link.case, expecting=OPEN_TO_APPLICANT)
    if note and not case.events.filter(action="applicant_answer", text=note).exists():
        _count_upload(link, [len(note)])
        log_event(case, "applicant_answer", "A note came through the link", by=None, text=note, link=link.pk)
        tell_analysts(case, f"A note has arrived for {case.customer}.", url=reverse("cases:timeline", args=[case.pk]))
    resume(case, "The link's holder has sent all that they can")


@transaction.atomic
def resume(case: Case, summary: str) -> None:
    lock_case(case, expecting=Case.Status.values)
    if case.status == Case.Status.WAITING:
        workflow.move(case, Case.Status.IN_REVIEW, by=None, summary=summary)
        text = f"{case.customer} has replied, and {case} is ready for you."
        tell_analysts(case, text, mail=f"{case} is ready for you")


def tell_analysts(case: Case, text: str, *, url: str = "", mail: str = "") -> None:
    """Its assignee, or else everybody who could take it. Only an assignee is mailed."""
    assignee = case.assignee if case.assignee and case.assignee.is_active else None
    url = url or reverse("intake:applicant", args=[case.pk])
    notify([assignee] if assignee else analysts_of(case), text, url, about=case, mail=mail if assignee else "")


@transaction.atomic
def _count_upload(link: ApplicantLink, sizes: list[int]) -> ApplicantUpload:
    lock_case(link.case, expecting=OPEN_TO_APPLICANT)
    if not ApplicantLink.objects.working().filter(pk=link.pk).exists():
        raise ConflictError("This link no longer works.")
    recent = ApplicantUpload.objects.filter(link__case=link.case, at__gt=timezone.now() - ALLOWANCE_PERIOD)
    used = recent.aggregate(count=Sum("files", default=0), bytes=Sum("size", default=0))
    if used["count"] + len(sizes) > ALLOWED_FILES or used["bytes"] + sum(sizes) > ALLOWED_BYTES:
        raise InputError("This is more than the link can take. Please contact us to send the rest.")
    return link.uploads.create(files=len(sizes), size=sum(sizes))


def _packs(link: ApplicantLink) -> QuerySet[Pack]:
    return Pack.objects.filter(pk__in=ApplicantUpload.objects.filter(link__in=same_holder(link)).values("pack"))


def being_read(statements: QuerySet[Statement]) -> QuerySet[Statement]:
    return statements.filter(status=Statement.Status.IMPORTING).exclude(job__status=Job.Status.FAILED)
