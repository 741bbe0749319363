"""One part of an import: set aside what is already stored, then enrich, classify and insert the rest, each row once."""

import polars as pl

from core.db import bulk
from core.db.batched_writes import write_in_batches
from core.jobs.runner import Run
from transactions.formats.reading import ACCOUNT_KEY
from transactions.imports import conflicts, dedupe
from transactions.imports.models import DisplacedRow, Part
from transactions.imports.preparing import AS_READ, enrich_and_classify, load_ledger
from transactions.imports.row_order import with_places
from transactions.ledger.models import Coverage, DuplicateRow, Transaction
from transactions.ledger.removal import delete_rows


def import_part(run: Run, part: Part) -> None:
    """The rows stay invisible until every part is done and the statement is made ready."""
    if not Part.objects.filter(pk=part.pk, is_done=False).exists():
        return  # Its job is running again, and another part's worker may be making these very rows visible.
    statement = part.statement
    delete_rows(statement.transactions.filter(account__in=part.account_ids), atomic=run.atomic)
    accounts, stored = load_ledger(part.account_ids)
    incoming = _rows_of(part).join(accounts, on="account_id", maintain_order="left")

    run.progress(0.2, "Looking for rows that are already there…")
    same_accounts = stored.filter(pl.col("account_id").is_in(part.account_ids))
    found = dedupe.compare(incoming, same_accounts)
    found = found._replace(new=with_places(found, incoming, same_accounts))
    left_out = _settle_conflicts(part, found, stored)
    new = found.new.join(left_out, on="row", how="anti").sort("account_id", "row").select(*incoming.columns, "place")
    if not part.holds and len(new):
        run.progress(0.3, f"Enriching and classifying {len(new):,} rows…")
        _store(run, enrich_and_classify(new.drop("row"), stored), statement.pk)

    sightings = found.pairs.join(incoming, on="row").select("line", "account_id", transaction_id="id")
    with run.atomic():
        statement.sightings.filter(transaction__account__in=part.account_ids).delete()
        bulk.insert(DuplicateRow, sightings.drop("account_id").with_columns(statement_id=statement.pk))
        statement.set_aside.filter(account__in=part.account_ids).delete()
        left_out = left_out.with_columns(pl.col("external_id").fill_null("")).select(*AS_READ, "winner_id")
        bulk.insert(DisplacedRow, left_out.with_columns(statement_id=statement.pk, was_stored=False))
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


def _settle_conflicts(part: Part, found: dedupe.DedupeResult, stored: pl.DataFrame) -> pl.DataFrame:
    """The new rows to leave out. Conflicts that nobody has ruled on become the part's holds."""
    part.holds, part.replaces = [], []
    keep = part.statement.options.get("keep")
    nothing = found.new.clear().with_columns(winner_id=0)
    if stored.is_empty() or keep == "both":
        return nothing
    coverages = Coverage.objects.filter(account__in=part.account_ids, start__isnull=False)
    periods = bulk.load(coverages.filter(statement=part.statement), "account_id", "start", "end")
    covered = bulk.load(coverages.ready(), "account_id", "statement_id", "start", "end")
    clashes = conflicts.find_conflicts(found, periods, covered)
    if keep == "stored":
        return clashes.extra
    marked = bulk.load(Transaction.objects.filter(account__in=part.account_ids, fraud_marks__isnull=False), "id")
    # A row may have been given a fraud label while the file was held.
    is_barred = part.statement.options.get("spare_marked") and len(clashes.lacking.join(marked, on="id"))
    if keep == "file" and not is_barred:
        part.replaces = clashes.lacking["id"].to_list()
    else:
        unconfirmed = found.new.filter(~pl.col("account_id").is_in(part.statement.options.get("rightly_placed", [])))
        misplaced = conflicts.find_wrong_accounts(unconfirmed, stored)
        part.holds = misplaced or conflicts.describe_conflicts(clashes, marked=marked["id"])
    return nothing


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
