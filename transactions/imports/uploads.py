"""Receiving an upload, confirming how to read it, and releasing it when it is held."""

import io
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from core.jobs.models import Queue
from transactions.formats.locked_pdfs import unlock
from transactions.formats.reading import ColumnsInDoubt, Reading
from transactions.formats.reading_effort import Effort, reading_effort
from transactions.imports import match_accounts, match_customers, tasks
from transactions.imports.conflicts import Keep
from transactions.imports.kept_files import checksum, forget_locked_copies, forget_refused_copies
from transactions.imports.models import Pack
from transactions.imports.questions import QuestionsOpenError, check_answered, open_questions, wait_for_answer
from transactions.imports.read_uploads import NotReadYetError, UploadReader
from transactions.imports.undo_imports import guard_fraud_labels, may_remove_fraud_labels
from transactions.ledger.events import check_statement_upload
from transactions.ledger.models import Account, Customer, Statement

# A file this quick to read is read in the request, so that the sender hears of a fault before anything is stored.
READ_AT_ONCE_S = 0.5
# One that takes longer than this goes to the bulk workers, so that it holds up nobody else's upload.
QUICK_QUEUE_S = 2.5


def receive(
    file: IO[bytes],
    filename: str,
    *,
    by: User | None,
    customer: Customer | None = None,
    account: Account | None = None,
    simulated: bool = False,
    unattended: bool = False,
    reading: Reading | None = None,
    passwords: Sequence[str] = (),
    pack: Pack | None = None,
    delay: timedelta | None = None,
    **options: Any,
) -> tuple[Statement, bool]:
    """Store a file and start its import. Returns its statement, and whether that is new: a repeat stores nothing.

    A `customer` or `account` that is not yet saved is saved with the statement.
    Only a `simulated` file may go to a sample customer.
    An `unattended` file is read here unless it is large, and a question about it raises `QuestionsOpenError`.
    A caller that has read the file already passes its `reading`.
    A locked PDF that one of `passwords` opens is stored with an unlocked copy. The passwords are not stored.
    A file of a `pack` is left to a worker unless it is `unattended`, since a pack may have hundreds.
    Workers leave a quick file alone for any `delay`, so that the caller can import several in order.
    `options` are `date_order`, `mapping`, `check_first` (show a preview), `confirmed` (never show one),
    `default_account` and `keep`.
    """
    content = File(file)
    if content.size > settings.LARGEST_UPLOAD_BYTES:
        raise InputError(f"The file is larger than the limit of {settings.LARGEST_UPLOAD_BYTES // 2**20:,} MB.")
    statement = Statement(
        filename=filename[-255:],
        sha256=checksum(content),
        size=content.size,
        customer=account.customer if account else customer,
        account=account,
        options={name: value for name, value in options.items() if value},
        uploaded_by=by,
    )
    if not simulated:
        match_customers.refuse_sample(statement.customer)
    if earlier := _earlier_copy(statement):
        _list_in_pack(earlier, pack)
        return earlier, False
    if unlocked := unlock(file, passwords):
        file, statement.options["signs_of_original"] = io.BytesIO(unlocked.data), unlocked.signs
    effort = reading_effort(file)
    may_parse = math.isfinite(effort.seconds) if unattended else is_light(effort) and not pack
    reader = UploadReader(statement, file, may_parse=may_parse)
    if reading:
        reader.keep(reading)
    with suppress(NotReadYetError):
        _read_at_once(statement, reader, unattended=unattended)
    statement.file.save("statement", content, save=False)
    if unlocked:
        statement.unlocked.save("statement", File(file), save=False)
    try:
        with transaction.atomic():  # A worker must know a file's pack before it starts.
            earlier = _store(statement, reader, effort, delay)
            _list_in_pack(earlier or statement, pack)
    except InputError:
        statement.delete_files()
        raise
    if earlier:
        statement.delete_files()
    return earlier or statement, earlier is None


