"""Receiving an upload, confirming how to read it, and releasing it when it is held."""

import hashlib
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from core.audit.trail import record
from core.errors import ConflictError, InputError
from core.jobs.models import Queue
from transactions.formats.reading import ColumnsInDoubt, Reading
from transactions.imports import match_customers, remembered_layouts, tasks
from transactions.imports.conflicts import Keep
from transactions.imports.questions import describe_questions, open_questions
from transactions.imports.undo_imports import guard_fraud_labels, may_remove_fraud_labels
from transactions.ledger.models import Account, Customer, Statement

# A file up to this size is read at once, so that the sender hears of a fault before anything is stored.
READ_AT_ONCE_BYTES = 4 * 2**20


def receive(
    file: IO[bytes],
    filename: str,
    *,
    by: User | None,
    customer: Customer | None = None,
    account: Account | None = None,
    simulated: bool = False,
    **options: Any,
) -> tuple[Statement, bool]:
    """Store a file and start its import. Returns its statement, and whether that is new: a repeat stores nothing.

    A `customer` or `account` that is not yet saved is saved only if the file is readable.
    Only a `simulated` file may go to a sample customer.
    `options` are `date_order`, `mapping`, `check_first` (show a preview), `confirmed` (never show one)
    and `default_account`.
    """
    content = File(file)
    if content.size > settings.LARGEST_UPLOAD_BYTES:
        raise InputError(f"The file is larger than the limit of {settings.LARGEST_UPLOAD_BYTES // 2**20:,} MB.")
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    statement = Statement(
        filename=filename[-255:],
        sha256=digest.hexdigest(),
        size=content.size,
        customer=account.customer if account else customer,
        account=account,
        options={name: value for name, value in options.items() if value},
        uploaded_by=by,
    )
    if not simulated:
        match_customers.refuse_sample(statement.customer)
    if earlier := _earlier_copy(statement):
        return earlier, False
    if statement.size <= READ_AT_ONCE_BYTES and (why := _reason_to_wait(statement, file)):
        statement.warnings = [why]
    statement.file.save("statement", content, save=False)
    with transaction.atomic():
        match_customers.save_if_new(statement.customer, statement.account, by=by)
        statement.save()
        record("statement.upload", statement, by=by, sha256=statement.sha256)
        if not statement.warnings:
            _start(statement, by=by)
    return statement, True


def preview(statement: Statement, **options: Any) -> Reading:
    """The start of the file, as it would be read with `options`."""
    with statement.file.open("rb") as file:
        return next(remembered_layouts.read_parts(file, statement.options | options))


def confirm(
    statement: Statement, *, by: User | None, customer: Customer | None, account: Account | None, **options: Any
) -> None:
    """Import a waiting statement with a person's answers. Its columns are remembered for its layout."""
    options = {name: value for name, value in options.items() if value}
    reading = preview(statement, **options)
    with transaction.atomic():
        statement = _locked(statement, Statement.Status.WAITING)
        statement.account = account or statement.account
        statement.customer = account.customer if account else customer or statement.customer
        match_customers.refuse_sample(statement.customer)
        statement.options |= options | {"confirmed": True, "default_account": True}
        if open_questions(statement, reading):
            raise InputError("Choose the customer that this file belongs to.")
        if reading.layout and (reading.in_doubt or "mapping" in options):
            remembered_layouts.remember(reading.layout)
        match_customers.save_if_new(statement.customer, statement.account, by=by)
        record("statement.confirm", statement, by=by)
        _start(statement, by=by)


@transaction.atomic
def release(statement: Statement, *, by: User | None, keep: Keep | None = None, account: Account | None = None) -> None:
    """Import a held statement: keeping the stored rows, the file's or both, or else putting it on another account."""
    statement = _locked(statement, Statement.Status.HELD)
    if keep == "file":
        guard_fraud_labels(sum(hold.get("marked", 0) for hold in statement.holds), by=by)
        statement.options["spare_marked"] = not may_remove_fraud_labels(by)
    misplaced = [hold["account"] for hold in statement.holds if "other_account" in hold]
    if account:
        held = _held_account(statement, moving_to=account)
        moved = statement.options.get("moved", {})
        moved_again = {origin: account.pk for origin, place in moved.items() if place == held}
        statement.options["moved"] = moved | (moved_again or {str(held): account.pk})
    elif keep == "both" and misplaced:  # This confirms the account only. Any conflicts will be held next.
        statement.options["rightly_placed"] = statement.options.get("rightly_placed", []) + misplaced
    elif keep:
        statement.options["keep"] = keep
    else:
        raise InputError("Choose which rows to keep, or another account.")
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


def _reason_to_wait(statement: Statement, file: IO[bytes]) -> str:
    try:
        reading = next(remembered_layouts.read_parts(file, statement.options))
    except ColumnsInDoubt as doubt:
        if statement.options.get("confirmed"):
            raise
        return str(doubt)
    match_customers.check_abn(reading.application, statement.customer)
    questions = open_questions(statement, reading)
    if "customer" in questions and statement.options.get("confirmed"):
        raise InputError("The file does not name its customer, so say whose it is.")
    return describe_questions(questions)


def _earlier_copy(statement: Statement) -> Statement | None:
    copies = Statement.objects.filter(sha256=statement.sha256).exclude(status=Statement.Status.REMOVING)
    if statement.uploaded_by:
        copies = copies.visible_to(statement.uploaded_by)
    if statement.options.get("confirmed"):
        copies = copies.exclude(status=Statement.Status.WAITING)
    for copy in copies:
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


def _start(statement: Statement, *, by: User | None) -> None:
    queue = Queue.QUICK if statement.size <= READ_AT_ONCE_BYTES else Queue.BULK
    statement.status, statement.holds, statement.warnings = Statement.Status.IMPORTING, [], []
    statement.job = tasks.import_statement.enqueue(by=by, queue=queue, statement=statement.pk)
    statement.save()
