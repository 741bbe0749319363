"""The names that a policy's rules can use, and their values for a case. Money is in whole currency units."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from lending.cashflow.analysis import Analysis
from lending.cashflow.cover import debt_cover, rounded_down
from lending.cashflow.figures import DEFINITIONS, Unit
from lending.cashflow.flags import FLAGS
from lending.cashflow.loans import Loan, Standards
from lending.cashflow.missing_data import DAYS_A_MONTH
from lending.cashflow.trends import Floats
from lending.scoring.features import History

Facts = Mapping[str, float | str | None]

CHECK_SOURCES = {
    "abr": "ABN Lookup",
    "places": "Google Places",
    "register": "Imported registers",
    "creditorwatch": "CreditorWatch",
    "illion": "illion",
    "vevo": "VEVO",
    "other": "Other checks",
}


class Fact(NamedTuple):
    title: str
    unit: Unit | Literal["text"]
    group: str


FACTS = {
    **{key: Fact(one.title, one.unit, "Figures") for key, one in DEFINITIONS.items()},
    "profit_margin": Fact("Profit margin", "share", "Figures"),
    "stacked_lenders": Fact("Lenders that stack, less those being refinanced", "count", "Figures"),
    "score": Fact("Score", "count", "Figures"),
    "grade": Fact("Grade", "text", "Figures"),
    **{key: Fact(f"{flag.title}, in rows", "count", "Flags") for key, flag in FLAGS.items() if key not in DEFINITIONS},
    "passes_on_one_cover": Fact("Passes on only one of the two covers, as 1 or 0", "count", "Flags"),
    "months_of_statements": Fact("Months of statements", "count", "Checks"),
    "days_old": Fact("Days from the statements to the application", "count", "Checks"),
    "missing_account_share": Fact("Transfers with a missing account, against revenue", "share", "Checks"),
    "balance_breaks": Fact("Statements whose balances do not tie", "count", "Checks"),
    "edited_statements": Fact("Statements that show signs of editing", "count", "Checks"),
    "fraud_alerts": Fact("Open fraud alerts", "count", "Checks"),
    **{f"check_{key}": Fact(f"Latest result of {title}", "text", "Checks") for key, title in CHECK_SOURCES.items()},
    "industry": Fact("Industry", "text", "Customer"),
    "state": Fact("State", "text", "Customer"),
    "abn": Fact("ABN", "text", "Customer"),
    "owners": Fact("Owners", "count", "Customer"),
    "owners_without_wages": Fact("Owners who are not on wages", "count", "Customer"),
    "amount": Fact("Amount", "money", "Request"),
    "term_months": Fact("Term in months", "count", "Request"),
    "rate": Fact("Rate, % a year", "count", "Request"),
    "fees": Fact("Fees", "money", "Request"),
    "monthly_repayment": Fact("Repayment a month", "money", "Request"),
    "frequency": Fact("Frequency of repayments", "text", "Request"),
    "product": Fact("Product", "text", "Request"),
    "purpose": Fact("Purpose", "text", "Request"),
}
TEXTS = [name for name, fact in FACTS.items() if fact.unit == "text"]
NUMBERS = [name for name in FACTS if name not in TEXTS]
# What `under_standards` works from, so that stored facts can be read under any policy.
_PARTS = ("surplus_before_allowance", "surplus_after_drawings", "owed_lenders", "owed_short_lenders", "unit_cost")
SCHEMA = pl.Schema({**dict.fromkeys([*NUMBERS, *_PARTS], pl.Float64()), **dict.fromkeys(TEXTS, pl.String())})
_REPAYMENTS = pl.col("monthly_repayment").fill_null(0) * 12


def find_facts(analysis: Analysis, details: Facts) -> dict[str, float | str | None]:
    """The facts that are known. `details` are those from outside the statements, such as the customer's industry."""
    request, standards, coverage = analysis.request, analysis.standards, analysis.coverage
    terms = request.loan or Loan(0, standards.usual_term_months, standards.usual_rate)
    facts = {
        key: one.value / 100 if one.unit == "money" and one.value is not None else one.value
        for key, one in analysis.figures.items()
    }
    if len(analysis.rows):
        facts |= dict.fromkeys(FLAGS.keys() - DEFINITIONS.keys(), 0)
        facts |= {flag.key: flag.rows for flag in analysis.flags if flag.key not in DEFINITIONS}
        facts["months_of_statements"] = coverage.length / DAYS_A_MONTH
        facts["days_old"] = (request.applied_on - coverage.end).days if request.applied_on else None
    if revenue := analysis.value("true_revenue"):
        moved = [account.money_in + account.money_out for account in analysis.transfers.missing_accounts]
        facts["missing_account_share"] = max(moved, default=0) / revenue
    if analysis.value("yearly_surplus") is not None:
        facts["surplus_before_allowance"] = analysis.surpluses.before_allowance / 100
        facts["surplus_after_drawings"] = analysis.surpluses.after_drawings / 100
    if analysis.value("active_lenders") is not None:
        owed = analysis.owed_lenders
        facts |= {"owed_lenders": len(owed), "owed_short_lenders": sum(one.kind.stacks for one in owed)}
    facts |= {"owners": len(request.owners) or None, "owners_without_wages": analysis.surpluses.owners_without_wages}
    facts |= {"unit_cost": terms.monthly_cost_of_a_cent, "fees": terms.fees / 100}
    stated: dict[str, float | str | None] = {**facts, **details, "product": request.product}
    if request.loan:
        stated |= loan_facts(request.loan)
    return {name: value for name, value in stated.items() if value not in (None, "")}