def preview(statement: Statement, **answers: Any) -> Reading:
    """The start of a waiting file, as `answers` would read it. Raises `NotReadYetError` if that is a worker's job."""
    with statement.readable_file.open("rb") as file:
        reader = UploadReader(statement, file, may_parse=is_light(reading_effort(file)))
        try:
            return reader.first_part(**answers)
        finally:
            with transaction.atomic():
                if Statement.objects.select_for_update().filter(pk=statement.pk, status=Statement.Status.WAITING):
                    reader.save()


def confirm(
    statement: Statement,
    *,
    by: User | None,
    customer: Customer | None,
    account: Account | None,
    preview_again: bool = False,
    **answers: Any,
) -> None:
    """Import a waiting statement with a person's answers, or with `preview_again` have a worker read it with them.

    Where the file names another account than the chosen one, it goes by the file unless `account` is given.
    """
    answers = {name: value for name, value in answers.items() if value}
    chosen, reading = sorted(answers), None
    with suppress(NotReadYetError):
        reading = preview(statement, **answers)
    with transaction.atomic():
        match_customers.lock_destination(account.customer if account else customer or statement.customer, account)
        statement = _locked(statement, Statement.Status.WAITING)
        if reading and reading.layout and statement.options.get("check_first") and account:
            answers["mapping"] = reading.layout.mapping  # What they checked outweighs what that account remembers.
        if statement.options.get("overruled"):
            statement.account, statement.options["insist"] = account, account is not None
        statement.account = account or statement.account
        statement.customer = account.customer if account else customer or statement.customer
        match_customers.refuse_sample(statement.customer)
        answered = {"check_first": True} if preview_again else {"confirmed": True, "remember": True}
        statement.options |= answers | answered | {"default_account": True, "overruled": False}
        questions = open_questions(statement, reading) if reading else set()
        if "customer" in questions:
            raise InputError("Choose the customer that this file belongs to.")
        if "other_account" in questions and statement.options.get("insist"):
            raise InputError("The file holds several accounts, so it cannot all go into one.")
        match_customers.save_if_new(statement.customer, statement.account, by=by)
        record("statement.confirm", statement, by=by, chose=chosen)
        _start(statement, by=by)


@transaction.atomic
def release(
    statement: Statement,
    *,
    by: User | None,
    keep: Keep | None = None,
    account: Account | None = None,
    different: Collection[int] = (),
    answers_all: bool = False,
    job: int | None = None,
) -> None:
    """Import a held statement: keeping the stored rows, the file's or both, or else putting it on another account.

    Where rows may be twins of stored ones, "both" adds them all. Otherwise only the `different` lines are added.
    The file is held again for any other kind of question, unless `keep` `answers_all`.
    `job` is the statement's job when the person saw the question, so that their answer is not taken for a later one's.
    """
    statement = _locked(statement, Statement.Status.HELD)
    if job not in (None, statement.job_id):
        raise ConflictError("That question has been answered, and the file is now held for another. Look at it again.")
    options = statement.options
    asked = [] if answers_all else statement.holds
    misplaced = [hold["account"] for hold in asked if "other_account" in hold]
    alike = [line for hold in asked for line in hold.get("alike_lines", ())]
    if account:
        held = _held_account(statement, moving_to=account)
        moved = options.get("moved", {})
        moved_again = {origin: account.pk for origin, place in moved.items() if place == held}
        options["moved"] = moved | (moved_again or {str(held): account.pk})
        options["same_lines"] = options["different_lines"] = []
    elif not keep:
        raise InputError("Choose which rows to keep, or another account.")
    elif keep == "both" and misplaced:
        options["rightly_placed"] = options.get("rightly_placed", []) + misplaced
    elif alike:
        added = set(alike) if keep == "both" else set(different).intersection(alike)
        options["different_lines"] = [*options.get("different_lines", ()), *sorted(added)]
        options["same_lines"] = [*options.get("same_lines", ()), *sorted(set(alike) - added)]
    else:
        options["keep"] = keep
        if keep == "file":
            guard_fraud_labels(sum(hold.get("marked", 0) for hold in statement.holds), by=by)
            options["spare_marked"] = not may_remove_fraud_labels(by)
    record("statement.release", statement, by=by, keep=keep, account=account and account.pk)
    _start(statement, by=by)


