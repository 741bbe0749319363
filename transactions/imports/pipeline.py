"""One import, from top to bottom: read, assign accounts, dedupe, enrich, classify, store, publish.

`read_parts` reads the file once, and writes it out as parts that each hold whole customers. The steps from dedupe to
store run for each part, on any worker. Stored rows stay invisible until the last part publishes the statement. A job
may be killed or delivered twice at any point, so every step can safely run again. `file_groups` takes several small
files through these steps together.
"""

from collections.abc import Callable

from core.jobs.runner import Run
from transactions.imports import compare_parts, store_rows
from transactions.imports.models import Part
from transactions.imports.publishing import publish
from transactions.ledger import statistics
from transactions.ledger.models import Statement
from transactions.ledger.removal import delete_rows

QueueParts = Callable[[list[Part]], None]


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


def import_part(run: Run, part: Part) -> None:
    """Dedupe, enrich, classify and store one part. A part that conflicts with stored rows stores nothing."""
    if not Part.objects.filter(pk=part.pk, is_done=False).exists():
        return  # Its job is running again, and another part's worker may be publishing these very rows.
    statement = part.statement
    delete_rows(statement.transactions.filter(account__in=part.account_ids), atomic=run.atomic)
    accounts, stored = compare_parts.load_ledger(part.account_ids)
    run.progress(0.2, "Looking for rows that are already there…")
    new, duplicates, left_out = compare_parts.compare_part(part, accounts, stored)
    if not part.holds and len(new):
        store_rows.classify_and_store(run, new.drop("row").with_columns(statement_id=statement.pk), stored)
    with run.atomic():
        store_rows.store_omissions(part, duplicates, left_out)
        store_rows.store_counts([part], accounts, added=new, already_there=duplicates)
        part.is_done = True
        part.save(update_fields=["is_done", "holds", "replaces"])
