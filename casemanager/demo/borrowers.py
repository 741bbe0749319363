"""Sample loans at each stage after approval. Their statements are short and plain, so that they are quick to add."""

import io
from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random

import polars as pl
from django.db import transaction
from django.utils import timezone

from casemanager.demo.users import sample_user
from core.access.roles import Role
from core.db import bulk
from core.money import text_column
from lending.cases import decisions
from lending.cases.models import Case, Decision
from lending.cases.timeline import log_event
from lending.cases.workflow import save_case
from lending.cashflow.loans import Loan
from lending.cashflow.repayment_dates import due_dates, usual_first_repayment
from lending.monitoring.checks import check_loan
from lending.monitoring.models import MonitoredLoan
from lending.offers import workflow
from lending.offers.letters import write_letter
from lending.offers.models import Condition, LoanOffer, OfferTemplate, checksum_of
from transactions.imports.ingest import ingest
from transactions.ledger.customers import save_customer
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Account, Action, Customer
from transactions.review.backlog import refresh_backlogs

DAY, HALF_YEAR = timedelta(days=1), timedelta(weeks=28)
LOAN = Loan(40_000_00, 24, 14.5)
CONDITIONS = "A director's signed guarantee\nProof of insurance"
OPENING_BALANCE = 30_000_00
# Each week's rows: the day, the usual amount and the description.
WEEK = (
    (0, 5200_00, "TYRO EFTPOS SETTLEMENT"),
    (2, -2600_00, "BPAY BIDFOOD AUSTRALIA"),
    (3, 4600_00, "TYRO EFTPOS SETTLEMENT"),
    (4, -3900_00, "PAYROLL WAGES"),
)
# Rows are labelled by these words, so that none waits in the review queue.
CATEGORIES = {
    "TYRO": "INCOME_CASH",
    "BIDFOOD": "SUPPLIERS",
    "PAYROLL": "WAGES",
    "DIRECT CREDIT": "FUNDING",
    "DIRECT DEBIT": "LOAN_REPAYMENT",
    "CREDIT CORP": "LOAN_REPAYMENT",
}
Row = tuple[date, int, str]


def add_borrowers() -> None:
    """Offered, ready to settle and lapsed, and two that were settled half a year ago: one sound, and one in trouble."""
    analyst = sample_user(Role.ANALYST)
    names = {"Kettle Lane Cafe": "A coffee machine", "Quince Deli": "A cool room", "Saltbush Kitchen": "A shopfront"}
    offered, accepted, lapsed = (
        workflow.issue_offer(_approve(name, purpose), by=analyst) for name, purpose in names.items()
    )
    for condition in [*offered.conditions.all()[:1], *accepted.conditions.all()]:
        workflow.mark_condition(condition, Condition.Status.MET, evidence="The original was sighted.", by=analyst)
    workflow.accept_offer(accepted, signatory="Its director", by=analyst)
    workflow.lapse_offer(lapsed, reason="The landlord paid for the work.", by=analyst)

    today = timezone.localdate()
    trouble = [
        (today - 50 * DAY, 30_000_00, "DIRECT CREDIT PROSPA ADVANCE"),
        *((today - days * DAY, -1450_00, "DIRECT DEBIT PROSPA") for days in range(43, 2, -7)),
        (today - 12 * DAY, -400_00, "BPAY CREDIT CORP"),
    ]
    _add_borrower("Figtree Bakehouse", "A deck oven", more=[])
    _add_borrower("Ironstone Grill", "A kitchen refit", more=trouble)


def _approve(name: str, purpose: str, *, ago: timedelta = timedelta()) -> Case:
    day, analyst = timezone.localdate(timezone.now() - ago), sample_user(Role.ANALYST)
    customer = save_customer(Customer(name=f"{name} Pty Ltd", industry="cafe", state="NSW", is_sample=True), by=None)
    account = Account.objects.create(customer=customer, name="Business account", currency="AUD")
    _import(account, _trading(name, day - HALF_YEAR), opening=OPENING_BALANCE)
    at = timezone.now() - ago
    terms = {"amount": LOAN.amount, "term_months": LOAN.term_months, "rate": Decimal(str(LOAN.rate))}
    case = save_case(Case(customer=customer, purpose=purpose, applied_on=day, created_at=at, **terms), by=analyst)
    decision = Decision(
        case=case, verdict=Decision.Verdict.APPROVE, reason="Steady takings.", conditions=CONDITIONS, at=at
    )
    if decisions.decide(decision, by=analyst).needs_second:
        decisions.give_second_opinion(decision, agrees=True, reason="", by=sample_user(Role.ANALYST, 3))
    return case


