"""Enriching, classifying and storing new rows. They stay invisible until their statement is published."""

from itertools import pairwise

import polars as pl

from core.db import bulk
from core.db.batched_writes import write_in_batches
from core.db.work_ahead import work_ahead
from core.jobs.runner import Run
from transactions.enrichment.enrich import enrich_rows
from transactions.imports.date_matching import STATEMENT
from transactions.imports.models import DisplacedRow, Part
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version
from transactions.ledger.amount_index import rough_amounts
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.frames import ENRICHMENT_COLUMNS, with_account_details
from transactions.ledger.models import Coverage, Customer, DuplicateRow, Transaction
from transactions.ledger.search import numbers_in, store_wordings
from transactions.review.categorise import categorise_new

# What a stored row takes from its file, before enrichment.
FILE_COLUMNS = (
    *("account_id", "line", "date", "amount", "currency", "description", "balance"),
    *("external_id", "bank_id", "other_date", "place"),
)
BATCH_ROWS = 70_000


def classify_and_store(run: Run, new: pl.DataFrame, stored: pl.DataFrame) -> None:
    """Customers are taken in batches, so that one is classified while the database stores another."""
    run.progress(0.3, f"Enriching and classifying {len(new):,} rows…")
    done = 0

    def classify_batch(batch: pl.DataFrame) -> pl.DataFrame:
        theirs = pl.col("customer_id").is_in(batch["customer_id"].unique().implode())
        return enrich_and_classify(batch, stored.filter(theirs))

    def insert(batch: pl.DataFrame) -> None:
        nonlocal done
        bulk.insert(Transaction, batch)
        done += len(batch)
        run.progress(0.3 + 0.7 * done / len(new), f"Stored {done:,} of {len(new):,} rows…")

    with work_ahead(classify_batch, _customer_batches(new)) as batches:
        wordings = store_wordings(new["description"])
        for rows in batches:
            write_in_batches(as_stored(rows, wordings.slice(done, len(rows))), insert, atomic=run.atomic)


def _customer_batches(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Consecutive slices of about `BATCH_ROWS`, each with all the rows of its customers."""
    position = pl.col("position")
    may_end = position.max().over("customer_id").cum_max() == position
    lasts = rows.select("customer_id").with_row_index("position").filter(may_end)["position"]
    ends = {last // BATCH_ROWS: last + 1 for last in lasts}
    return [rows[start:end] for start, end in pairwise([0, *ends.values()])]


def enrich_and_classify(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`new` rows, already joined to their accounts, with their enrichment and predictions. It writes nothing."""
    customers = list(Customer.objects.filter(pk__in=new["customer_id"].unique().to_list()).prefetch_related("accounts"))
    rows = enrich_rows(new.with_columns(customer=pl.col("customer_id").cast(pl.String)), customers, history=stored)
    rows = with_account_details(rows)
    labelled = stored.filter(pl.col("label_id").is_not_null())
    history = pl.concat([stored, rows], how="diagonal_relaxed")
    # A file cannot name a sample customer, so its rows are either all samples or all real.
    predictions = classify(rows, live_classifier_version(sample=rows["is_sample"][0]), own=labelled, history=history)
    return rows.select(
        *("customer_id", "statement_id", "counterparty", *FILE_COLUMNS, *ENRICHMENT_COLUMNS),
        numbers=numbers_in(rows["description"]),
        rough_amount=rough_amounts(rows["amount"]),
    ).hstack(predictions)


def as_stored(rows: pl.DataFrame, wordings: pl.Series) -> pl.DataFrame:
    """Rows from `enrich_and_classify`, with the columns of the transactions table. New counterparties are stored."""
    ids = {"wording_id": wordings, "counterparty_id": store_counterparties(rows["counterparty"])}
    return categorise_new(rows.drop("counterparty").with_columns(pl.col("external_id").fill_null(""), **ids))


def store_omissions(part: Part, duplicates: pl.DataFrame, left_out: pl.DataFrame) -> None:
    """Record the file's rows that were not added, so that they can take over if another statement is undone."""
    statement = part.statement
    statement.sightings.filter(transaction__account__in=part.account_ids).delete()
    bulk.insert(DuplicateRow, duplicates.drop("account_id").with_columns(statement_id=statement.pk))
    statement.set_aside.filter(account__in=part.account_ids).delete()
    displaced = left_out.with_columns(pl.col("external_id").fill_null("")).select(*FILE_COLUMNS, "winner_id")
    bulk.insert(DisplacedRow, displaced.with_columns(statement_id=statement.pk, was_stored=False))


def store_counts(parts: list[Part], accounts: pl.DataFrame, **rows: pl.DataFrame) -> None:
    """Give each coverage its count of each frame in `rows`, and the revision that its account was compared at."""
    coverages = Coverage.objects.filter(statement__in=[part.statement_id for part in parts])
    counts = bulk.load(coverages.filter(account__in=bulk.id_list(accounts["account_id"])), "id", *STATEMENT)
    counts = counts.join(accounts.select("account_id", account_revision="revision"), on="account_id")
    for name, counted in rows.items():
        keys = [key for key in STATEMENT if key in counted.columns]
        counts = counts.join(counted.group_by(keys).len(name), on=keys, how="left")
    bulk.update(Coverage, counts.drop(STATEMENT).fill_null(0))
