"""An analyst's corrections and adjustments within a case."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.db import bulk
from core.errors import ConflictError, InputError
from core.money import to_decimal
from lending.cases.assessments import calculate_case, case_of, rows_of, stated_kind
from lending.cases.edits import record_deletion
from lending.cases.figure_rows import SIMILAR_ROW_KEY
from lending.cases.models import Adjustment, Case, TransferRuling
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import lock_case, log_event
from lending.cashflow.books import CREDIT
from lending.cashflow.debt_positions import PositionKind
from lending.cashflow.uncertainty import IN_DOUBT
from lending.scoring.assessment import Hold
from ml.enrichment.vocabulary import AccountType
from transactions.ledger.customers import save_account
from transactions.ledger.labels import lock as lock_rows
from transactions.ledger.models import Account, Action, Category, Transaction
from transactions.review.corrections import ActionResult, correct, refuse_if_changed

Kind = Adjustment.Kind
TITLES: dict[str, str] = {
    Kind.DRAWINGS: "Add back drawings",
    Kind.ONE_OFF: "Leave a one-off out of cover",
    Kind.REFINANCE: "Mark a position as being refinanced",
    Kind.POSITION: "Correct the kind of a position",
    Kind.HOLD: "Clear a hold",
}


def adjust(case: Case, kind: Adjustment.Kind, target: str, *, reason: str, by: User) -> Adjustment:
    if not reason.strip():
        raise InputError("An adjustment needs a reason.")
    subject = describe_target(case, kind, target)
    causes = list(_hold(case, target).causes) if kind == Kind.HOLD else []
    with transaction.atomic():
        lock_case(case)
        earlier = case.adjustments.filter(kind=kind)
        if kind == Kind.POSITION:
            earlier = earlier.filter(target__in=[f"{one}:{stated_kind(target)[0]}" for one in PositionKind])
        elif kind != Kind.DRAWINGS:
            earlier = earlier.filter(target=target)
        _delete(case, earlier, by=by)
        adjustment = case.adjustments.create(
            kind=kind, target=target, subject=subject, causes=causes, reason=reason, by=by
        )
        log_event(case, "adjust", str(adjustment), by=by, text=reason, kind=kind, adjustment=adjustment.pk)
        queue_assessment([case.customer_id])
    return adjustment


def describe_target(case: Case, kind: str, target: str) -> str:
    """Describe an adjustment's `target` in words. Raise `InputError` if it is not part of the case."""
    if kind not in TITLES:
        raise InputError("There is no such kind of adjustment.")
    number = int(target) if target.isdecimal() and len(target) < 19 else 0
    if kind == Kind.DRAWINGS:
        if not 1 <= number <= 100:
            raise InputError("Add back a whole percentage of drawings, from 1 to 100.")
        return f"{number}%"
    if kind == Kind.ONE_OFF:
        row = _row(case, number)
        return f"{to_decimal(row.amount):,} on {row.date:%d %b %Y}, {row.description}"
    if kind == Kind.HOLD:
        return _hold(case, target).reason
    analysis = calculate_case(case).analysis
    debts = {position.lender: position.lender.title() for position in analysis.positions if position.active}
    if kind == Kind.POSITION:
        lender, stated = stated_kind(target)
        if lender not in debts or stated not in list(PositionKind):
            raise InputError(f"Give a kind and an active lender, as in vehicle:{next(iter(debts), 'its name')}.")
        return f"{debts[lender]}, {PositionKind(stated).label.lower()}"
    debts |= {one.key: f"Our loan in {case_of(one)}" for one in analysis.unseen_commitments}
    if target not in debts:
        raise InputError("This case has no such active position.")
    return debts[target]


def _hold(case: Case, key: str) -> Hold:
    for hold in calculate_case(case).assessment.holds:
        if hold.key == key:
            return hold
    raise InputError("This case has no such hold. It may have changed since you saw it.")


def _delete(case: Case, adjustments: QuerySet[Adjustment], *, by: User) -> None:
    """Only a one-off or a position's kind can count against a case, so only their removal can help it."""
    against = adjustments.filter(kind__in=[Kind.ONE_OFF, Kind.POSITION])
    record_deletion(against, by=by, customer_id=case.customer_id, case=case)
    adjustments.delete()


def _row(case: Case, pk: int) -> Transaction:
    if row := rows_of(case).filter(pk=pk).first():
        return row
    raise InputError("That transaction is not in this case.")


