"""What loans leave owing, for many at once."""

from datetime import date

import polars as pl
from django.db.models import CharField, Expression, F, FloatField, Value
from django.db.models.functions import Cast, Coalesce

from lending.cashflow.loans import INSTALMENTS_A_YEAR
from lending.cashflow.repayment_dates import count_due

# An imported loan has no decision, and so has the terms of its request.
LOAN_TERMS: dict[str, Expression | F] = {
    "opening": Coalesce("digest__amount", "amount", 0) + Coalesce("digest__fees", 0),
    "months": Coalesce("digest__term_months", "term_months"),
    "percent": Coalesce("digest__rate", Cast("rate", FloatField())),
    "repaid": Coalesce("digest__frequency", Value("")),
    "start": Cast(Coalesce("digest__starts_on", "applied_on"), CharField()),
    "first": Cast("digest__first_repayment_on", CharField()),
    "missed": F("missed_repayments"),
}


def balance_owing(today: date) -> pl.Expr:
    """In cents, from the columns of `LOAN_TERMS`. It is `Loan.schedule` in closed form, after the instalments that have
    fallen due, plus each one that was missed. With no first repayment recorded, it is one period after the start."""
    a_year = pl.col("repaid").replace_strict(INSTALMENTS_A_YEAR, default=INSTALMENTS_A_YEAR["monthly"])
    count = pl.col("months") * a_year // 12
    counted_from = pl.coalesce("first", "start").str.to_date("%Y-%m-%d")
    made = (count_due(counted_from, pl.col("repaid"), today) - pl.col("first").is_null()).clip(0, count)
    growth = 1 + pl.col("percent") / (100 * a_year)
    share = pl.when(growth > 1).then((growth**count - growth**made) / (growth**count - 1)).otherwise(1 - made / count)
    instalment = pl.when(growth > 1).then((growth - 1) / (1 - 1 / growth**count)).otherwise(1 / count)
    return (pl.col("opening") * (share + pl.col("missed") * instalment)).round().cast(pl.Int64)
