"""Sample loan cases, one for each path that a case can take."""

from datetime import date, timedelta
from decimal import Decimal

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction

from casemanager.demo import applicants
from casemanager.demo.customers import SampleCustomer, import_business
from casemanager.demo.jobs import reserving
from casemanager.demo.past_loans import add_past_loans
from casemanager.demo.users import sample_user
from core.access.roles import Role
from lending.cases import appeals, decisions, tasks, workflow
from lending.cases.assessments import assess_case, calculate_case
from lending.cases.models import Case, Decision
from lending.cashflow.trends import trend_and_volatility
from ml.simulator.business import Business
from ml.simulator.simulate import Simulation, simulate
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.review.corrections import correct
from transactions.review.propagate_labels import reclassify_after_labels

FORGED_BY = 3000_00
SMALLEST_LOAN = 1000_00
# What a business's year looks like depends on the date of the install, so a few are simulated to choose from.
CANDIDATES = 16
HEALTHY_GROWTH = 0.15
HEALTHY_PROFIT_AN_OWNER = 100_000_00


def add_loan_book() -> None:
    add_past_loans()
    with reserving():
        tasks.fit_scorecard.enqueue(by=sample_user(Role.ANALYST), sample=True)


def open_cases(samples: list[SampleCustomer]) -> None:
    """Approved on appeal, under appeal, stacked, inflated, tampered with, and healthy."""
    end = max(sample.rows["date"][-1] for sample in samples)
    simulation = simulate(customers=CANDIDATES, seed=31, end=end, scenarios=["healthy"], bank="CommBank", simple=True)
    complete = [business for business in simulation.businesses if _has_every_statement(business)]
    healthy, *others = sorted(complete, key=lambda one: (not _can_borrow(one), -_steady_growth(one, simulation)))
    upheld, appealed, forger, *_ = sorted(others, key=lambda business: -_largest_payer_share(business, simulation))

    _uphold(*_decline_wrongly(import_business(upheld, simulation.rows), "Stock for a new contract"))
    _decline_wrongly(import_business(appealed, simulation.rows), "Replacing worn equipment")
    by_scenario = {sample.business.scenario.value: sample for sample in samples}
    _open(by_scenario["stacked"].customer, "Working capital", amount=by_scenario["stacked"].business.loan_amount)
    if inflated := by_scenario.get("fraud"):
        applicants.add_claim(_open(inflated.customer, "Expansion", share=0.7))
    _open(import_business(forger, _forged(forger, simulation.rows)).customer, "A vehicle", amount=30_000_00)
    first_in_line = end + timedelta(days=1)
    _open(import_business(healthy, simulation.rows).customer, "A second site", share=0.6, applied_on=first_in_line)


def open_short_history(sample: SampleCustomer) -> None:
    """A case with too few months of statements to be scored, which lists what to ask the customer for."""
    applicants.wait_on_applicant(_open(sample.customer, "Opening stock", amount=sample.business.loan_amount))


def _has_every_statement(business: Business) -> bool:
    """Whether all the business's accounts have statements, and there are several, so that it has transfers."""
    return len(business.accounts) > 1 and all(account.supplied for account in business.accounts)


def _can_borrow(business: Business) -> bool:
    """Whether something is surely left after tax and the owners' living allowance."""
    profit = business.figures.true_revenue - business.figures.operating_expenses
    return profit >= HEALTHY_PROFIT_AN_OWNER * len(business.owners)


def _revenue(business: Business, simulation: Simulation) -> pl.DataFrame:
    return simulation.rows.filter(pl.col("category").str.starts_with("INCOME"), customer=business.customer)


def _steady_growth(business: Business, simulation: Simulation) -> float:
    months = _revenue(business, simulation).sort("date").group_by_dynamic("date", every="1mo")
    whole = months.agg(pl.col("amount").sum()).select("amount", pl.col("date").dt.days_in_month())[1:-1]
    trend, volatility = trend_and_volatility(*whole.to_numpy().astype(float).T)
    return float(trend > 0) - abs(float(trend) - HEALTHY_GROWTH) - float(volatility)


def _invoices(rows: pl.DataFrame) -> pl.DataFrame:
    """Invoice totals by payer, in ascending order."""
    return rows.filter(category="INCOME_INVOICE").group_by("party").agg(pl.col("amount").sum()).sort("amount", "party")


def _largest_payer_share(business: Business, simulation: Simulation) -> float:
    revenue = _revenue(business, simulation)
    return float(_invoices(revenue)["amount"].tail(1).sum()) / float(revenue["amount"].sum())


def _forged(business: Business, rows: pl.DataFrame) -> pl.DataFrame:
    takings = (pl.col("customer") == business.customer) & pl.col("category").str.starts_with("INCOME")
    return rows.with_columns(pl.col("amount") + (takings & (takings.cum_sum() == takings.sum() // 2)) * FORGED_BY)


def _open(customer: Customer, purpose: str, *, amount: int = 0, share: float = 0, **request: date) -> Case:
    """Open a case that asks for `amount`, or for a `share` of the largest affordable loan."""
    case = Case(customer=customer, term_months=24, rate=Decimal("14.5"), purpose=purpose, **request)
    workflow.save_case(case, by=sample_user(Role.ANALYST))
    amount = amount or int(share * (calculate_case(case).analysis.value("largest_affordable_loan") or 0))
    case.amount = max(amount // SMALLEST_LOAN, 1) * SMALLEST_LOAN
    case.save(update_fields=["amount"])
    assess_case(case)
    return case


def _decline_wrongly(sample: SampleCustomer, purpose: str) -> tuple[Case, list[int]]:
    """A bookkeeper takes the largest customer's payments for loans, and the applicant appeals."""
    case, analyst = _open(sample.customer, purpose, share=0.8), sample_user(Role.ANALYST)
    payer = _invoices(sample.rows)["party"][-1]
    payments = sample.rows.filter(category="INCOME_INVOICE", party=payer)["id"].to_list()
    _label(payments, "FUNDING", Action.Kind.GROUP, by=sample_user(Role.BOOKKEEPER))
    _decide(case, Decision.Verdict.DECLINE, "Too little is left after costs.", by=analyst)
    appeals.lodge(case, grounds=f"{payer} is our largest customer, not a lender. Those are invoices.", by=analyst)
    return case, payments


def _uphold(case: Case, payments: list[int]) -> None:
    analyst = sample_user(Role.ANALYST, 2)
    _label(payments, "INCOME_INVOICE", Action.Kind.SETTLE, by=analyst)
    _decide(case, Decision.Verdict.APPROVE, "The payments match the invoices that were supplied.", by=analyst)


def _label(rows: list[int], category: str, kind: Action.Kind, *, by: User) -> None:
    done = correct(Transaction.objects.filter(pk__in=rows), Category.objects.get(pk=category), by=by, kind=kind)
    reclassify_after_labels(
        done.action, atomic=transaction.atomic
    )  # Apply it now, or a job would change rows just after the decision.


def _decide(case: Case, verdict: Decision.Verdict, reason: str, *, by: User) -> None:
    decision = decisions.decide(Decision(case=case, verdict=verdict, reason=reason), by=by)
    if decision.needs_second:
        decisions.give_second_opinion(decision, agrees=True, reason="", by=sample_user(Role.ANALYST, 3))
