"""One import, from top to bottom: read, assign accounts, dedupe, enrich, classify, store, publish.

The file is read once, and written out as parts that each hold whole customers. The steps from dedupe to store run for
each part, on any worker. Stored rows stay invisible until the last part publishes the statement. A job may be killed or
delivered twice at any point, so every step can safely run again. `file_groups` takes several small files through these
steps together.
"""

import io
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import polars as pl
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import F, Sum

from core.audit.trail import record
from core.db import bulk
from core.db.batched_writes import write_in_batches
from core.db.work_ahead import work_ahead
from core.errors import FinalError
from core.jobs.models import Queue
from core.jobs.runner import Run
from core.notifications.inbox import notify
from transactions.alerts.models import FraudLabel
from transactions.enrichment.enrich import enrich_rows
from transactions.formats.reading import ACCOUNT_KEY, ColumnsInDoubt, ReadError, Reading
from transactions.imports import conflicts, dedupe, kept_work, remembered_layouts, twins
from transactions.imports.assign_accounts import AccountsWouldChangeError, UnassignedPart, assign_accounts
from transactions.imports.date_matching import STATEMENT
from transactions.imports.kept_files import keep_file
from transactions.imports.match_customers import check_abn
from transactions.imports.models import DisplacedRow, Pack, Part, SavedReading
from transactions.imports.questions import QuestionsOpenError, check_answered, wait_for_answer
from transactions.imports.read_uploads import UploadReader
from transactions.imports.removal import delete_part_files, delete_statement, delete_unused_accounts
from transactions.imports.row_order import with_places
from transactions.imports.statement_pages import save_pages
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version
from transactions.ledger import statistics
from transactions.ledger.amount_index import rough_amounts
from transactions.ledger.counterparties import store_counterparties
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.frames import ENRICHMENT_COLUMNS, load_rows, with_account_details
from transactions.ledger.models import Account, Coverage, Customer, DuplicateRow, Statement, Transaction
from transactions.ledger.removal import delete_rows
from transactions.ledger.search import numbers_in, store_wordings
from transactions.review.categorise import categorise_new

QueueParts = Callable[[list[Part]], None]

# What a stored row takes from its file, before enrichment.
FILE_COLUMNS = (
    *("account_id", "line", "date", "amount", "currency", "description", "balance"),
    *("external_id", "bank_id", "other_date", "place"),
)
MAX_SKIPS_KEPT = 1000
BATCH_ROWS = 70_000


def read_statement(run: Run, statement: Statement) -> list[Part]:
    """Read the file unless an earlier attempt did, and return the parts that have no job of their own."""
    if not statement.parts.exists():
        delete_rows(statement.transactions.all(), atomic=run.atomic)
        try:
            read_file(run, statement)
        except ReadError as error:
            _refuse(run, statement, error)
            return []
    return list(Part.objects.filter(statement=statement, statement__status=Statement.Status.IMPORTING, job=None))


def import_and_publish(run: Run, statement_id: int, parts: list[Part], *, queue_parts: QueueParts) -> None:
    """Import `parts`, and publish the statement if no other part is left. Parts that went stale are done again."""
    while True:
        for part in parts:
            import_part(run, part)
        with run.atomic():
            stale = publish(run, [statement_id])
            if not stale or stale != parts:
                queue_parts(stale)
                break
    if Statement.objects.ready().filter(pk=statement_id, added__gte=statistics.LARGE_LEDGER_ROWS).exists():
        statistics.refresh_statistics()


# Read, and assign accounts


def read_file(run: Run, statement: Statement, *, may_change_accounts: bool = True) -> list[Part]:
    """Nothing is stored until the whole file has been read, so an error on its last line leaves nothing behind.

    If the file raises a question, the statement is left waiting for the answer.
    """
    delete_part_files(statement.pk)
    run.progress(0.05, "Reading the file…")
    parts: list[UnassignedPart] = []

    def report_pages(done: int, pages: int) -> None:
        run.progress(0.05 + 0.05 * done / pages, f"Read {done} of {pages} pages…")

    with statement.readable_file.open("rb") as file:
        reader = UploadReader(statement, file, progress=report_pages)
        try:
            for reading in reader.parts():
                check_abn(reading.application, statement.customer)
                check_answered(statement, reading)
                run.progress(0.1, f"Reading the file, part {len(parts) + 1}…")
                parts.append(UnassignedPart.of(_write_part(statement, reading.rows), reading))
        except (QuestionsOpenError, ColumnsInDoubt) as question:
            with run.atomic():
                wait_for_answer(statement, question)
                statement.save()
                reader.save()
                _tell_uploader(statement)
            return []
    try:
        with run.atomic():
            _set_report(statement, [part.reading for part in parts])
            assign_accounts(statement, parts, may_change=may_change_accounts)
            _save_reading(statement, reader, parts[0].reading)
    except AccountsWouldChangeError:
        with run.atomic():
            reader.save()
        raise
    return [part.part for part in parts]


