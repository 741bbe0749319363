"""Whether unreviewed rows could turn a rule on a fact that the Monte Carlo draws do not follow."""

from itertools import product

import numpy as np
import polars as pl

from lending.cashflow.analysis import Analysis
from lending.cashflow.uncertainty import money_in_doubt
from lending.scoring.assessment import Assessment
from lending.scoring.facts import FACTS, table_of
from lending.scoring.rules import RuleAction

# The role, or the category, whose rows each such fact is made of.
MADE_OF = {
    "funding": "funding",
    "invoice_finance": "funding",
    "tax_payments": "tax",
    "tax_arrears": "tax",
    "gambling": "GAMBLING",
    "asset_purchases": "asset_purchase",
    "asset_sales": "asset_sale",
    "owners_without_wages": "WAGES",
    "living_allowance": "WAGES",
    **dict.fromkeys(("drawings", "cover_after_drawings", "passes_on_one_cover"), "drawings"),
    **dict.fromkeys(("loan_repayments", "active_lenders", "stacking", "dishonoured_repayments"), "debt_service"),
    **dict.fromkeys(("revenue_to_verify", "revenue_trend", "revenue_volatility"), "revenue"),
    **dict.fromkeys(("largest_payer_share", "top_five_payers_share", "missing_account_share"), "revenue"),
}
MOST_FACTS_TRIED = 10


def facts_in_doubt(analysis: Analysis, assessment: Assessment) -> tuple[str, ...]:
    """The facts that could change the recommendation if every doubtful row behind them went one way or the other."""
    policy = assessment.policy
    deciding = [rule for rule in policy.rules if rule.then != RuleAction.FLAG]
    names = sorted({name for rule in deciding for name in rule.names} & MADE_OF.keys())
    doubt = money_in_doubt(analysis, {MADE_OF[name] for name in names}) if names else {}
    names = [name for name in names if doubt[MADE_OF[name]]]
    if not names or len(names) > MOST_FACTS_TRIED:
        return tuple(names)

    # The first row is the case as it stands, and the others are the corners of the box of doubt.
    signs = np.array([[0] * len(names), *product((-1, 1), repeat=len(names))], dtype=float)
    table = table_of([assessment.facts])[np.zeros(len(signs), dtype=int)]
    moves = {name: pl.Series(sign) for name, sign in zip(names, signs.T, strict=True)}
    if drawn := [moves.pop(name) for name in ("cover_after_drawings", "passes_on_one_cover") if name in moves]:
        yearly = doubt["drawings"] / 100 * 365 / analysis.coverage.length
        table = table.with_columns(pl.col("surplus_after_drawings") + drawn[0] * yearly)
    table = policy.with_verdict_facts(table, np.full(len(signs), assessment.score, dtype=float)).with_columns(
        _moved(name, sign * _reach(name, doubt[MADE_OF[name]], analysis)) for name, sign in moves.items()
    )
    verdicts = policy.apply_rules(np.full(len(signs), assessment.before_rules.value), table)
    return tuple(names) if (verdicts != assessment.on_the_numbers).any() else ()


def _reach(name: str, cents: int, analysis: Analysis) -> float:
    """How far a fact could move. A count moves by one, and a share by the money against a month's revenue."""
    if name == "living_allowance":
        return analysis.standards.living_allowance / 100
    if FACTS[name].unit == "money":
        return cents / 100
    if FACTS[name].unit == "share":
        whole = "monthly_revenue" if name in ("revenue_trend", "revenue_volatility") else "true_revenue"
        return cents / max(analysis.value(whole) or 0, 1)
    return 1


def _moved(name: str, by: pl.Series) -> pl.Expr:
    moved = pl.col(name) + by
    return (moved if name == "revenue_trend" else moved.clip(lower_bound=0)).alias(name)
