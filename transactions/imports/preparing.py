"""What rows go through between being read and being stored: enrichment, the model and the rules."""

import polars as pl

from core.db import bulk
from transactions.enrichment.enrich import enrich_rows
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version
from transactions.ledger.amount_index import rough_amounts
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows
from transactions.ledger.models import Account, Customer, Transaction
from transactions.ledger.search import numbers_in, store_wordings
from transactions.review.categorise import categorise_new

AS_READ = ("account_id", "line", "date", "amount", "currency", "description", "balance", "external_id", "place")


def load_ledger(account_ids: list[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accounts, and all the stored rows of their customers.

    Revisions are read before rows, so any import that the rows miss shows as a changed revision.
    """
    accounts = bulk.load(
        Account.objects.filter(pk__in=account_ids),
        *("customer_id", "bank", "revision"),
        account_id="id",
        industry="customer__industry",
        is_sample="customer__is_sample",
    )
    theirs = Transaction.objects.ready().filter(customer__in=accounts["customer_id"].unique().to_list())
    stored = load_rows(theirs.in_order().order_by(), "balance", "external_id", "statement_id", "order")
    return accounts, stored.sort("date", "order")


def enrich_and_classify(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`new`, joined to its accounts, in the columns of the transactions table but for the statement."""
    customers = list(Customer.objects.filter(pk__in=new["customer_id"].unique().to_list()).prefetch_related("accounts"))
    rows = enrich_rows(new.with_columns(customer=pl.col("customer_id").cast(pl.String)), customers, history=stored)
    own = stored.filter(pl.col("label_id").is_not_null())
    history = pl.concat([stored, rows], how="diagonal_relaxed")
    # A file names no sample customer, so its rows never mix them with real ones.
    said = classify(rows, live_classifier_version(sample=rows["is_sample"][0]), own=own, history=history)
    columns = rows.with_columns(pl.col("external_id").fill_null("")).select(
        *("customer_id", *AS_READ, *ENRICHMENT_COLUMNS),
        wording_id=store_wordings(rows["description"]),
        numbers=numbers_in(rows["description"]),
        rough_amount=rough_amounts(rows["amount"]),
        counterparty_id=store_counterparties(rows["counterparty"]),
    )
    return categorise_new(columns.hstack(said))