def _save_reading(statement: Statement, reader: UploadReader, first: Reading) -> None:
    save_pages(statement, first)
    if first.layout and statement.options.get("remember") and (first.in_doubt or "mapping" in statement.options):
        remembered_layouts.remember(statement, first.layout)
    if statement.customer:
        reader.save()  # It may yet be held.
    else:  # An erasure rewrites a shared file, so it needs the columns, and no copy of the rows may be left.
        statement.options["columns"] = first.layout and first.layout.mapping
        statement.saved_readings.all().delete()
    statement.save()


def _refuse(run: Run, statement: Statement, error: ReadError) -> None:
    """Delete the statement, and keep a customer's file with the reason. The job fails unless a pack's page says it."""
    packs: list[Pack | None] = list(statement.packs.all())
    if customer := statement.customer:
        with run.atomic(), statement.readable_file.open("rb") as file:
            for pack in packs or [None]:
                keep_file(file, statement.filename, error, customer=customer, pack=pack, by=run.user)
    delete_statement(statement, atomic=run.atomic)
    if not packs:
        raise FinalError(str(error)) from None


def _tell_uploader(statement: Statement) -> None:
    """Say that a file has stopped at a question, if it was so slow that they may have left its page."""
    if statement.options.get("is_slow"):
        text = f"{statement} needs your answer before it is imported."
        notify([statement.uploaded_by], text, statement.get_absolute_url(), about=statement, by=None)


def _write_part(statement: Statement, rows: pl.DataFrame) -> Part:
    data = io.BytesIO()
    rows.drop("industry", "bank", "category", "category_source").write_parquet(data, compression="lz4")
    part = Part(statement=statement)
    part.file.save("part", ContentFile(data.getvalue()), save=False)
    return part


def _set_report(statement: Statement, readings: list[Reading]) -> None:
    """Copy the format, the warnings and the skipped lines to the statement, for its import report."""
    skipped = [skip for reading in readings for skip in reading.skipped]
    statement.format, statement.edited = readings[0].format, readings[0].edited
    statement.holders, statement.address = "\n".join(readings[0].holders), (readings[0].address or "")[:300]
    statement.skipped = skipped[:MAX_SKIPS_KEPT]
    statement.warnings = list(dict.fromkeys(warning for reading in readings for warning in reading.warnings))
    if len(skipped) > MAX_SKIPS_KEPT:
        statement.warnings.append(f"{len(skipped):,} lines were skipped. The first {MAX_SKIPS_KEPT:,} are listed.")


# Dedupe


def import_part(run: Run, part: Part) -> None:
    """Dedupe, enrich, classify and store one part. A part that conflicts with stored rows stores nothing."""
    if not Part.objects.filter(pk=part.pk, is_done=False).exists():
        return  # Its job is running again, and another part's worker may be publishing these very rows.
    statement = part.statement
    delete_rows(statement.transactions.filter(account__in=part.account_ids), atomic=run.atomic)
    accounts, stored = load_ledger(part.account_ids)
    incoming = load_part(part).join(accounts, on="account_id", maintain_order="left")
    periods = _periods(part)

    run.progress(0.2, "Looking for rows that are already there…")
    same_accounts = stored.filter(pl.col("account_id").is_in(part.account_ids))
    found, undecided = _resolve_twins(statement, dedupe.compare(incoming, same_accounts), periods)
    found = found._replace(new=with_places(found, incoming, same_accounts))
    left_out = _resolve_conflicts(part, found, undecided, periods, stored)
    new = found.new.join(left_out, on="row", how="anti").sort("account_id", "row").select(*incoming.columns, "place")
    if not part.holds and len(new):
        classify_and_store(run, new.drop("row").with_columns(statement_id=statement.pk), stored)

    duplicates = found.pairs.join(incoming, on="row").select("line", "account_id", transaction_id="id")
    with run.atomic():
        _store_omissions(part, duplicates, left_out)
        store_counts([part], accounts, added=new, already_there=duplicates)
        part.is_done = True
        part.save(update_fields=["is_done", "holds", "replaces"])