def _held_account(statement: Statement, *, moving_to: Account) -> int:
    """The id of the held account whose rows are to move. The file's other held accounts will be held again."""
    alike = Account.objects.filter(customer=moving_to.customer_id, currency=moving_to.currency)
    ids = set(alike.values_list("pk", flat=True))
    holds = [hold for hold in statement.holds if hold["account"] in ids]
    if not holds:
        raise InputError("That account belongs to another customer, or is in another currency.")
    return int(next((hold for hold in holds if hold.get("other_account") == moving_to.pk), holds[0])["account"])


def _list_in_pack(statement: Statement, pack: Pack | None) -> None:
    if pack:
        pack.statements.add(statement)
    if statement.unlocked:
        forget_locked_copies(statement)


def is_light(effort: Effort) -> bool:
    return effort.is_bounded and effort.seconds <= READ_AT_ONCE_S


def _read_at_once(statement: Statement, reader: UploadReader, *, unattended: bool) -> None:
    try:
        reading = reader.first_part()
        match_customers.check_abn(reading.application, statement.customer)
        check_answered(statement, reading)
    except (ColumnsInDoubt, QuestionsOpenError) as question:
        is_confirmed = statement.options.get("confirmed")
        if unattended or (is_confirmed and isinstance(question, ColumnsInDoubt)):
            raise
        if is_confirmed and "customer" in open_questions(statement, reading):
            raise InputError("The file does not name its customer, so say whose it is.") from None
        wait_for_answer(statement, question)


@transaction.atomic
def _store(statement: Statement, reader: UploadReader, effort: Effort, delay: timedelta | None) -> Statement | None:
    """Save and start the statement, or else return a copy of it that another request has stored meanwhile."""
    by = statement.uploaded_by
    advisory_lock(f"upload {statement.sha256}")
    if statement.customer and statement.customer.pk is None:
        statement.customer = match_customers.stored_or_same(statement.customer, by=by)
    if statement.customer and (account := statement.account) and account.pk is None:
        details = {"bank": account.bank, "name": account.name, "number": account.number}
        statement.account = match_accounts.account_described(statement.customer, **details)
    match_customers.lock_destination(statement.customer, statement.account)
    check_statement_upload.send(Statement, statement=statement)
    if earlier := _earlier_copy(statement):
        return earlier
    match_customers.save_if_new(statement.customer, statement.account, by=by)
    statement.options["is_slow"] = effort.seconds > QUICK_QUEUE_S
    statement.save()
    reader.save()
    forget_refused_copies(statement)
    record("statement.upload", statement, by=by, sha256=statement.sha256)
    if not statement.warnings:
        _start(statement, by=by, delay=None if statement.options["is_slow"] else delay)
    return None


def _earlier_copy(statement: Statement) -> Statement | None:
    copies = Statement.objects.filter(sha256=statement.sha256).exclude(status=Statement.Status.REMOVING)
    if statement.uploaded_by:
        copies = copies.visible_to(statement.uploaded_by)
    for copy in copies:
        awaits_preview = copy.status == Statement.Status.WAITING and not copy.options.get("confirmed")
        if awaits_preview and statement.options.get("confirmed"):
            continue
        names_its_own = copy.customer is None or "named" in copy.options
        same_customer = statement.customer == copy.customer if statement.customer else names_its_own
        same_place = same_customer and statement.account in (None, copy.account)
        same_dates = statement.options.get("date_order") in (None, copy.options.get("date_order"))
        if same_place and same_dates and not copy.set_aside.filter(was_stored=True).exists():
            return copy
    return None


def _locked(statement: Statement, status: Statement.Status) -> Statement:
    locked = Statement.objects.select_for_update().filter(pk=statement.pk, status=status).first()
    if locked is None:
        raise ConflictError("This statement is not waiting for that answer. Somebody may have given it already.")
    return locked


def _start(statement: Statement, *, by: User | None, delay: timedelta | None = None) -> None:
    queue = Queue.QUICK if statement.options.get("is_slow") is False else Queue.BULK
    statement.status, statement.holds, statement.warnings = Statement.Status.IMPORTING, [], []
    statement.job = tasks.import_statement.enqueue(by=by, queue=queue, delay=delay, statement=statement.pk)
    statement.save()
