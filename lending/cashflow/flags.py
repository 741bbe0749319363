"""Signs of risk in how the accounts are run."""

from typing import NamedTuple

import polars as pl

from lending.cashflow.books import DEBIT
from lending.cashflow.flows import FLOW, GAMBLING, Flow
from ml.enrichment.vocabulary import Kind, Tag

_KIND = pl.col("kind")
# Tax falls due monthly at most, so equal payments that come more often than that are a payment plan.
_SAME_TAX = pl.len().over("amount")
_PLAN_DAYS = (pl.col("date").max() - pl.col("date").min()).dt.total_days().over("amount")
_PAYMENT_PLAN = (_SAME_TAX >= 4) & (_PLAN_DAYS <= 20 * (_SAME_TAX - 1))


class FlagRule(NamedTuple):
    title: str
    rows: pl.Expr


class Flag(NamedTuple):
    key: str
    title: str
    rows: int
    money_out: int


FLAGS = {
    "stacking": FlagRule("Stacking", pl.col("stacks") & pl.col("stacked")),
    "dishonoured_repayments": FlagRule(
        "Dishonoured repayments", pl.col("dishonour") & (pl.col("role") == "debt_service")
    ),
    "invoice_finance": FlagRule("Invoice finance", pl.col("invoice_finance")),
    "gambling": FlagRule("Gambling", GAMBLING),
    "tax_arrears": FlagRule("Tax arrears", (DEBIT & (pl.col("tag") == Tag.TAX_ARREARS)) | pl.col("payment_plan")),
    "debt_collectors": FlagRule("Debt collectors", DEBIT & _KIND.eq(Kind.DEBT_COLLECTOR)),
    "payday_lenders": FlagRule("Payday lenders", _KIND.eq(Kind.PAYDAY_LENDER)),
    "crypto": FlagRule("Crypto", _KIND.eq(Kind.CRYPTO)),
    "watch_list": FlagRule("Watch list", _KIND.eq(Kind.WATCH_LIST)),
}


def payment_plan_rows(rows: pl.DataFrame) -> list[int]:
    return rows.filter(FLOW.eq(Flow.TAX)).filter(_PAYMENT_PLAN)["id"].to_list()


def raise_flags(rows: pl.DataFrame) -> list[Flag]:
    spent = -pl.col("amount").clip(upper_bound=0)
    totals = rows.select(
        **{key: pl.struct(count=rule.rows.sum(), out=(spent * rule.rows).sum()) for key, rule in FLAGS.items()}
    ).row(0, named=True)
    return [
        Flag(key, FLAGS[key].title, total["count"], total["out"]) for key, total in totals.items() if total["count"]
    ]
