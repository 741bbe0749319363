"""The scorecard's features, computed from monthly totals.

Arrays have shape (..., n_months). The leading axes let the same code handle one case, a set of past loans, Monte Carlo
draws of a case, or every subset of its months.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from lending.cashflow.analysis import Analysis
from lending.cashflow.cover import debt_cover
from lending.cashflow.figures import Unit
from lending.cashflow.months import PARTS
from lending.cashflow.trends import Floats, ratio, trend_and_volatility

TOTALS = (*PARTS, "days", "balance_days", "balance_sum", "negative_days", "lowest_balance")
RECENT_DAYS = 91


class ScoreFeature(NamedTuple):
    """A feature's definition.

    `direction` is 1 if a higher value is safer. `figure` is the cash-flow figure whose rows it links to, and `weakness`
    is the reason given to an applicant.
    """

    title: str
    direction: Literal[1, -1]
    unit: Unit
    figure: str
    weakness: str


FEATURES = {
    "cover": ScoreFeature(
        "Debt service cover", 1, "ratio", "debt_service_cover",
        "Costs, tax and drawings leave too little room for repayments.",
    ),
    "margin": ScoreFeature("Profit margin", 1, "share", "profit", "Costs take up most or all of the revenue."),
    "trend": ScoreFeature("Revenue trend", 1, "share", "revenue_trend", "Revenue has not been growing."),
    "volatility": ScoreFeature(
        "Revenue volatility", -1, "share", "revenue_volatility", "Revenue changes a good deal from month to month."
    ),
    "largest_payer": ScoreFeature(
        "Largest payer's share", -1, "share", "largest_payer_share", "Much of the revenue comes from one customer."
    ),
    "repayment_share": ScoreFeature(
        "Repayment against money in", -1, "share", "gross_credits",
        "The repayments would be large beside the money that comes in.",
    ),
    "loan_size": ScoreFeature(
        "Loan against yearly money in", -1, "share", "gross_credits", "The loan is large for the business."
    ),
    "buffer": ScoreFeature(
        "Days of spending held", 1, "count", "average_daily_balance",
        "The accounts hold little cash beside what the business spends.",
    ),
    "repayments_held": ScoreFeature(
        "Repayments held lately", 1, "ratio", "average_daily_balance",
        "Recent balances are low beside the loan's repayments.",
    ),
    "average_balance": ScoreFeature(
        "Average balance", 1, "money", "average_daily_balance", "The accounts usually hold little cash."
    ),
    "lowest_balance": ScoreFeature(
        "Lowest balance after the first month", 1, "money", "lowest_balance", "The accounts have at times run very low."
    ),
    "recent_low": ScoreFeature(
        "Lowest balance lately", 1, "money", "lowest_balance", "The accounts have run low in the last three months."
    ),
    "recent_low_held": ScoreFeature(
        "Repayments held at the recent low", 1, "ratio", "lowest_balance",
        "At their lowest lately, the accounts held little beside the loan's repayments.",
    ),
    "usual_low": ScoreFeature(
        "Usual low point of a month", 1, "money", "lowest_balance", "The accounts run low in most months."
    ),
    "cash_share": ScoreFeature(
        "Share of spending in cash", -1, "share", "drawings", "Much of the money leaves the accounts as cash."
    ),
    "regular_bills": ScoreFeature(
        "Share of spending on regular bills", 1, "share", "operating_expenses",
        "The accounts show little record of regular bills being paid.",
    ),
    "overdrawn": ScoreFeature(
        "Share of days overdrawn", -1, "share", "negative_days", "The accounts have been overdrawn."
    ),
    "dishonours": ScoreFeature("Dishonours a year", -1, "count", "dishonours", "Payments have been returned unpaid."),
    "lenders": ScoreFeature(
        "Lenders that stack", -1, "count", "active_lenders", "Other lenders are already being repaid."
    ),
    "gambling": ScoreFeature("Gambling against money in", -1, "share", "gambling", "Money has been spent on gambling."),
    "history": ScoreFeature("Months of history", 1, "count", "transactions", "The statements cover only a short time."),
}  # fmt: skip


@dataclass(frozen=True)
class History:
    """The inputs to the features. NaN means unknown.

    `months` maps each of `TOTALS` to an array of shape (..., n_months), oldest month first. The other fields describe
    the whole case, and broadcast against the leading axes.
    """

    months: dict[str, Floats]
    loan_amount: Floats
    repayment: Floats
    debt_cost: Floats
    lenders: Floats
    largest_payer: Floats

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        def known(key: str) -> Floats:
            return np.array(analysis.value(key), dtype=float)

        loan = analysis.request.loan
        stacking = sum(one.kind.stacks or analysis.standards.every_lender_stacks for one in analysis.owed_lenders)
        return cls(
            months={name: analysis.months[name].to_numpy().astype(float) for name in TOTALS},
            loan_amount=np.array(loan.amount if loan else 0.0),
            repayment=np.array(loan.yearly_cost / 12 if loan else 0.0),
            debt_cost=known("yearly_debt_cost"),
            lenders=np.array(None if analysis.value("active_lenders") is None else stacking, dtype=float),
            largest_payer=known("largest_payer_share"),
        )

    def shifted(self, changes: Floats) -> Self:
        """Apply `changes`, of shape (n_scenarios, len(MONEY_EFFECTS)), spreading each over the months in proportion."""
        revenue, profit, surplus, debt_cost = changes.T
        months = dict(self.months)
        for name, change in (("revenue", revenue), ("operating", revenue - profit), ("surplus", surplus)):
            shape = np.abs(months[name]) + 1e-9
            months[name] = months[name] + np.outer(change, shape / shape.sum())
        return replace(self, months=months, debt_cost=np.maximum(self.debt_cost + debt_cost, 0))

    def without(self, revenue: Floats, surplus: Floats) -> Self:
        """Subtract monthly `revenue` and `surplus`, each of shape (n_months,). Balances are unchanged."""
        taken = {"revenue": revenue, "money_in": revenue, "surplus": surplus}
        return replace(self, months=self.months | {name: self.months[name] - less for name, less in taken.items()})


def compute_features(history: History) -> dict[str, Floats]:
    """Compute each of `FEATURES`. All the arrays have the shape of the history's leading axes."""
    months = history.months
    total = {name: values.sum(-1) for name, values in months.items()}
    years = ratio(total["days"], np.array(365.0))
    yearly_money_in = ratio(total["money_in"], years)
    days_so_far = months["days"].cumsum(-1)
    later_days = days_so_far[..., -1:] - days_so_far
    recent = np.clip((RECENT_DAYS - later_days) / np.maximum(months["days"], 1), 0, 1)
    recent_balance = ratio((months["balance_sum"] * recent).sum(-1), (months["balance_days"] * recent).sum(-1))
    lows = months["lowest_balance"]
    recent_low = np.fmin.reduce(np.where(recent > 0, lows, np.nan), axis=-1)
    # A new account starts near zero whoever holds it, so its first month says nothing.
    settled_lows = np.where(days_so_far - months["days"] >= 30, lows, np.nan)
    usual = (later_days < 2 * RECENT_DAYS) & ~np.isnan(lows)
    average_balance = ratio(total["balance_sum"], total["balance_days"])
    trend, volatility = trend_and_volatility(months["revenue"], months["days"])
    values = {
        "cover": debt_cover(ratio(total["surplus"], years), debts=history.debt_cost, repayments=12 * history.repayment),
        "margin": ratio(total["revenue"] - total["operating"], total["revenue"]),
        "trend": trend,
        "volatility": volatility,
        "largest_payer": history.largest_payer,
        "repayment_share": ratio(12 * history.repayment, yearly_money_in),
        "loan_size": ratio(history.loan_amount, yearly_money_in),
        "buffer": ratio(average_balance, ratio(total["money_out"], total["days"])),
        "repayments_held": ratio(recent_balance, history.repayment),
        "average_balance": average_balance,
        "lowest_balance": np.fmin.reduce(settled_lows, axis=-1),
        "recent_low": recent_low,
        "recent_low_held": ratio(recent_low, history.repayment),
        "usual_low": ratio(np.where(usual, lows, 0).sum(-1), usual.sum(-1)),
        "cash_share": ratio(total["cash_out"], total["money_out"]),
        "regular_bills": ratio(total["regular_bills"], total["money_out"]),
        "overdrawn": ratio(total["negative_days"], total["balance_days"]),
        "dishonours": ratio(total["dishonours"], years),
        "lenders": history.lenders,
        "gambling": ratio(total["gambling"], total["money_in"]),
        "history": 12 * years,
    }
    return dict(zip(values, np.broadcast_arrays(*values.values()), strict=True))
