"""The last step of an import, which makes all of its rows visible at once."""

from functools import partial

from django.db import transaction
from django.db.models import F, Sum

from core.audit.trail import record
from core.jobs.models import Queue
from core.jobs.runner import Run
from transactions.imports.models import Part
from transactions.imports.removal import delete_part_files
from transactions.imports.replaced_rows import replace_rows
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.models import Account, Statement


def finish(run: Run, statement_id: int) -> list[Part]:
    """Make the statement ready, or hold it, if all its parts are done. Call it inside `run.atomic`.

    Imports into one account take turns here. A part that was compared with an account before another import changed
    it must be done again, and such parts are returned.
    """
    statement = Statement.objects.select_for_update().filter(pk=statement_id, status=Statement.Status.IMPORTING).first()
    if statement is None or statement.parts.filter(is_done=False).exists():
        return []
    parts = list(statement.parts.all())
    accounts = Account.objects.filter(pk__in=statement.coverages.values("account"))
    list(accounts.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    changed = set(
        statement.coverages.exclude(account_revision=F("account__revision")).values_list("account", flat=True)
    )
    if stale := [part for part in parts if changed.intersection(part.account_ids)]:
        Part.objects.filter(pk__in=[part.pk for part in stale]).update(is_done=False)
        return stale

    statement.holds = [hold for part in parts for hold in part.holds]
    if statement.holds:
        statement.status = Statement.Status.HELD
    else:
        replaced = [row for part in parts for row in part.replaces]
        replace_rows(replaced, statement)
        accounts.update(revision=F("revision") + 1)
        totals = statement.coverages.aggregate(new=Sum("added", default=0), old=Sum("already_there", default=0))
        statement.added, statement.already_there = totals["new"], totals["old"]
        statement.status = Statement.Status.READY
        record("statement.import", statement, by=run.user, added=statement.added, already_there=statement.already_there)
        if statement.added or replaced or statement.options.get("labelled"):
            STATEMENT_IMPORTED.send(by=run.user, queue=Queue.BULK if len(parts) > 1 else None, statement=statement.pk)
    statement.save()
    statement.parts.all().delete()
    transaction.on_commit(partial(delete_part_files, statement.pk))
    return []
