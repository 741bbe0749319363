"""An application in one step: its customer, its case, its contacts and its files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from stdnum.au import abn

from core.access.roles import Can
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.notifications.inbox import notify
from core.text import fold_words
from core.web.forms import check_fields
from core.web.templatetags.web import money
from lending.cases import workflow
from lending.cases.models import Case
from lending.cases.signatories import analysts_of
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import lock_case, log_event
from lending.intake.contacts import add_contact
from lending.intake.files import first_holder, title_of
from lending.intake.models import ApplicationReceipt, Contact
from transactions.formats.packs import PackMember
from transactions.imports import match_customers
from transactions.imports.holders import names_customer, resembles_customer
from transactions.imports.models import Pack
from transactions.imports.packs import digest_of, receive_files
from transactions.ledger.customers import save_customer
from transactions.ledger.models import Customer, Statement

# A customer's name until a statement that had to be scanned gives its holder.
UNNAMED = "Unnamed applicant"
# The same application after this, once its case is closed, is a new one.
REPEAT_WITHIN = timedelta(days=1)
CUSTOMER_FIELDS = ("abn", "industry", "owners")
TERM_FIELDS = ("amount", "application_id", "broker", "product", "term_months", "rate", "purpose", "applied_on")


@dataclass
class NewApplication:
    """What was stated. `customer` and `terms` hold only the fields that were given."""

    name: str
    customer: dict[str, str]
    terms: dict[str, Any]
    contacts: list[Contact] = field(default_factory=list)
    files: Sequence[PackMember] = ()
    passwords: Sequence[str] = ()

    @classmethod
    def of(cls, given: dict[str, Any], files: Sequence[PackMember], passwords: Sequence[str]) -> "NewApplication":
        """From a form's or a serializer's values. With no name, it takes the statements' holder."""
        stated = {name: value for name, value in given.items() if value not in (None, "")}
        if not (files or "name" in stated):
            raise InputError("Give the business's name, or its statements.")
        contacts = [
            Contact(role=role, **{name: stated.get(f"{prefix}_{name}", "") for name in ("name", "email", "phone")})
            for role, prefix in ((Contact.Role.APPLICANT, "contact"), (Contact.Role.BROKER, "broker"))
        ]
        return cls(
            name=" ".join(stated.get("name", "").split()) or first_holder(files, passwords),
            customer={name: stated[name] for name in CUSTOMER_FIELDS if name in stated},
            terms={name: stated[name] for name in TERM_FIELDS if name in stated},
            contacts=[contact for contact in contacts if str(contact)],
            files=files,
            passwords=passwords,
        )

    @property
    def reference(self) -> str:
        return str(self.terms.get("application_id", ""))

    @property
    def abn(self) -> str:
        return str(abn.compact(self.customer.get("abn", "")))

    def digest(self) -> str:
        """What makes it the same application as another."""
        identity = [fold_words(self.name), self.abn, self.reference, self.terms["amount"]]
        return hashlib.sha256(repr(identity).encode() + digest_of(self.files)).hexdigest()

    def stated(self) -> dict[str, str]:
        contacts = {one.role: " ".join(filter(None, [one.name, one.email, one.phone])) for one in self.contacts}
        return {name: str(value) for name, value in (self.terms | self.customer).items()} | {
            f"{role}'s contact": details for role, details in contacts.items()
        }


def submit_application(
    application: NewApplication, *, by: User, default_account: bool = False
) -> tuple[ApplicationReceipt, bool]:
    """Returns the receipt, and whether its case is new. Sending it again adds only what the case lacks."""
    receipt, is_new = store_application(application, by=by)
    if application.files:
        receipt.pack = add_files(
            receipt.case, application.files, application.passwords, by=by, default_account=default_account
        )
        receipt.save(update_fields=["pack"])
    return receipt, is_new


def add_files(
    case: Case,
    files: Sequence[PackMember],
    passwords: Sequence[str],
    *,
    by: User | None,
    source: str = "with an application",
    default_account: bool = False,
) -> Pack:
    """Unless `default_account`, a file whose account cannot be told waits for a person."""
    is_only_account = len(files) == 1 and not case.customer.statements.exists()
    options: dict[str, Any] = {"default_account": default_account or is_only_account}
    return receive_files(files, title_of(files, source), by=by, customer=case.customer, passwords=passwords, **options)


@transaction.atomic
def store_application(application: NewApplication, *, by: User) -> tuple[ApplicationReceipt, bool]:
    """Everything but the files."""
    check_fields(Customer(name=application.name or UNNAMED, **application.customer), ["name", *CUSTOMER_FIELDS])
    sending = {"digest": application.digest(), "stated": application.stated()}
    advisory_lock(match_customers.MATCHING_LOCK)
    earlier = _earlier_case(application, by=by)
    case = earlier or _open(application, by=by)
    same = [one for one in case.receipts.filter(digest=sending["digest"]) if one.stated == sending["stated"]]
    if earlier and not same:
        _revise(case, application, by=by)
    given = {"application_id": application.reference, "amount": application.terms["amount"]}
    receipt = next((one for one in same if one.by == by), None)
    receipt = receipt or case.receipts.create(by=by, files=len(application.files), **sending, **given)
    queue_assessment([case.customer_id])
    return receipt, earlier is None


