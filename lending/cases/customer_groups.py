"""Groups customers by business and protected attributes, for fairness and drift checks."""

import polars as pl

from core.db import bulk
from core.text import one_spelling
from lending.cases.models import ProtectedAttribute
from transactions.ledger.models import Account, Customer

BUSINESS_ATTRIBUTES = {"industry": "Industry", "bank": "Bank", "region": "Region"}
PROTECTED_ATTRIBUTES = {name: str(label) for name, label in ProtectedAttribute.Name.choices}
AGE_BANDS = {25: "under 25", 40: "25 to 39", 60: "40 to 59", 130: "60 or over"}


def customers_in_groups(*, sample: bool) -> pl.DataFrame:
    """A frame of `customer_id` and the `BUSINESS_ATTRIBUTES`. A customer's bank is that of their first account."""
    customers = bulk.load(Customer.objects.filter(is_sample=sample), "industry", customer_id="id", region="state")
    accounts = bulk.load(
        Account.objects.filter(customer__is_sample=sample).exclude(bank=""), "id", "customer_id", "bank"
    )
    banks = accounts.sort("id").unique("customer_id", keep="first").drop("id")
    return customers.join(banks, on="customer_id", how="left").with_columns(pl.col("bank").fill_null(""))


def with_group_columns(outcomes: pl.DataFrame, *, sample: bool) -> pl.DataFrame:
    """Add a column to `outcomes` for each recorded attribute, with null where a customer's value is unknown."""
    customers = customers_in_groups(sample=sample).drop(
        name for name in BUSINESS_ATTRIBUTES if name in outcomes.columns
    )
    answers = bulk.load(ProtectedAttribute.objects.filter(customer__is_sample=sample), "customer_id", "name", "value")
    for (name,), theirs in answers.partition_by("name", as_dict=True).items():
        value = _age_band(pl.col("value")) if name == ProtectedAttribute.Name.AGE else pl.col("value")
        customers = customers.join(theirs.select("customer_id", value.alias(str(name))), on="customer_id", how="left")
    joined = outcomes.join(customers, on="customer_id", how="left", maintain_order="left")
    return joined.with_columns(one_spelling(name).replace("", None) for name in BUSINESS_ATTRIBUTES)


def _age_band(age: pl.Expr) -> pl.Expr:
    years = age.cast(pl.Float64, strict=False)
    return pl.coalesce(*(pl.when(years < below).then(pl.lit(band)) for below, band in AGE_BANDS.items()), age)
