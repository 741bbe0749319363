"""Sample cases: healthy, stacked, tampered, too short to score, and declined but approved on appeal."""

from decimal import Decimal

import polars as pl
from django.contrib.auth.models import User

from casemanager.cases import deciding, workflow
from casemanager.cases.assessing import assess_now
from casemanager.cases.models import Case, Decision
from ml.simulator.simulate import simulate
from transactions.access.roles import Role
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.ledger.samples import SampleCustomer, sample_user
from transactions.review.correcting import correct
from transactions.statements.samples import import_business

FORGED_BY = 3000_00
SMALLEST_LOAN = 1000_00


def add_samples(samples: list[SampleCustomer]) -> None:
    analyst = sample_user(Role.ANALYST)
    by_scenario = {sample.business.scenario.value: sample for sample in samples}
    healthy = _open(by_scenario["healthy"].customer, "Equipment for a second site", by=analyst)
    _ask_for(healthy, _largest_affordable(healthy) // 3, by=analyst)
    stacked = _open(by_scenario["stacked"].customer, "Working capital", by=analyst)
    _ask_for(stacked, by_scenario["stacked"].business.loan_amount, by=analyst)

    end = max(sample.rows["date"][-1] for sample in samples)
    simulation = simulate(customers=2, seed=31, end=end, scenarios=["healthy"], industry="Carpentry", bank="CommBank")
    forger, wronged = simulation.businesses
    takings = (pl.col("customer") == forger.customer) & (pl.col("category") == "INCOME_INVOICE")
    forged = takings & (takings.cum_sum() == takings.sum() // 2)
    rows = simulation.rows.with_columns(pl.col("amount") + forged * FORGED_BY)
    tampered = _open(import_business(forger, rows).customer, "A vehicle", by=analyst)
    _ask_for(tampered, _largest_affordable(tampered) // 2, by=analyst)
    _decline_then_uphold_appeal(import_business(wronged, rows), first=analyst, second=sample_user(Role.ANALYST, 2))


def open_short_history(sample: SampleCustomer) -> None:
    """A case with too few months of statements to be scored, which lists what to ask the customer for."""
    analyst = sample_user(Role.ANALYST)
    _ask_for(_open(sample.customer, "Opening stock", by=analyst), sample.business.loan_amount, by=analyst)


def _open(customer: Customer, purpose: str, *, by: User) -> Case:
    return workflow.save_case(Case(customer=customer, term_months=24, rate=Decimal("14.5"), purpose=purpose), by=by)


def _largest_affordable(case: Case) -> int:
    return int(assess_now(case).analysis.value("largest_affordable_loan") or 0)


def _ask_for(case: Case, amount: int, *, by: User) -> None:
    case.amount = max(amount // SMALLEST_LOAN, 1) * SMALLEST_LOAN
    workflow.save_case(case, by=by)


def _decline_then_uphold_appeal(sample: SampleCustomer, *, first: User, second: User) -> None:
    """A bookkeeper takes the largest customer's payments for loans, and the appeal puts that right."""
    case = _open(sample.customer, "Tools and stock for a new contract", by=first)
    _ask_for(case, _largest_affordable(case) * 3 // 4, by=first)
    invoices = sample.rows.filter(category="INCOME_INVOICE").group_by("party").agg("id", pl.col("amount").sum())
    payer, ids, _ = invoices.sort("amount", "party").row(-1)
    payments, categories = Transaction.objects.filter(pk__in=ids), Category.objects.in_bulk()
    correct(payments, categories["FUNDING"], by=sample_user(Role.BOOKKEEPER), kind=Action.Kind.GROUP)
    _decide(case, Decision.Verdict.DECLINE, "Too little is left after costs.", by=first, second=second)

    deciding.appeal(case, grounds=f"{payer} is our largest customer, not a lender. Those are paid invoices.", by=first)
    correct(payments, categories["INCOME_INVOICE"], by=second, kind=Action.Kind.GROUP, note="Invoices sighted.")
    reason = f"The payments from {payer} match the invoices supplied, so they are revenue."
    _decide(case, Decision.Verdict.APPROVE, reason, by=second, second=sample_user(Role.ANALYST, 3))


def _decide(case: Case, verdict: Decision.Verdict, reason: str, *, by: User, second: User) -> None:
    decision = deciding.decide(Decision(case=case, verdict=verdict, reason=reason), by=by)
    if decision.needs_second:
        deciding.give_second_opinion(decision, agrees=True, reason="", by=second)