def _earlier_case(application: NewApplication, *, by: User) -> Case | None:
    """Only among the customers that `by` may see, so that an answer tells them nothing of any other."""
    cases = Case.objects.filter(customer__in=Customer.objects.visible_to(by).filter(is_sample=False)).order_by("-pk")
    if reference := application.reference:
        sent = ApplicationReceipt.objects.filter(application_id=reference, by=by, case__application_id="")
        return cases.filter(application_id=reference).first() or cases.filter(pk__in=sent.values("case")).first()
    is_live = Q(case__status__in=Case.OPEN) | Q(at__gt=timezone.now() - REPEAT_WITHIN)
    same = ApplicationReceipt.objects.filter(is_live, digest=application.digest())
    return cases.filter(pk__in=same.values("case")).first()


def _open(application: NewApplication, *, by: User) -> Case:
    known = match_customers.customer_known_as(application.name, application.abn, by=by)
    if known and application.name and known.name != UNNAMED and not resembles_customer(application.name, known):
        raise ConflictError(
            f"That ABN belongs to {known}. Correct it, or add this name to that customer as its trading name."
        )
    customer = known or Customer(name=UNNAMED)
    _fill_blanks(customer, application, by=by)
    case = workflow.usual_case(customer)
    _set_terms(case, application.terms)
    taken = Case.objects.exclude(application_id="").filter(application_id=application.reference).first()
    if taken:  # By a customer whom the sender may not see.
        case.application_id = ""
    workflow.store_case(case, by=by)
    if taken:
        log_event(case, "note", f"It came with the reference of {taken}, which is another customer's", by=None)
    if known:
        log_event(case, "note", "It joined a customer who was already here", by=None, text=application.name)
    _add_contacts(case, application.contacts, by=by)
    text = f"A new application from {customer} has arrived."
    notify(analysts_of(case), text, case.get_absolute_url(), about=case, by=by)
    return case


def _revise(case: Case, application: NewApplication, *, by: User) -> None:
    """Only what differs from the last sending counts, since an analyst may have changed the rest meanwhile."""
    lock_case(case, expecting=Case.Status.values)
    if not _is_same_business(application, case.customer):
        raise ConflictError("That reference belongs to the application of another business.")
    last = case.receipts.order_by("pk").values_list("stated", flat=True).last() or {}
    changed = {name: value for name, value in application.stated().items() if last.get(name) != value}
    _fill_blanks(case.customer, application, by=by)
    is_applied = case.is_workable and by.has_perm(Can.WORK_CASES)
    if is_applied:
        terms = {name: value for name, value in application.terms.items() if name in changed}
        if any(value != getattr(case, name) for name, value in terms.items()):
            _set_terms(case, terms)
            workflow.store_case(case, by=by)
        _add_contacts(case, [one for one in application.contacts if f"{one.role}'s contact" in changed], by=by)
    if "amount" in changed:
        changed["amount"] = money(application.terms["amount"])
    summary = "Sent the application again" + ("" if is_applied or not changed else ", which changed no term or contact")
    lines = (f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in changed.items())
    log_event(case, "resend", summary, by=by, text="\n".join(lines))
    text = f"The application of {case.customer} was sent again, with changes."
    notify([case.assignee], text, reverse("cases:timeline", args=[case.pk]), about=case, by=by)


def _is_same_business(application: NewApplication, customer: Customer) -> bool:
    if application.abn and customer.abn:
        return application.abn == customer.abn
    return not application.name or customer.name == UNNAMED or names_customer([application.name], customer)


def _add_contacts(case: Case, contacts: list[Contact], *, by: User) -> None:
    for contact in contacts:
        contact.case = case
        add_contact(contact, by=by)


def _set_terms(case: Case, terms: dict[str, Any]) -> None:
    for name, value in terms.items():
        setattr(case, name, value)
    check_fields(case, terms)


def _fill_blanks(customer: Customer, application: NewApplication, *, by: User) -> None:
    """What is already known of a returning customer stands."""
    blanks = {name: value for name, value in application.customer.items() if not getattr(customer, name)}
    if application.name and customer.name == UNNAMED:
        blanks["name"] = application.name
    for name, value in blanks.items():
        setattr(customer, name, value)
    if blanks or customer.pk is None:
        save_customer(customer, by=by)


@transaction.atomic
def name_after_holder(statement: Statement) -> None:
    unnamed = Customer.objects.select_for_update(no_key=True).filter(pk=statement.customer_id or 0, name=UNNAMED)
    if statement.holder_names and (customer := unnamed.first()):
        customer.name = statement.holder_names[0][:200]
        save_customer(customer, by=None)
