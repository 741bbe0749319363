"""A small business's year, to which a test adds the rows that it is about."""

from datetime import date, timedelta

import polars as pl

from ml.enrichment.enrich import enrich

MONDAY = date(2025, 1, 6)
SCHEMA = ["account", "day", "dollars", "description"]


def series(description, dollars, days, account="main"):
    return [(account, day, dollars, description) for day in days]


def year(*extra, customer="a"):
    takings = [("main", day, 900 + 7.13 * (day % 50), "EFTPOS SETTLEMENT") for day in range(364) if day % 7 < 5]
    stock = [("main", day, -2000 - 11.07 * day, "Transfer to Marlow Wholesale") for day in range(3, 364, 7)]
    rows = pl.DataFrame([*(row for rows in extra for row in rows), *takings, *stock], schema=SCHEMA, orient="row")
    return enrich(
        rows.with_columns(
            customer=pl.lit(customer),
            account_name="account",
            date=pl.Series([MONDAY + timedelta(days=day) for day in rows["day"]]),
            amount=(pl.col("dollars") * 100).round().cast(pl.Int64),
        )
    )
