"""Erases a customer in three stages: `begin`, `clear` and `finish`.

Every step is idempotent, so an interrupted erasure is simply run again.
"""

from collections.abc import Callable, Sequence

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from casemanager.privacy import database_cleanup, erase_from_models, erase_from_uploads, erase_mentions, unread_uploads
from casemanager.privacy.events import customer_deleted
from casemanager.privacy.models import Erasure
from casemanager.privacy.name_matcher import NameMatcher
from casemanager.privacy.near_matches import find_near_matches
from casemanager.privacy.retention import why_not_erasable
from casemanager.privacy.tombstones import write_tombstone
from core.access.roles import Can, users_who
from core.audit.trail import record
from core.db.batched_writes import Atomic
from core.errors import InputError
from core.jobs.models import Job
from core.notifications.inbox import notify
from lending.cases.changes import erase_cases, update_cases
from lending.cases.models import Case, Document
from lending.intake.models import Attachment
from transactions.imports.removal import delete_statement
from transactions.learning.datasets import parts_of
from transactions.ledger.models import Customer, Statement
from transactions.ledger.removal import delete_rows


def record_counts(customer: Customer) -> dict[str, int]:
    """Counts of the main things that erasing the customer deletes."""
    return {
        "transactions": customer.transactions.count(),
        "statements": customer.statements.count(),
        "cases": customer.cases.count(),
        "documents": Document.objects.filter(case__customer=customer).count() + customer.kept_files.count(),
    }


@transaction.atomic
def begin(customer: Customer, *, by: User | None, reason: Erasure.Reason = Erasure.Reason.REQUEST) -> Erasure:
    """Start an irreversible erasure: hide the customer's statements and withdraw their open cases."""
    list(Customer.objects.select_for_update(no_key=True).filter(pk=customer.pk))
    if begun := Erasure.objects.filter(customer_id=customer.pk).first():
        return begun
    # This comes before the check, so that a decision being made at this moment is either seen or refused.
    still_open = list(customer.cases.open().select_for_update().values_list("pk", flat=True))
    update_cases(still_open, "move", status=Case.Status.WITHDRAWN, due_at=None, waiting_since=None)
    if obstacle := why_not_erasable(customer):
        raise InputError(obstacle)
    customer.statements.update(status=Statement.Status.REMOVING)
    reason = Erasure.Reason.SAMPLE if customer.is_sample else reason
    erasure = Erasure.objects.create(customer_id=customer.pk, reason=reason, counts=record_counts(customer), by=by)
    record("customer.erase", customer, by=by, erasure=erasure.pk, reason=reason)
    return erasure


def clear(erasures: Sequence[Erasure], *, atomic: Atomic, progress: Callable[[float, str], object]) -> None:
    """Delete the customers' data everywhere. Shared files and the search index are processed once for all of them."""
    rewritten: set[int] = set()
    for done, erasure in enumerate(erasures):
        progress(0.7 * done / len(erasures), "Deleting rows and files…")
        delete_customer(erasure, rewritten=rewritten, atomic=atomic)
        erase_from_models.remove_from_classifiers(erasure, atomic=atomic)
        for name in erasure.journal.get("files", []):
            default_storage.delete(name)

    progress(0.7, "Looking for mentions elsewhere…")
    for erasure in erasures:
        _clear_mentions(erasure, atomic=atomic)
    erase_mentions.clear_cache_and_messages()
    progress(0.8, "Clearing the search index, once no import is running…")
    database_cleanup.delete_unused_names(atomic=atomic)
    with atomic():
        for erasure in erasures:
            erase_from_models.retrain(erasure)
            erase_from_models.refit_scorecard(erasure)
            erasure.journal = {}
            erasure.save_progress()
            if erasure.near_matches:
                text = f"{erasure} waits for you to decide on its near matches."
                notify(users_who(Can.ERASE), text, erasure.get_absolute_url(), about=None, mail=text)


