"""A case's workflow up to its decision: opening, editing, status, assignment, notes and documents. Also outcomes."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import partial

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.notifications.inbox import notify
from core.web.templatetags.web import money
from lending.cases.assessments import assess_case
from lending.cases.clock import STATUS_FIELDS, due_time, set_status
from lending.cases.edits import record_change, record_edit
from lending.cases.events import check_document_removal
from lending.cases.models import Case, Document, Event, RecordedEdit
from lending.cases.tasks import queue_assessment, queue_comparison
from lending.cases.timeline import lock_case, log_event, outcome_summary
from lending.policy.models import PolicyVersion
from transactions.imports.holders import firm_key
from transactions.imports.kept_files import checksum
from transactions.ledger.models import Account, Customer

MAX_DOCUMENT_BYTES = 25 * 2**20
PERIOD_FIELDS = ["period_start", "period_end"]
REQUEST_FIELDS = ["applied_on", "product", "amount", "term_months", "rate", "purpose", *PERIOD_FIELDS]
REQUEST_FIELDS += ["application_id", "broker"]
# Besides the terms, which a decision states for itself, these can change a recommendation.
JUDGED_FIELDS = ["applied_on", "product", "purpose", *PERIOD_FIELDS]
Status = Case.Status
TRANSITIONS = {
    Status.IN_REVIEW: (Status.NEW, Status.WAITING, Status.READY, Status.WITHDRAWN),
    Status.WAITING: (Status.NEW, Status.IN_REVIEW, Status.READY),
    Status.READY: (Status.NEW, Status.IN_REVIEW, Status.WAITING),
    Status.WITHDRAWN: (Status.NEW, Status.IN_REVIEW, Status.WAITING, Status.READY),
}


def usual_case(customer: Customer, **details: object) -> Case:
    """An unsaved case on the policy's usual terms."""
    policy = PolicyVersion.objects.in_force().policy
    rate = Decimal(f"{policy.usual_rate:.3f}")
    return Case(customer=customer, term_months=policy.usual_term_months, rate=rate, **details)


def save_case(case: Case, *, by: User | None, accounts_left_out: Iterable[Account] | None = None) -> Case:
    """Open `case`, or change the request of one that is still being worked on. Then assess it."""
    store_case(case, by=by, accounts_left_out=accounts_left_out)
    assess_case(case)
    return case


def store_case(case: Case, *, by: User | None, accounts_left_out: Iterable[Account] | None = None) -> None:
    _check_request(case)
    case.broker = _usual_spelling(case)
    with transaction.atomic():
        if case.pk is None:
            check_reference(case, case.application_id)
            case.created_by, case.due_at = by, due_time(case.created_at)
            case.save()
            _record_choices(case, by=by)
            log_event(case, "open", "Opened the case", by=by)
            queue_comparison(case)
        else:
            stored = Case(pk=case.pk)
            lock_case(stored)
            check_reference(case, case.application_id)
            record_change(case, by=by, fields=JUDGED_FIELDS, customer_id=case.customer_id, case=case)
            case.save(update_fields=REQUEST_FIELDS)
            log_event(case, "change", "Changed the request", by=by, text=_changes(stored, case), amount=case.amount)
        if accounts_left_out is not None:
            _leave_out(case, {account for account in accounts_left_out if account.customer == case.customer}, by=by)


def check_reference(case: Case, reference: str) -> None:
    """Refuse a reference that another case has. In a transaction, nobody else can take it until that ends."""
    if reference:
        advisory_lock(f"reference {reference}")
        if Case.objects.exclude(application_id="").filter(application_id=reference).exclude(pk=case.pk).exists():
            raise ConflictError("Another case has this reference.")


def _usual_spelling(case: Case) -> str:
    """Reports group by broker, so one that other cases name is spelt as they spell it."""
    typed = " ".join(case.broker.split())
    if not (key := firm_key(typed)):
        return typed
    others = Case.objects.exclude(pk=case.pk)
    spellings = others.order_by("broker").values_list("broker", flat=True).distinct()
    return next((spelling for spelling in spellings if firm_key(spelling) == key), typed)


def _record_choices(case: Case, *, by: User | None) -> None:
    """A period leaves rows out, an early date makes old statements recent, and a product may have looser limits.

    So each is its opener's own act.
    """
    defaults = dict.fromkeys(PERIOD_FIELDS) | {"applied_on": timezone.localdate(), "product": ""}
    if before := {name: value for name, value in defaults.items() if value != getattr(case, name)}:
        record_edit(RecordedEdit.Kind.CHANGED, case, before, by=by, customer_id=case.customer_id, case=case)


def _leave_out(case: Case, accounts: set[Account], *, by: User | None) -> None:
    if accounts != set(case.accounts_left_out.all()):
        case.accounts_left_out.set(accounts)
        summary = f"Left out {', '.join(sorted(map(str, accounts)))}" if accounts else "Put every account back"
        log_event(case, "accounts", summary, by=by, left_out=sorted(account.pk for account in accounts))


