"""Imports a simulated business through the real import pipeline, as bank CSV files."""

import io
from dataclasses import dataclass

import polars as pl
from django.utils.text import slugify

from core.db import bulk
from ml.simulator.business import Business
from ml.simulator.exports import bank_csv
from transactions.imports.ingest import ingest
from transactions.ledger.customers import save_customer
from transactions.ledger.models import Account, Customer


@dataclass(frozen=True)
class SampleCustomer:
    """`rows` are the simulator's rows, with their true categories and the `id` of each stored transaction."""

    customer: Customer
    business: Business
    rows: pl.DataFrame


def import_business(business: Business, rows: pl.DataFrame, *, is_sample: bool = True) -> SampleCustomer:
    """Create the business as a customer and import its rows. Other businesses' `rows` are ignored."""
    customer = Customer(
        name=business.legal_name,
        trading_name=business.trading_name,
        abn=business.abn,
        industry=business.industry,
        state=business.state,
        owners="\n".join(business.owners),
        is_sample=is_sample,
    )
    save_customer(customer, by=None)
    rows = rows.filter(customer=business.customer)
    accounts = {
        Account.objects.create(
            customer=customer, bank=held.bank, name=held.name, number=held.number, currency="AUD"
        ): held
        for held in business.accounts
        if held.supplied
    }
    for account, held in accounts.items():
        filename = f"{slugify(f'{held.bank} {held.name} {held.number[-4:]}')}.csv"
        ingest(io.BytesIO(bank_csv(rows, held)), filename, account=account, date_order="dmy", simulated=True)

    key = ["account", "date", "amount"]
    nth = pl.int_range(pl.len()).over(key)
    stored = bulk.load(customer.transactions.order_by("pk"), "id", "date", "amount", account="account__number")
    rows = rows.with_columns(nth=nth).join(stored.with_columns(nth=nth), on=[*key, "nth"], maintain_order="left")
    return SampleCustomer(customer, business, rows.drop("nth"))
