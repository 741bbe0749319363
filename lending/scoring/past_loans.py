"""Builds the feature inputs for many past loans at once, from transactions that need not be classified."""

import numpy as np
import polars as pl

from lending.cashflow.books import CREDIT
from lending.cashflow.debt_positions import LENDER_KINDS
from lending.cashflow.flows import FLOW, PAYER, Flow, flow_by_role
from lending.cashflow.loans import Adjustments
from lending.cashflow.months import total_by_month, with_surplus
from lending.scoring.features import TOTALS, History
from ml.behaviour.cadences import MONTHLY
from ml.enrichment.enrich import enrich
from ml.enrichment.vocabulary import Kind, Tag

LOOKBACK_DAYS = 730


def histories(loans: pl.DataFrame, rows: pl.DataFrame) -> History:
    """`loans` has `customer`, `date`, `amount` and `repayment`; `rows` has `customer`, `date`, `amount`, `description`
    and `balance`. Classified rows are also enriched, and have `category` and its `role`. Each loan sees only its
    customer's rows from before its own date.
    """
    loans = loans.with_row_index("loan")
    age = (pl.col("applied_on") - pl.col("date")).dt.total_days()
    rows = (
        _with_flows(rows)
        .join(loans.select("loan", "customer", applied_on="date"), on="customer")
        .filter(age.is_between(1, LOOKBACK_DAYS))
        .sort("loan", "date", "id")
    )
    months = total_by_month(rows, _daily_balances(rows), by=("loan",))
    back = months.select(pl.int_range(pl.len()).reverse().over("loan")).to_series().to_numpy()
    arrays = {}
    for name in TOTALS:
        arrays[name] = np.full((len(loans), back.max(initial=0) + 1), np.nan if name == "lowest_balance" else 0.0)
        arrays[name][months["loan"].to_numpy(), -1 - back] = months[name].to_numpy()
    repaying = rows.filter(FLOW.eq(Flow.DEBT_SERVICE), age <= MONTHLY.longest_wait).unique(["loan", "payer"])
    return History(
        months=arrays,
        loan_amount=loans["amount"].to_numpy().astype(float),
        repayment=loans["repayment"].to_numpy().astype(float),
        debt_cost=arrays["debt_service"][:, -4:].sum(-1) * 365 / np.maximum(arrays["days"][:, -4:].sum(-1), 1),
        lenders=np.bincount(repaying["loan"].to_numpy(), minlength=len(loans)).astype(float),
        largest_payer=np.full(len(loans), np.nan),
    )


def _with_flows(rows: pl.DataFrame) -> pl.DataFrame:
    """Assign each row a flow: by its category if it has one, or else by its counterparty and description."""
    kind, tag = pl.col("kind"), pl.col("tag")
    lender = kind.is_in(LENDER_KINDS) | tag.eq(Tag.LOAN)
    rules = {
        Flow.TRANSFER_IN: CREDIT & tag.eq(Tag.OWN_TRANSFER),
        Flow.RE_CREDIT: CREDIT & tag.eq(Tag.RETURNED_PAYMENT),
        Flow.FUNDING: CREDIT & lender,
        Flow.REVENUE: CREDIT & tag.is_in(["", Tag.INVOICE, Tag.WAGES]),
        Flow.OTHER_CREDIT: CREDIT,
        Flow.TRANSFER_OUT: tag.eq(Tag.OWN_TRANSFER),
        Flow.DEBT_SERVICE: lender,
        Flow.TAX: kind.eq(Kind.TAX_OFFICE),
        Flow.DRAWINGS: kind.eq(Kind.BOOKMAKER) | tag.eq(Tag.OWNER),
    }
    flow = pl.coalesce(*(pl.when(rule).then(pl.lit(flow.value)) for flow, rule in rules.items()), pl.lit("operating"))
    bounced = tag.is_in([Tag.RETURNED_PAYMENT, Tag.DISHONOUR_FEE])
    if "role" in rows.columns:
        flow = flow_by_role(returned=rules[Flow.RE_CREDIT], moved=tag.eq(Tag.OWN_TRANSFER))
    else:
        rows = enrich(rows, extras=False).with_columns(category=pl.lit(""))
    rows = rows.with_columns(
        id=pl.int_range(pl.len()),
        flow=flow,
        payer=PAYER,
        source=pl.lit("model"),
        dishonour=bounced & pl.struct("customer", "date", bounced).is_first_distinct(),
    )
    return with_surplus(rows, Adjustments())


def _daily_balances(rows: pl.DataFrame) -> pl.DataFrame:
    """Each loan's closing balance on each day from its first row to the eve of its application."""
    # A table's order within a day cannot be trusted, so the closing balance is the one that the day's rows lead to.
    by_close = pl.col("amount").cum_sum().over("loan")
    drift = pl.col("balance") - pl.col("by_close")
    closing = (
        rows.lazy()
        .with_columns(by_close=by_close)
        .with_columns(pl.col("by_close").last().over("loan", "date"))
        .drop_nulls("balance")
        .with_columns(miss=(drift - drift.median().over("loan")).abs())
        .group_by("loan", "date")
        .agg(pl.col("balance").sort_by("miss", "id").first())
    )
    return (
        rows.lazy()
        .group_by("loan")
        .agg(start=pl.col("date").min(), end=pl.col("applied_on").first())
        .select("loan", date=pl.date_ranges("start", "end", closed="left"))
        .explode("date")
        .join(closing, on=["loan", "date"], how="left")
        .sort("loan", "date")
        .with_columns(pl.col("balance").forward_fill().over("loan"))
        .collect()
    )