@transaction.atomic
def undo_adjustment(adjustment: Adjustment, *, by: User) -> None:
    lock_case(adjustment.case)
    log_event(adjustment.case, "unadjust", f"Undid this: {adjustment}", by=by, adjustment=adjustment.pk)
    _delete(adjustment.case, Adjustment.objects.filter(pk=adjustment.pk), by=by)
    queue_assessment([adjustment.case.customer_id])


@transaction.atomic
def set_transfer_pair(case: Case, *, debit: int, credit: int, is_transfer: bool, by: User) -> None:
    """Record whether a debit and a credit are one transfer, overriding automatic matching."""
    lock_case(case)
    sent, received = _row(case, debit), _row(case, credit)
    if not sent.amount == -received.amount < 0 or sent.account_id == received.account_id:
        raise InputError("A transfer is a debit and an equal credit in two different accounts.")
    earlier = TransferRuling.objects.filter(debit=sent, credit=received)
    record_deletion(earlier, by=by, customer_id=case.customer_id)
    earlier.delete()
    TransferRuling.objects.create(customer=case.customer, debit=sent, credit=received, is_transfer=is_transfer, by=by)
    summary = f"{'Confirmed' if is_transfer else 'Undid'} a transfer of {to_decimal(received.amount):,}"
    log_event(case, "pair", summary, by=by, debit=debit, credit=credit, is_transfer=is_transfer)
    queue_assessment([case.customer_id])


@transaction.atomic
def correct_row(case: Case, row: int, category: Category, *, revision: int, with_alike: bool, by: User) -> Action:
    """Set a transaction's category from within a case, and with `with_alike` that of similar rows too.

    `revision` is the row's revision when the analyst loaded the page. If the analyst overrules another person's label,
    that is final and opens no disagreement.
    """
    rows, kind = rows_of(case).filter(pk=row), Action.Kind.GROUP if with_alike else Action.Kind.SINGLE
    refuse_if_changed(lock_rows(rows).filter(pl.col("revision") != revision))
    if with_alike:
        ids = calculate_case(case).analysis.rows.filter(pl.col("id").eq(row).any().over(SIMILAR_ROW_KEY))["id"]
        rows = rows_of(case).filter(pk__in=bulk.id_list(ids))
    if rows.reviewed().exclude(category=category).exclude(label__action__by=by).exists():
        kind = Action.Kind.SETTLE
    return _log_labels(case, correct(rows, category, by=by, note=f"From {case}", kind=kind))


@transaction.atomic
def correct_payer(case: Case, payer: str, category: Category, *, money_in: bool, by: User) -> Action:
    """Set the category of all the unreviewed rows that the case's review queue showed for one payer."""
    rows = calculate_case(case).analysis.rows.filter(IN_DOUBT, CREDIT.eq(money_in), payer=payer)
    if rows.is_empty():
        raise ConflictError("Somebody has reviewed these rows since this page was loaded.")
    unreviewed = rows_of(case).filter(pk__in=bulk.id_list(rows["id"]), source=Transaction.Source.MODEL)
    return _log_labels(case, correct(unreviewed, category, by=by, note=f"From {case}", kind=Action.Kind.GROUP))


@transaction.atomic
def answer_account(case: Case, account: Account, *, is_private: bool, by: User) -> Action | None:
    """State an account's type, after which its unreviewed rows are classified again.

    What a private account spends is the owner's, so its business costs are labelled as drawings. That teaches nothing,
    since the same shop may supply the business from another account.
    """
    lock_case(case)
    account.refresh_from_db(from_queryset=Account.objects.select_for_update(no_key=True))
    if account.type:
        raise ConflictError(f"Somebody has given the type of {account} since this page was loaded.")
    account.type = AccountType.HOUSEHOLD if is_private else AccountType.TRADING
    save_account(account, by=by)
    summary = f"Said that {account} is {'a private' if is_private else 'a business'} account"
    log_event(case, "account_type", summary, by=by, account=account.pk, type=account.type)
    costs = rows_of(case).filter(account=account, source=Transaction.Source.MODEL, category__role="operating")
    personal = Category.objects.for_amount(-1).filter(code="PERSONAL").first()
    if not (is_private and personal and costs.exists()):
        return None
    return _log_labels(case, correct(costs, personal, by=by, note=f"From {case}", kind=Action.Kind.BULK, teach=False))


def _log_labels(case: Case, done: ActionResult) -> Action:
    event = log_event(case, "correct", done.message, by=done.action.by, labelling=done.action.pk)
    event.labelling = done.action
    event.save(update_fields=["labelling"])
    return done.action
