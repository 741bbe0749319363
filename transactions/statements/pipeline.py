"""One part of an import: set aside what is already stored, then enrich, classify and insert the rest, each row once."""

import polars as pl
from django.db.models import prefetch_related_objects

from transactions.enrichment.enriching import enrich_rows
from transactions.formats.reading import ACCOUNT_KEY
from transactions.jobs.running import Run
from transactions.learning.classifying import classify
from transactions.learning.live import live_classifier_version
from transactions.ledger import bulk
from transactions.ledger.amounts import roughly
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows
from transactions.ledger.models import Account, Coverage, Customer, Sighting, Transaction
from transactions.ledger.pacing import write_in_batches
from transactions.ledger.removal import delete_rows
from transactions.ledger.search import numbers_in, store_wordings
from transactions.review.automation import categorise_new
from transactions.statements import conflicts, dedupe
from transactions.statements.models import Part

AS_READ = ("customer_id", "account_id", "line", "date", "amount", "currency", "description", "balance")


def import_part(run: Run, part: Part) -> None:
    """The rows stay invisible until every part is done and the statement is made ready."""
    if not Part.objects.filter(pk=part.pk, is_done=False).exists():
        return  # Its job is running again, and another part's worker may be making these very rows visible.
    statement = part.statement
    delete_rows(statement.transactions.filter(account__in=part.account_ids), atomic=run.atomic)
    # Revisions are read before rows, so any import that this comparison misses shows as a changed revision.
    accounts = bulk.load(
        Account.objects.filter(pk__in=part.account_ids),
        *("customer_id", "bank", "revision"),
        account_id="id",
        industry="customer__industry",
        is_sample="customer__is_sample",
    )
    customers = list(Customer.objects.filter(pk__in=accounts["customer_id"].unique().to_list()))
    theirs = Transaction.objects.ready().filter(customer__in=customers)
    stored = load_rows(theirs, "balance", "external_id", "statement_id").sort("date", "id")
    incoming = _rows_of(part).join(accounts, on="account_id", maintain_order="left")

    run.progress(0.2, "Looking for rows that are already there…")
    found = dedupe.compare(incoming, stored.filter(pl.col("account_id").is_in(part.account_ids)))
    new = _settle_conflicts(part, found, stored).sort("account_id", "row").select(incoming.columns).drop("row")
    if not part.holds and len(new):
        run.progress(0.3, f"Enriching and classifying {len(new):,} rows…")
        prefetch_related_objects(customers, "accounts")
        _store(run, _classified(new, customers, stored), statement.pk)

    sightings = found.pairs.join(incoming, on="row").select("line", "account_id", transaction_id="id")
    with run.atomic():
        statement.sightings.filter(transaction__account__in=part.account_ids).delete()
        bulk.insert(Sighting, sightings.drop("account_id").with_columns(statement_id=statement.pk))
        _count(part, accounts, added=new, already_there=sightings)
        part.is_done = True
        part.save(update_fields=["is_done", "holds", "replaces"])


def _rows_of(part: Part) -> pl.DataFrame:
    with part.file.open("rb") as file:
        rows = pl.read_parquet(file.read())
    schema = {**dict.fromkeys(ACCOUNT_KEY, pl.String), "account_id": pl.Int64}
    accounts = pl.DataFrame(part.accounts, schema=schema, orient="row")
    rows = rows.join(accounts, on=ACCOUNT_KEY, nulls_equal=True, how="left", maintain_order="left")
    if rows["account_id"].has_nulls():
        raise RuntimeError("A reader gave rows of an account that it did not list.")
    return rows.drop("customer", "account").with_row_index("row")


def _settle_conflicts(part: Part, found: dedupe.Comparison, stored: pl.DataFrame) -> pl.DataFrame:
    """The rows to add. Conflicts that nobody has ruled on become the part's holds."""
    part.holds, part.replaces = [], []
    keep = part.statement.options.get("keep")
    if stored.is_empty() or keep == "both":
        return found.new
    coverages = Coverage.objects.filter(account__in=part.account_ids, start__isnull=False)
    periods = bulk.load(coverages.filter(statement=part.statement), "account_id", "start", "end")
    covered = bulk.load(coverages.ready(), "account_id", "statement_id", "start", "end")
    clashes = conflicts.find_conflicts(found, periods, covered)
    if keep == "stored":
        return found.new.join(clashes.extra, on="row", how="anti")
    if keep == "file":
        part.replaces = clashes.lacking["id"].to_list()
    else:
        unconfirmed = found.new.filter(~pl.col("account_id").is_in(part.statement.options.get("rightly_placed", [])))
        part.holds = conflicts.find_wrong_accounts(unconfirmed, stored) or conflicts.describe_conflicts(clashes)
    return found.new


def _classified(new: pl.DataFrame, customers: list[Customer], stored: pl.DataFrame) -> pl.DataFrame:
    """`new` in the columns of the transactions table, but for the statement."""
    rows = enrich_rows(new.with_columns(customer=pl.col("customer_id").cast(pl.String)), customers, history=stored)
    own = stored.filter(pl.col("label_id").is_not_null())
    history = pl.concat([stored, rows], how="diagonal_relaxed")
    # A file names no sample customer, so one part never mixes them with real ones.
    said = classify(rows, live_classifier_version(sample=rows["is_sample"][0]), own=own, history=history)
    columns = rows.select(
        *AS_READ,
        *ENRICHMENT_COLUMNS,
        pl.col("external_id").fill_null(""),
        wording_id=store_wordings(rows["description"]),
        numbers=numbers_in(rows["description"]),
        rough_amount=roughly(rows["amount"]),
        counterparty_id=store_counterparties(rows["counterparty"]),
    )
    return categorise_new(columns.hstack(said))


def _store(run: Run, rows: pl.DataFrame, statement_id: int) -> None:
    done = 0

    def insert(batch: pl.DataFrame) -> None:
        nonlocal done
        bulk.insert(Transaction, batch)
        done += len(batch)
        run.progress(0.5 + 0.5 * done / len(rows), f"Stored {done:,} of {len(rows):,} rows…")

    write_in_batches(rows.with_columns(statement_id=statement_id), insert, atomic=run.atomic)


def _count(part: Part, accounts: pl.DataFrame, **rows: pl.DataFrame) -> None:
    counts = bulk.load(part.statement.coverages.filter(account__in=part.account_ids), "id", "account_id")
    counts = counts.join(accounts.select("account_id", account_revision="revision"), on="account_id")
    for name, counted in rows.items():
        counts = counts.join(counted.group_by("account_id").len(name), on="account_id", how="left")
    bulk.update(Coverage, counts.drop("account_id").fill_null(0))
