"""Works out every figure of a case."""

from dataclasses import dataclass
from datetime import date
from math import isnan
from typing import NamedTuple

import polars as pl

from lending.cashflow.books import CREDIT, Books
from lending.cashflow.commitments import find_unseen_commitments
from lending.cashflow.cover import debt_cover, rounded_down
from lending.cashflow.coverage import AccountCoverage, find_coverage
from lending.cashflow.debt_positions import Position, find_positions
from lending.cashflow.dishonours import Return
from lending.cashflow.figures import BRIDGE, DEFINITIONS, Figure
from lending.cashflow.flags import Flag, payment_plan_rows, raise_flags
from lending.cashflow.flows import FLOW, Flow, Flows, among, trace_flows
from lending.cashflow.loans import Commitment, Loan, Request, Standards, largest_affordable
from lending.cashflow.missing_data import MissingData, find_missing_data
from lending.cashflow.months import ALL_DRAWINGS, PARTS, UNAVOIDABLE, surplus_of, total_by_month, with_surplus
from lending.cashflow.owners import find_owners
from lending.cashflow.position_kinds import with_kinds
from lending.cashflow.revenue_checks import TO_VERIFY, with_signs
from lending.cashflow.transfers import Transfers
from lending.cashflow.trends import trend_and_volatility
from ml.enrichment.vocabulary import Channel, Kind

Values = dict[str, int | float | None]

DAYS_TO_FIRST_REPAYMENT = 45

# One settlement, or one bag of cash, stands for many payers.
_ONE_PAYER = (
    FLOW.eq(Flow.REVENUE)
    & (pl.col("counterparty") != "")
    & (pl.col("category") != "INCOME_CASH")
    & ~pl.col("kind").is_in([Kind.PROCESSOR, Kind.PLATFORM, Kind.INVOICING, Kind.BANK])
    & ~pl.col("channel").is_in([Channel.SETTLEMENT, Channel.CASH, Channel.ATM])
)
_OWN_REASONS = {
    "debt_service_cover": "There is no debt to cover.",
    "cover_after_drawings": "There is no debt to cover.",
    "revenue_trend": "Fewer than three months have revenue to compare.",
    "revenue_volatility": "Fewer than three months have revenue to compare.",
}


class Surpluses(NamedTuple):
    """What is left for lenders in a year, in cents, by each way of counting what the owners cost."""

    after_drawings: int
    before_allowance: int
    owners_without_wages: int


@dataclass(frozen=True)
class Analysis:
    """`rows` carry the columns that the figures' and flags' definitions select by."""

    books: Books
    request: Request
    standards: Standards
    rows: pl.DataFrame
    coverage: AccountCoverage
    months: pl.DataFrame
    transfers: Transfers
    dishonours: list[Return]
    positions: list[Position]
    unseen_commitments: list[Commitment]
    payers: pl.DataFrame
    shortfalls: list[MissingData]
    flags: list[Flag]
    figures: dict[str, Figure]
    surpluses: Surpluses

    def value(self, key: str) -> int | float | None:
        return self.figures[key].value

    @property
    def currency(self) -> str:
        """That of the rows. An account that has none in the period may be in another."""
        currencies = {account.key: account.currency for account in self.books.accounts}
        return next((currencies[key] for key in [*self.rows["account"].head(1), *currencies] if key in currencies), "")

    @property
    def bridge(self) -> list[tuple[Flow, int]]:
        """Each kind of credit that is not revenue, with its total. Empty where the credits cannot be added."""
        if self.value("gross_credits") is None:
            return []
        totals = dict(self.rows.filter(CREDIT).group_by("flow").agg(pl.col("amount").sum()).iter_rows())
        return [(flow, totals[flow]) for flow in BRIDGE if flow in totals]

    @property
    def to_verify(self) -> list[tuple[str, int, int]]:
        """Each sign that revenue shows, with its count of rows and their total, largest first."""
        if not self.value("revenue_to_verify"):
            return []
        signs = self.rows.filter(TO_VERIFY).group_by("sign").agg(pl.len(), pl.col("amount").sum())
        return signs.sort("amount", "sign", descending=True).rows()

    @property
    def unpriced_positions(self) -> list[Position]:
        """Loans so new that no repayment has shown what they cost."""
        return [
            position
            for position in self.positions
            if position.advanced_on
            and not (position.active or position.is_invoice_finance)
            and (self.coverage.end - position.advanced_on).days <= DAYS_TO_FIRST_REPAYMENT
        ]

    @property
    def owed_lenders(self) -> list[Position]:
        """The active lenders that the proposed loan would not pay out."""
        refinanced = self.request.adjustments.refinanced
        return [one for one in self.positions if one.is_active_lender and one.lender not in refinanced]

    @property
    def has_invoice_finance(self) -> bool:
        return any(position.is_invoice_finance for position in self.positions)

    @property
    def negative_days_by_account(self) -> dict[str, int]:
        accounts = self.coverage.by_account.drop(self.books.loans, strict=False)
        return {account.name: int((account < 0).sum()) for account in accounts}