def _changes(before: Case, after: Case) -> str:
    def shown(case: Case, name: str) -> object:
        value = getattr(case, name)
        return "none" if value in (None, "") else money(value) if name == "amount" else value

    return "\n".join(
        f"{name.replace('_', ' ').capitalize()}: from {shown(before, name)} to {shown(after, name)}"
        for name in REQUEST_FIELDS
        if getattr(before, name) != getattr(after, name)
    )


def _check_request(case: Case) -> None:
    if case.amount is not None and case.amount <= 0:
        raise InputError("A loan's amount must be more than zero.")
    if case.product and not PolicyVersion.objects.in_force().policy.product(case.product):
        raise InputError(f"The policy has no product called {case.product}.")
    if case.period_start and case.period_end and case.period_start > case.period_end:
        raise InputError("The period ends before it starts.")
    if case.applied_on > timezone.localdate():
        raise InputError("The application's date is in the future.")


@transaction.atomic
def move(case: Case, status: Case.Status, *, by: User | None, summary: str = "") -> None:
    """Change the case's status. Moving an unassigned case into review assigns it to `by`."""
    if status not in TRANSITIONS:
        raise InputError(f"Only a decision or an appeal makes a case {status.label.lower()}.")
    lock_case(case, expecting=TRANSITIONS[status])
    set_status(case, status)
    if status == Status.IN_REVIEW and case.assignee is None:
        case.assignee = by
    case.save(update_fields=[*STATUS_FIELDS, "assignee"])
    log_event(case, "move", summary or f"Marked it {status.label.lower()}", by=by, status=status)
    queue_assessment([case.customer_id])  # A case that is reopened may have a summary from long ago.


@transaction.atomic
def assign(case: Case, assignee: User | None, *, by: User) -> None:
    case.assignee = assignee
    case.save(update_fields=["assignee"])
    log_event(case, "assign", f"Assigned it to {assignee or 'nobody'}", by=by, assignee=case.assignee_id)
    text = f"{by} gave you {case}, for {case.customer}."
    notify([assignee], text, case.get_absolute_url(), about=case, by=by, mail=f"{case} is yours")


@transaction.atomic
def add_note(case: Case, text: str, *, by: User) -> Event:
    return log_event(case, "note", "Added a note", by=by, text=text)


def attach(case: Case, upload: "UploadedFile[bytes]", *, by: User | None) -> Document:
    if (upload.size or 0) > MAX_DOCUMENT_BYTES:
        raise InputError(f"A document may be up to {MAX_DOCUMENT_BYTES // 2**20} MB.")
    digest = checksum(upload)
    document = Document(case=case, filename=str(upload.name), sha256=digest, size=upload.size or 0, by=by)
    document.file.save("document", upload, save=False)
    with transaction.atomic():
        document.save()
        log_event(case, "attach", f"Attached {document}", by=by, document=document.pk, sha256=digest)
    return document


@transaction.atomic
def remove_document(document: Document, *, reason: str, by: User) -> None:
    """Delete a document for good. Its name goes too, since it may be somebody else's."""
    case = document.case
    lock_case(case, expecting=Status.values)
    if not case.documents.filter(pk=document.pk).exists():
        raise ConflictError("This document has been removed already.")
    check_document_removal.send(Document, document=document)
    attached = case.events.filter(action="attach", summary=f"Attached {document}", at__gte=document.at)
    if event := attached.order_by("pk").first():
        event.summary = f"Attached document {document.pk}, since removed"
        event.save(update_fields=["summary"])
    log_event(case, "remove_document", f"Removed document {document.pk}", by=by, text=reason, document=document.pk)
    transaction.on_commit(partial(document.file.storage.delete, str(document.file.name)))
    document.delete()


@transaction.atomic
def record_outcome(case: Case, outcome: Case.Outcome, *, on: date | None, by: User) -> None:
    lock_case(case, expecting=[Status.APPROVED])
    if case.is_unsettled:
        raise ConflictError("This offer has not been settled, so there is no loan to have an outcome.")
    if on and not case.applied_on <= on <= timezone.localdate():
        raise InputError("An outcome's date lies between the application and today.")
    case.outcome, case.outcome_on = outcome, on
    case.save(update_fields=["outcome", "outcome_on"])
    log_event(case, "outcome", outcome_summary(outcome), by=by, outcome=outcome)
    queue_assessment([case.customer_id])


@transaction.atomic
def remove_outcome(case: Case, *, by: User) -> None:
    """Remove an outcome that was recorded by mistake. Scorecards that were fitted with it do not change."""
    lock_case(case, expecting=[Status.APPROVED])
    if not (outcome := case.outcome):
        raise ConflictError("This loan has no outcome to remove.")
    case.outcome, case.outcome_on = "", None
    case.save(update_fields=["outcome", "outcome_on"])
    log_event(case, "remove_outcome", f"Removed the outcome: {outcome}", by=by, outcome=outcome)
    queue_assessment([case.customer_id])