def load_ledger(account_ids: list[int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accounts, and all the stored rows of their customers.

    Revisions are read before rows, so an import that lands in between shows as a changed revision.
    """
    accounts = bulk.load(
        Account.objects.filter(pk__in=account_ids),
        *("customer_id", "bank", "revision"),
        account_id="id",
        industry="customer__industry",
        is_sample="customer__is_sample",
    )
    rows = Transaction.objects.ready().filter(customer__in=accounts["customer_id"].unique().to_list())
    compared = ("external_id", "bank_id", "other_date", "statement_id", "order")
    stored = load_rows(rows.in_order().order_by(), *compared, format="statement__format")
    return accounts, stored.sort("date", "order")


def load_part(part: Part) -> pl.DataFrame:
    rows = part.rows().with_columns(format=pl.lit(part.statement.format))
    schema = {**dict.fromkeys(ACCOUNT_KEY, pl.String), "account_id": pl.Int64}
    accounts = pl.DataFrame(part.accounts, schema=schema, orient="row")
    rows = rows.join(accounts, on=ACCOUNT_KEY, nulls_equal=True, how="left", maintain_order="left")
    if rows["account_id"].has_nulls():
        raise RuntimeError("A reader gave rows of an account that it did not list.")
    return rows.drop("customer", "account").with_row_index("row")


def _periods(part: Part) -> dedupe.ComparedPeriods:
    coverages = Coverage.objects.filter(account__in=part.account_ids, start__isnull=False)
    return dedupe.ComparedPeriods(
        incoming=bulk.load(coverages.filter(statement=part.statement), "account_id", "start", "end"),
        stored=bulk.load(coverages.ready(), "account_id", "statement_id", "start", "end"),
    )


def _resolve_twins(
    statement: Statement, found: dedupe.DedupeResult, periods: dedupe.ComparedPeriods
) -> tuple[dedupe.DedupeResult, pl.DataFrame]:
    """Apply the person's answers about rows that may be twins of stored ones, and return the pairs that have none."""
    found, alike = twins.find_twins(found, periods)
    same, different = (
        pl.col("line").is_in(statement.options.get(key, [])) for key in ("same_lines", "different_lines")
    )
    unanswered, keep = alike.filter(~same, ~different), statement.options.get("keep")
    found = found.minus(alike.filter(~same if keep == "both" else different))
    return found, unanswered.clear() if keep else unanswered


def _resolve_conflicts(
    part: Part,
    found: dedupe.DedupeResult,
    undecided: pl.DataFrame,
    periods: dedupe.ComparedPeriods,
    stored: pl.DataFrame,
) -> pl.DataFrame:
    """Apply the person's choice of rows to keep, and return the new rows to leave out.

    Where nobody has chosen yet, the conflicts and the `undecided` twins become the part's `holds`.
    """
    part.holds, part.replaces = [], []
    options = part.statement.options
    keep = options.get("keep")
    nothing = found.new.clear().with_columns(winner_id=0)
    if stored.is_empty() or keep == "both":
        return nothing
    clashes = conflicts.find_conflicts(found, periods)
    if keep == "stored":
        return clashes.extra
    fraud_labels = FraudLabel.objects.filter(transaction__account__in=part.account_ids)
    fraud_labelled = bulk.load(fraud_labels, "transaction_id").rename({"transaction_id": "id"})
    # A row may have been given a fraud label while the file was held.
    is_barred = options.get("spare_marked") and len(clashes.lacking.join(fraud_labelled, on="id"))
    if keep == "file" and not is_barred:
        part.replaces = clashes.lacking["id"].to_list()
    else:
        unconfirmed = found.new.filter(~pl.col("account_id").is_in(options.get("rightly_placed", [])))
        misplaced = conflicts.find_wrong_accounts(unconfirmed, stored)
        disputed = conflicts.describe_conflicts(clashes, fraud_labelled=fraud_labelled["id"])
        part.holds = [*misplaced, *twins.describe_twins(undecided), *disputed]
    return nothing


# Enrich and classify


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


# Store


def as_stored(rows: pl.DataFrame, wordings: pl.Series) -> pl.DataFrame:
    """Rows from `enrich_and_classify`, with the columns of the transactions table. New counterparties are stored."""
    ids = {"wording_id": wordings, "counterparty_id": store_counterparties(rows["counterparty"])}
    return categorise_new(rows.drop("counterparty").with_columns(pl.col("external_id").fill_null(""), **ids))


def _store_omissions(part: Part, duplicates: pl.DataFrame, left_out: pl.DataFrame) -> None:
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


# Publish


def publish(run: Run, statement_ids: list[int]) -> list[Part]:
    """Once every part is done, make all the rows visible at once, or hold the statement. Call it inside `run.atomic`.

    The accounts are locked here. If another import changed one after a part was compared with it, nothing is published
    and the stale parts are returned, to be done again. Several statements must have been compared with each other.
    """
    importing = Statement.objects.filter(pk__in=statement_ids, status=Statement.Status.IMPORTING)
    statements = list(importing.select_for_update().order_by("pk"))
    parts = list(Part.objects.filter(statement__in=statements))
    if not statements or not all(part.is_done for part in parts):
        return []
    coverages = Coverage.objects.filter(statement__in=statements)
    accounts = Account.objects.filter(pk__in=coverages.values("account"))
    list(accounts.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    changed = set(coverages.exclude(account_revision=F("account__revision")).values_list("account", flat=True))
    if stale := [part for part in parts if changed.intersection(part.account_ids)]:
        Part.objects.filter(pk__in=[part.pk for part in stale]).update(is_done=False)
        return stale

    sums = coverages.values_list("statement").annotate(new=Sum("added"), old=Sum("already_there"))
    totals, followed = {pk: (added, already_there) for pk, added, already_there in sums}, []
    for statement in statements:
        own = [part for part in parts if part.statement_id == statement.pk]
        statement.holds = conflicts.first_kind([hold for part in own for hold in part.holds])
        if statement.holds:
            statement.status = Statement.Status.HELD
            _tell_uploader(statement)
        else:
            replace_rows(replaced := [row for part in own for row in part.replaces], statement)
            _make_ready(statement, *totals.get(statement.pk, (0, 0)), by=run.user)
            followed += [{"statement": statement.pk}] if statement.added or replaced else []
        statement.save(update_fields=["holds", "status", "added", "already_there"])
        transaction.on_commit(partial(delete_part_files, statement.pk))
    ready = [statement for statement in statements if not statement.holds]
    accounts.filter(coverages__statement__in=ready).update(revision=F("revision") + 1)
    SavedReading.objects.filter(statement__in=ready).delete()
    Part.objects.filter(statement__in=statements).delete()
    STATEMENT_IMPORTED.send_each(followed, by=run.user, queue=Queue.BULK if len(parts) > len(statements) else None)
    return []


def _make_ready(statement: Statement, added: int, already_there: int, *, by: User | None) -> None:
    statement.status, statement.added, statement.already_there = Statement.Status.READY, added, already_there
    if moved := statement.options.get("moved"):
        delete_unused_accounts(map(int, moved))
    record("statement.import", statement, by=by, added=added, already_there=already_there)


def replace_rows(row_ids: list[int], winner: Statement) -> None:
    """Delete the stored rows that a person chose to replace.

    Each statement that held one keeps a displaced copy, with the work that people have done on it.
    """
    if not row_ids:
        return
    stored = Transaction.objects.filter(pk__in=bulk.id_list(row_ids))
    rows = bulk.load(stored.in_order(), "id", "statement_id", *FILE_COLUMNS, "order")
    rows = rows.drop("place").rename({"order": "place"}).join(kept_work.work_on(stored), on="id", how="left")
    duplicates = DuplicateRow.objects.filter(transaction__in=stored, statement__status=Statement.Status.READY)
    copies = bulk.load(duplicates, "statement_id", "line", id="transaction_id")
    rows = pl.concat([rows, copies.join(rows.drop("statement_id", "line"), on="id")], how="diagonal")
    bulk.insert(DisplacedRow, rows.drop("id").with_columns(winner_id=winner.pk, was_stored=True))
    delete_rows(stored)