def analyse(books: Books, request: Request | None = None, standards: Standards | None = None) -> Analysis:
    request, standards = request or Request(), standards or Standards()
    flows = trace_flows(books)
    coverage = find_coverage(books, if_empty=request.applied_on or date.min)
    positions = find_positions(flows.rows, start=coverage.start, end=coverage.end, version=books.version)
    positions = with_kinds(positions, flows.rows, dict(request.adjustments.position_kinds))
    unseen = find_unseen_commitments(request.commitments, positions, flows.rows)
    payers = _payers(flows.rows)
    rows, without_wages = find_owners(flows.rows, request.owners, days=coverage.length)
    rows = with_surplus(rows, request.adjustments, drawings=deducted_drawings(standards))
    rows = _mark_stacking(_mark(rows, flows, coverage, positions, payers, request), positions, standards)
    rows = with_signs(rows, coverage)
    debts = {position.lender: position.yearly_cost for position in positions}
    debts |= {commitment.key: commitment.loan.yearly_cost for commitment in unseen}
    months = total_by_month(rows, coverage.days)
    totals = rows.select(
        surplus_of(request.adjustments, drawings).sum().alias(str(place))
        for place, drawings in enumerate([ALL_DRAWINGS, UNAVOIDABLE])
    ).row(0)
    surpluses = Surpluses(totals[0] * 365 // coverage.length, totals[1] * 365 // coverage.length, without_wages)
    if not standards.deduct_all_drawings:
        allowance = standards.living_allowance * without_wages
        months = months.with_columns(pl.col("surplus") - allowance * pl.col("days") / 365)
    shortfalls = find_missing_data(books, rows, coverage, positions, request, standards)

    values = _totals(rows, months, coverage, payers) | _balances(months)
    values |= _affordability(surpluses, debts, request, standards)
    values |= {
        "transactions": len(books.rows),
        "own_transfer_pairs": len(flows.transfers.pairs),
        "missing_accounts": len(flows.transfers.numbered_accounts),
        "active_lenders": sum(position.is_active_lender for position in positions),
        "short_lenders": sum(position.is_active_lender and position.kind.stacks for position in positions),
    }
    return Analysis(
        books=books,
        request=request,
        standards=standards,
        rows=rows,
        coverage=coverage,
        months=months,
        transfers=flows.transfers,
        dishonours=flows.dishonours,
        positions=positions,
        unseen_commitments=unseen,
        payers=payers,
        shortfalls=shortfalls,
        flags=raise_flags(rows),
        figures={key: _figure(key, values[key], shortfalls) for key in DEFINITIONS},
        surpluses=surpluses,
    )


def deducted_drawings(standards: Standards) -> pl.Expr:
    """Whether a row, as drawings, comes off the surplus."""
    return ALL_DRAWINGS if standards.deduct_all_drawings else UNAVOIDABLE


def _figure(key: str, value: float | None, shortfalls: list[MissingData]) -> Figure:
    title, unit, _, spoilt_by = DEFINITIONS[key]
    if shortfall := next((shortfall for shortfall in shortfalls if shortfall.lack in spoilt_by), None):
        return Figure(key, title, unit, None, shortfall.reason)
    if value is None or isnan(value):
        return Figure(key, title, unit, None, _OWN_REASONS.get(key, "No day has a known balance."))
    return Figure(key, title, unit, value)


def _payers(rows: pl.DataFrame) -> pl.DataFrame:
    """The five who paid most, with their `revenue`."""
    totals = rows.lazy().filter(_ONE_PAYER).group_by("payer").agg(revenue=pl.col("amount").sum())
    return totals.sort("revenue", "payer", descending=[True, False]).head(5).collect()


def _mark(
    rows: pl.DataFrame,
    flows: Flows,
    coverage: AccountCoverage,
    positions: list[Position],
    payers: pl.DataFrame,
    request: Request,
) -> pl.DataFrame:
    def on_days(condition: pl.Expr) -> pl.Expr:
        return pl.col("date").is_in(coverage.days.filter(condition)["date"].implode())

    active = [position for position in positions if position.is_active_lender]
    owed = [one for one in positions if one.active and one.lender not in request.adjustments.refinanced]
    ranks = {payer: rank for rank, payer in enumerate(payers["payer"], start=1)}
    rank = pl.col("payer").replace_strict(ranks, default=None, return_dtype=pl.Int8)
    return rows.with_columns(
        paired=among([leg for pair in flows.transfers.pairs for leg in pair[:2]]),
        names_missing_account=among([row for account in flows.transfers.numbered_accounts for row in account.rows]),
        in_dishonour=among([row for event in flows.dishonours for row in event.rows]),
        active_lender=among([row for position in active for row in position.rows]),
        active_debt=among([row for position in owed for row in position.rows]) & ~CREDIT,
        invoice_finance=among([row for position in positions if position.is_invoice_finance for row in position.rows]),
        payment_plan=among(payment_plan_rows(rows)),
        payer_rank=pl.when(_ONE_PAYER).then(rank),
        on_negative_day=on_days(pl.col("balance") < 0),
        on_lowest_day=on_days(pl.col("balance") == pl.col("balance").min()),
    )


def _mark_stacking(rows: pl.DataFrame, positions: list[Position], standards: Standards) -> pl.DataFrame:
    active = [position for position in positions if position.is_active_lender]
    short = [position for position in active if position.kind.stacks]
    stacking = active if standards.every_lender_stacks else short
    return rows.with_columns(
        short=among([row for position in short for row in position.rows]),
        stacks=among([row for position in stacking for row in position.rows]),
        stacked=pl.lit(len(stacking) > 1),
    )


def _totals(rows: pl.DataFrame, months: pl.DataFrame, coverage: AccountCoverage, payers: pl.DataFrame) -> Values:
    total = months.select(list(PARTS)).sum().row(0, named=True)
    revenue = total["revenue"]
    trend, volatility = trend_and_volatility(months["revenue"].to_numpy() * 1.0, months["days"].to_numpy() * 1.0)
    return {
        "gross_credits": int(rows["amount"].clip(lower_bound=0).sum()),
        "true_revenue": revenue,
        "monthly_revenue": round(revenue * 365 / 12 / coverage.length),
        "revenue_to_verify": int(rows.filter(TO_VERIFY)["amount"].sum()),
        "funding": total["funding"],
        "operating_expenses": total["operating"],
        "profit": revenue - total["operating"],
        "tax_payments": total["tax"],
        "drawings": total["drawings"],
        "loan_repayments": total["debt_service"],
        "asset_purchases": total["asset_purchases"],
        "asset_sales": total["asset_sales"],
        "gambling": total["gambling"],
        "dishonours": total["dishonours"],
        "revenue_trend": round(float(trend), 4),
        "revenue_volatility": round(float(volatility), 4),
        "largest_payer_share": round(int(payers["revenue"].head(1).sum()) / revenue, 4) if revenue else None,
        "top_five_payers_share": round(int(payers["revenue"].sum()) / revenue, 4) if revenue else None,
    }


def _balances(months: pl.DataFrame) -> Values:
    days, total, negative, lowest = months.select(
        pl.col("balance_days", "balance_sum", "negative_days").sum(), pl.col("lowest_balance").min()
    ).row(0)
    return {
        "average_daily_balance": round(total / days) if days else None,
        "negative_days": negative if days else None,
        "lowest_balance": lowest,
    }


def _affordability(
    surpluses: Surpluses, yearly_costs: dict[str, int], request: Request, standards: Standards
) -> Values:
    allowance = standards.living_allowance * surpluses.owners_without_wages
    yearly_surplus = (
        surpluses.after_drawings if standards.deduct_all_drawings else surpluses.before_allowance - allowance
    )
    debts = sum(cost for key, cost in yearly_costs.items() if key not in request.adjustments.refinanced)
    terms = request.loan or Loan(0, standards.usual_term_months, standards.usual_rate)
    covers = debt_cover([yearly_surplus, surpluses.after_drawings], debts=debts, repayments=terms.yearly_cost)
    cover, cover_after_drawings = rounded_down(covers).tolist()
    return {
        "living_allowance": allowance,
        "yearly_surplus": yearly_surplus,
        "yearly_debt_cost": debts,
        "debt_service_cover": cover,
        "cover_after_drawings": cover_after_drawings,
        "largest_affordable_loan": largest_affordable(
            yearly_surplus=yearly_surplus, yearly_debt_cost=debts, floor=standards.cover_floor, terms=terms
        ),
    }