def loan_facts(loan: Loan) -> dict[str, float | str | None]:
    terms = {"amount": loan.amount / 100, "fees": loan.fees / 100, "term_months": loan.term_months, "rate": loan.rate}
    return {**terms, "monthly_repayment": loan.yearly_cost / 1200, "frequency": loan.frequency}


def table_of(cases: Sequence[Facts]) -> pl.DataFrame:
    return pl.DataFrame({name: [facts.get(name) for facts in cases] for name in SCHEMA}, schema=SCHEMA, strict=False)


def cover_from(table: pl.DataFrame, surplus: pl.Expr) -> Floats:
    """Each case's cover, not rounded, if `surplus` is what it has left for lenders."""
    left, debts, repayments = table.select(surplus, "yearly_debt_cost", _REPAYMENTS).to_numpy().T
    return debt_cover(left, debts=debts, repayments=repayments)


def under_standards(table: pl.DataFrame, standards: Standards) -> pl.DataFrame:
    """Work out again the facts that depend on the policy."""
    allowance = pl.col("owners_without_wages") * standards.living_allowance / 100
    after_allowance, after_drawings = pl.col("surplus_before_allowance") - allowance, pl.col("surplus_after_drawings")
    surplus = after_drawings if standards.deduct_all_drawings else after_allowance
    debts = pl.col("yearly_debt_cost")

    def cover(left: pl.Expr) -> pl.Series:
        return pl.Series(rounded_down(cover_from(table, left)), nan_to_null=True)

    def meets_floor(left: pl.Expr) -> pl.Expr:
        return left >= standards.cover_floor * (debts + _REPAYMENTS)

    room = (surplus / standards.cover_floor - debts) / 12
    return table.with_columns(
        living_allowance=allowance,
        yearly_surplus=surplus,
        debt_service_cover=cover(surplus),
        cover_after_drawings=cover(after_drawings),
        passes_on_one_cover=(meets_floor(after_allowance) != meets_floor(after_drawings)).cast(pl.Float64),
        largest_affordable_loan=(room / pl.col("unit_cost") - pl.col("fees")).floor().clip(lower_bound=0),
        stacked_lenders=pl.col("owed_lenders" if standards.every_lender_stacks else "owed_short_lenders"),
        profit_margin=pl.when(pl.col("true_revenue") > 0).then(pl.col("profit") / pl.col("true_revenue")),
    )


def in_scenarios(facts: Facts, before: History, after: History, count: int) -> pl.DataFrame:
    """The facts in each of the `count` what-if scenarios of `after`. `before` is the case as it stands."""

    def change(total: str) -> Floats:
        return np.asarray((after.months[total].sum(-1) - before.months[total].sum(-1)) / 100)

    years, lenders = before.months["days"].sum() / 365, after.lenders - before.lenders
    changes = {
        "true_revenue": change("revenue"),
        "monthly_revenue": change("revenue") / years / 12,
        "operating_expenses": change("operating"),
        "profit": change("revenue") - change("operating"),
        "surplus_before_allowance": change("surplus") / years,
        "surplus_after_drawings": change("surplus") / years,
        "yearly_debt_cost": (after.debt_cost - before.debt_cost) / 100,
        "amount": (after.loan_amount - before.loan_amount) / 100,
        "monthly_repayment": (after.repayment - before.repayment) / 100,
        **dict.fromkeys(("owed_lenders", "owed_short_lenders", "active_lenders", "short_lenders"), lenders),
    }
    table = table_of([facts])[np.zeros(count, dtype=int)]
    return table.with_columns(
        (pl.col(name) + pl.Series(np.broadcast_to(by, count).copy())).alias(name) for name, by in changes.items()
    )