def finish(erasures: Sequence[Erasure]) -> None:
    """Compact the database and mark the erasures finished. This blocks the site while the database is rewritten."""
    database_cleanup.compact()
    # Compacting can outlast the job's lease, and doing it again would not help.
    with transaction.atomic():
        for erasure in erasures:
            mark_finished(erasure)


def mark_finished(erasure: Erasure) -> None:
    """One with near matches stays unfinished until an admin has decided on them, and those chosen have gone."""
    done = Erasure.objects.unfinished().filter(pk=erasure.pk, near_matches=[], journal={})
    if done.update(finished_at=timezone.now()):
        record("erasure.finish", erasure, by=erasure.by, customer=erasure.customer_id, **erasure.counts)


def delete_customer(
    erasure: Erasure, *, rewritten: set[int] | None = None, atomic: Atomic = transaction.atomic
) -> None:
    """Delete the rows and files that belong to the customer, and finally the customer's own row."""
    customer = Customer.objects.filter(pk=erasure.customer_id).first()
    if customer is None:
        return
    statements = {*customer.statements.values_list("pk", flat=True)}
    jobs = Job.objects.filter(Q(arguments__customer=customer.pk) | Q(arguments__statement__in=statements))
    database_cleanup.delete_jobs(jobs, atomic=atomic)
    if not erasure.journal:
        _open_journal(erasure, customer, atomic=atomic)

    attachments = Attachment.objects.filter(mail__case__customer=customer)
    for files in (Document.objects.filter(case__customer=customer), customer.kept_files.all(), attachments):
        for name in files.values_list("file", flat=True):
            default_storage.delete(name)
    with atomic():
        erase_from_models.mark_scorecard_for_refit(erasure, customer)
        erase_cases(customer)
    erase_from_uploads.erase_from_shared_files(
        erasure, customer, rewritten=set() if rewritten is None else rewritten, atomic=atomic
    )
    for statement in customer.statements.all():
        delete_statement(statement, atomic=atomic)
    delete_rows(customer.transactions.all(), atomic=atomic)
    with atomic():
        # Whatever was uploaded for them while this ran.
        erasure.journal["files"] += customer.statements.values_list("file", flat=True)
        erasure.journal["files"] += customer.statements.exclude(unlocked="").values_list("unlocked", flat=True)
        erasure.journal["files"] += customer.kept_files.values_list("file", flat=True)
        erasure.journal["files"] += Document.objects.filter(case__customer=customer).values_list("file", flat=True)
        erase_from_models.remove_from_datasets(erasure, parts_of(customer))
        customer.delete()
        customer_deleted.send(Erasure, erasure=erasure, customer=customer)


def _open_journal(erasure: Erasure, customer: Customer, *, atomic: Atomic) -> None:
    erasure.journal = {"names": [], "payers": [], "payer_names": [], "files": []}
    # A sample is nobody: it needs no tombstone, and a real note that matches its made-up name is about somebody else.
    if not customer.is_sample:
        write_tombstone(customer)
        payers = erase_mentions.unshared_counterparties(customer)
        erasure.journal |= {
            "names": erase_mentions.names_of(customer),
            "payers": list(payers),
            "payer_names": [name for names in payers.values() for name in names],
        }
    with atomic():
        erasure.save_progress()


def _clear_mentions(erasure: Erasure, *, atomic: Atomic) -> None:
    journal = erasure.journal
    if not journal.get("names") and not journal.get("payers"):
        return
    own, every = NameMatcher(journal["names"]), NameMatcher(journal["names"] + journal["payer_names"])
    discarded, unclear = unread_uploads.discard_unread_uploads(own, atomic=atomic)
    unread_uploads.delete_orphan_uploads(every, atomic=atomic)
    mails = unread_uploads.discard_mail(own, atomic=atomic)
    blanked = erase_mentions.blank_mentions(every)
    with atomic():
        deleted = erase_mentions.delete_matching_views_and_rules(every, journal["payers"])
        erasure.near_matches = [*find_near_matches(journal["names"]), *(f"upload:{pk}" for pk in unclear)]
        erasure.save(update_fields=["near_matches"])
        erasure.save_progress(statements=discarded, mentions=blanked + mails, rules_and_views=deleted)
