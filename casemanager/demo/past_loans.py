"""Simulated past loans, for peers, the portfolio, fitting a scorecard and measuring fairness.

Each keeps its features and outcome but not its statements, which would bury the other samples' rows.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import polars as pl
from django.utils import timezone

from lending.cases.assessments import category_roles, summary_of
from lending.cases.models import Case
from lending.cases.outcomes import record_attributes
from lending.cashflow.books import ROW_SCHEMA, Books, CaseAccount
from lending.cashflow.loans import Loan, Request
from lending.scoring.calculation import CaseCalculation
from ml.enrichment.enrich import enrich
from ml.simulator.business import Business
from ml.simulator.simulate import simulate
from transactions.ledger.models import Customer

LOANS = 100
# Riskier than a real portfolio, so that so few loans include enough defaults to fit a scorecard.
MIX = ("healthy", "stacked", "struggling", "healthy", "gambler")
TERM_MONTHS, RATE = 12, 15
BROKERS = ("", "Sample Finance Brokers", "Sample Lending Partners")


def add_past_loans(count: int = LOANS) -> None:
    chance, today = Random(0), timezone.localdate()
    cases = []
    for number, (business, calculation) in enumerate(_simulated(count), start=1):
        name = f"Unnamed past borrower {number:03}"
        applied_on = today - timedelta(days=400 + 5 * (count - number))
        case = Case(
            customer=Customer(name=name, industry=business.industry, state=business.state, is_sample=True),
            applied_on=applied_on,
            broker=BROKERS[number % len(BROKERS)],
            amount=business.loan_amount,
            term_months=TERM_MONTHS,
            rate=Decimal(RATE),
            status=Case.Status.APPROVED,
            outcome=Case.Outcome.DEFAULTED if business.defaulted else Case.Outcome.REPAID,
            outcome_on=applied_on + timedelta(days=365),
            **summary_of(calculation),
        )
        cases.append(case)
    Customer.objects.bulk_create(case.customer for case in cases)
    Case.objects.bulk_create(cases)
    # Drawn independently of everything else, so any gap between these groups is chance.
    answers = {case.customer_id: {"sex": chance.choice(["female", "male"])} for case in cases}
    record_attributes(answers, by=None)


def _simulated(count: int) -> Iterator[tuple[Business, CaseCalculation]]:
    """Simulate businesses with their true categories. The dates are fixed, so every install gets the same loans."""
    simulation = simulate(customers=count, months=7, seed=45, end=date(2024, 11, 30), scenarios=MIX, simple=True)
    rows = enrich(simulation.rows, extras=False).with_columns(
        id=pl.int_range(pl.len()), source=pl.lit("person"), probabilities=pl.lit("")
    )
    by_customer, roles = rows.partition_by("customer", as_dict=True), category_roles()
    for business in simulation.businesses:
        accounts = tuple(CaseAccount(one.number, one.name, one.number) for one in business.accounts if one.supplied)
        own = by_customer[business.customer,].filter(pl.col("account").is_in([one.key for one in accounts]))
        books = Books(own.select(list(ROW_SCHEMA)), accounts, (), roles)
        yield business, CaseCalculation(books, Request(Loan(business.loan_amount, TERM_MONTHS, RATE)))
