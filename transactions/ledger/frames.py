"""Loading stored transactions into the Polars frames that `ml` takes."""

import polars as pl
from django.db.models import QuerySet

from core.db import bulk
from transactions.ledger.models import Account, Transaction

ENRICHMENT_COLUMNS = ("kind", "channel", "tag", "recurrence", "reference", "suburb", "state", "country", "abn")


def load_rows(rows: QuerySet[Transaction], *fields: str, **renamed: str) -> pl.DataFrame:
    """Enriched rows, ready to classify, explain or learn from, with any further `fields` as `bulk.load` takes them.

    `customer` is the customer's id as text, `counterparty` is its key, and `category` is the code in force.
    """
    from ml.enrichment.text import clean_text

    loaded = bulk.load(
        rows,
        *("id", "customer_id", "account_id", "date", "amount", "balance", "description", "label_id"),
        *ENRICHMENT_COLUMNS,
        *fields,
        industry="customer__industry",
        bank="account__bank",
        counterparty="counterparty__key",
        category="category_id",
        **renamed,
    )
    return with_account_details(loaded).with_columns(
        pl.col("counterparty").fill_null(""),
        customer=pl.col("customer_id").cast(pl.String),
        text=clean_text(loaded["description"]),
    )


def with_account_details(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what behaviour reads of each row's `account_id`: its `account` key, `account_name` and `account_type`."""
    used = Account.objects.filter(pk__in=bulk.id_list(rows["account_id"].unique()))
    accounts = bulk.load(used, account_id="id", account_name="name", account_type="type")
    accounts = accounts.with_columns(account=pl.col("account_id").cast(pl.String))
    rows = rows.drop("account", "account_name", "account_type", strict=False)
    return rows.join(accounts, on="account_id", how="left", maintain_order="left")
