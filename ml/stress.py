"""Stress tests: perturbing statements in realistic ways, and measuring how much a model's predictions change.

Rows have `customer`, `account`, `bank`, `date`, `amount`, `description`, `balance` and `is_revenue`, and are in time
order within each account.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

from ml.validation import MIN_TEST_SIZE

AS_IS = "as_is"
TRUNCATED_TO, INFLATION, REVENUE_LEFT = 24, 1.25, 0.7
ROUND_UNITS = (1000_00, 100_00, 10_00, 1_00)
SYNONYMS = {
    "direct debit": "auto pay",
    "direct credit": "incoming",
    "transfer": "xfer",
    "payment": "pymt",
    "purchase": "prch",
    "deposit": "lodgement",
    "withdrawal": "wdrwl",
    "eftpos": "terminal",
    "invoice": "bill",
    "card": "crd",
    "from": "ex",
    "fee": "chg",
}
DESCRIPTION, AMOUNT = pl.col("description"), pl.col("amount")


def truncate(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(DESCRIPTION.str.slice(0, TRUNCATED_TO))


def reword(rows: pl.DataFrame) -> pl.DataFrame:
    text = DESCRIPTION
    for usual, other in SYNONYMS.items():
        text = text.str.replace_all(rf"(?i)\b{usual}\b", other.upper())
    return rows.with_columns(text)


def move_bank(rows: pl.DataFrame) -> pl.DataFrame:
    way = pl.when(AMOUNT > 0).then(pl.lit("INWD")).otherwise(pl.lit("OUTWD"))
    laid_out = pl.format("{} TXN/{}/BATCH {}", way, DESCRIPTION.str.to_uppercase(), pl.col("date").dt.ordinal_day())
    return rows.with_columns(bank=pl.lit("An unseen bank"), description=laid_out)


def inflate(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(amount=_scaled(INFLATION), balance=(pl.col("balance") * INFLATION).cast(pl.Int64))


def cut_revenue(rows: pl.DataFrame) -> pl.DataFrame:
    amount = pl.when(pl.col("is_revenue") & (AMOUNT > 0)).then(_scaled(REVENUE_LEFT)).otherwise(AMOUNT)
    lost = (amount - AMOUNT).cum_sum().over("customer", "account")
    return rows.with_columns(amount=amount, balance=pl.col("balance") + lost)


def _scaled(factor: float) -> pl.Expr:
    """Scale amounts, keeping round ones round, but only to a unit small enough to preserve the change."""
    keeps = [(AMOUNT % cents == 0) & (AMOUNT.abs() >= 10 * cents) for cents in ROUND_UNITS]
    unit = pl.coalesce(*(pl.when(kept).then(cents) for kept, cents in zip(keeps, ROUND_UNITS, strict=True)), 1)
    return ((AMOUNT * factor / unit).round() * unit).cast(pl.Int64)


class StressScenario(NamedTuple):
    """`worse_off` marks a scenario that harms the business itself, so that some predictions ought to change."""

    title: str
    alter: Callable[[pl.DataFrame], pl.DataFrame]
    worse_off: bool = False


SCENARIOS = {
    AS_IS: StressScenario("Unaltered", lambda rows: rows),
    "truncated": StressScenario(f"Descriptions cut to {TRUNCATED_TO} characters", truncate),
    "reworded": StressScenario("Banking terms reworded", reword),
    "unseen_bank": StressScenario("An unseen bank, with its own layout", move_bank),
    "inflation": StressScenario(f"Every amount up {INFLATION - 1:.0%}", inflate),
    "revenue_down": StressScenario(f"Revenue down {1 - REVENUE_LEFT:.0%}", cut_revenue, worse_off=True),
}


def apply_scenarios(rows: pl.DataFrame) -> pl.DataFrame:
    """Stack a perturbed copy of `rows` for each `scenario`, giving each copy its own customers and accounts.

    The columns `row` and `business` hold the original row number and customer.
    """
    rows = rows.with_row_index("row").with_columns(business="customer")
    copies = [scenario.alter(rows).with_columns(scenario=pl.lit(name)) for name, scenario in SCENARIOS.items()]
    own = (pl.concat_str("scenario", name, separator=":").alias(name) for name in ("customer", "account"))
    return pl.concat(copies).with_columns(own)


def results(answers: pl.DataFrame, *, limit: float) -> list[dict[str, Any]]:
    """Each scenario's accuracy, share of changed predictions, and verdict against `limit`.

    `answers` has `scenario`, `key`, `answer` (the prediction), `wanted` (the true label) and `may_follow` (whether it
    may rightly change when revenue falls). A null `answer` is no prediction, such as a row that was not flagged.
    """
    before = answers.filter(scenario=AS_IS).select("key", before="answer")
    found = []
    for name, scenario in SCENARIOS.items():
        perturbed = answers.filter(scenario=name).join(before, on="key")
        labelled = perturbed.drop_nulls("wanted")
        predicted = perturbed.filter(pl.col("answer").is_not_null() | pl.col("before").is_not_null())
        changed = predicted["answer"].ne_missing(predicted["before"])
        unexpected = changed & ~predicted["may_follow"] if scenario.worse_off else changed
        verdict = "breach" if unexpected.sum() > limit * len(predicted) else "within"
        found.append(
            {
                "scenario": scenario.title,
                "figure": labelled["answer"].eq_missing(labelled["wanted"]).mean(),
                "changed": changed.mean(),
                "verdict": None if name == AS_IS else verdict if len(predicted) >= MIN_TEST_SIZE else "unknown",
            }
        )
    return found
