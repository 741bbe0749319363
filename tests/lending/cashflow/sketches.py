"""Small sets of books, written row by row."""

import json
from datetime import date, timedelta

import polars as pl

from lending.cashflow.books import ROW_SCHEMA, Books, CaseAccount
from ml.categories import DEFAULT_CATEGORIES

ROLES = {category.code: category.role for category in DEFAULT_CATEGORIES}
MONDAY = date(2025, 1, 6)
ACCOUNTS = (CaseAccount("trading", "Trading", "062-000 1111 2222"), CaseAccount("saver", "Saver", "8844"))


def row(day, dollars, category, description="", *, chances=None, **more):
    """`day` counts from a Monday. A row is the model's where it has `chances`, and else a person's."""
    return {
        "account": "trading",
        "date": MONDAY + timedelta(days=day),
        "amount": round(dollars * 100),
        "description": description,
        "counterparty": "",
        "channel": "",
        "kind": "",
        "tag": "",
        "category": category,
        "source": "model" if chances else "person",
        "probabilities": json.dumps(chances or {category: 1.0}),
    } | more


def guess(day, dollars, category, description="", **more):
    return row(day, dollars, category, description, chances={category: 1.0}, **more)


def trading_year(*, takings=5000, costs=3500, weeks=52):
    """Takings each Monday, and costs each Sunday."""
    return [
        one
        for week in range(weeks)
        for one in (
            row(7 * week, takings, "INCOME_CASH", "Card settlement", counterparty="tills", kind="processor"),
            row(7 * week + 6, -costs, "SUPPLIERS", "Stock", counterparty="wholesaler"),
        )
    ]


def repayments(lender, dollars, days):
    return [guess(day, -dollars, "LOAN_REPAYMENT", lender, counterparty=lender, kind="lender") for day in days]


def books(rows, *, opening=10_000, accounts=ACCOUNTS, spans=(), **more):
    """Ids are the rows' places in `rows`. With no `opening`, the rows have no balances."""
    frame = pl.DataFrame([{"id": place} | one for place, one in enumerate(rows)], schema=ROW_SCHEMA).sort("date", "id")
    if opening is not None:
        frame = frame.with_columns(balance=opening * 100 + pl.col("amount").cum_sum().over("account"))
    return Books(frame, accounts, tuple(spans), ROLES, **more)