def _trading(name: str, start: date) -> list[Row]:
    random = Random(f"{name} {start}")
    return [
        (start + (7 * week + day) * DAY, round(cents * random.uniform(0.93, 1.07)), description)
        for week in range(HALF_YEAR.days // 7)
        for day, cents, description in WEEK
    ]


def _import(account: Account, rows: list[Row], *, opening: int) -> None:
    table = pl.DataFrame(sorted(rows), schema=["Date", "Amount", "Description"], orient="row")
    amount = pl.col("Amount")
    table = table.with_columns(Amount=text_column(amount), Balance=text_column(opening + amount.cum_sum()))
    ingest(io.BytesIO(table.write_csv().encode()), f"{max(rows)[0]:%Y-%m}.csv", account=account, simulated=True)
    new = account.transactions.unreviewed()
    code = pl.col("description").str.extract(f"({'|'.join(CATEGORIES)})").replace_strict(CATEGORIES)
    given = bulk.load(new, "id", "description").select("id", given=code)
    with transaction.atomic():
        label_locked(lock(new).join(given, on="id"), by=sample_user(Role.BOOKKEEPER), kind=Action.Kind.IMPORT)
        refresh_backlogs([account.customer_id])


def _add_borrower(name: str, purpose: str, *, more: list[Row]) -> None:
    case = _approve(name, purpose, ago=HALF_YEAR)
    day, first = case.applied_on, _settle_in_the_past(case, case.created_at)
    rows = [*_trading(name, day), (day, LOAN.amount, "DIRECT CREDIT SAMPLE LENDER"), *more]
    last = max(rows)[0]
    rows += [(due, -LOAN.instalment, "DIRECT DEBIT SAMPLE LENDER") for due in due_dates(LOAN, first) if due <= last]
    opening = OPENING_BALANCE + sum(cents for _, cents, _ in _trading(name, day - HALF_YEAR))
    _import(case.customer.accounts.get(), rows, opening=opening)
    check_loan(MonitoredLoan.objects.get(case=case), atomic=transaction.atomic)


@transaction.atomic
def _settle_in_the_past(case: Case, at: datetime) -> date:
    """The real steps all happen today, so their result is written directly. Returns the first repayment's day."""
    day, decision = timezone.localdate(at), workflow.approval_of(case)
    analyst, checker = sample_user(Role.ANALYST), sample_user(Role.ANALYST, 3)
    expires_on, first = day + 14 * DAY, usual_first_repayment(day, LOAN.frequency)
    letter = write_letter(decision, LOAN, OfferTemplate(), on=day, expires_on=expires_on)
    offer = LoanOffer(case=case, decision=decision, status=LoanOffer.Status.SETTLED, amount=LOAN.amount)
    offer.letter, offer.checksum, offer.expires_on = letter, checksum_of(letter), expires_on
    offer.issued_by, offer.issued_at, offer.ended_by, offer.ended_at = analyst, at, checker, at
    offer.accepted_on, offer.signatory, offer.acceptance_by = day, "Its director", analyst
    offer.settled_on, offer.first_repayment_on = day, first
    offer.save()
    for text in letter["conditions"]:
        offer.conditions.create(text=text, status=Condition.Status.MET, evidence="Sighted.", by=analyst, at=at)
    case.offer_status = Case.OfferStatus.SETTLED
    case.save(update_fields=["offer_status"])
    log_event(case, "settled", f"Settled {offer}", by=checker, offer=offer.pk, offer_status=offer.status)
    case.events.update(at=at)
    return first
