"""Deleting a statement's rows and files."""

from collections.abc import Iterable
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import transaction

from core.db import bulk
from core.db.batched_writes import Atomic
from transactions.imports import account_details
from transactions.ledger.models import Account, Statement
from transactions.ledger.removal import delete_rows
from transactions.review.backlog import refresh_backlogs


def delete_statement(statement: Statement, *, atomic: Atomic = transaction.atomic) -> None:
    """The `Statement` itself is deleted last, so that an interrupted deletion can be found and finished."""
    delete_rows(statement.transactions.all(), atomic=atomic)
    delete_part_files(statement.pk)
    statement.delete_files()
    refresh_backlogs(list(statement.coverages.values_list("account__customer", flat=True).distinct()), atomic=atomic)
    with atomic():
        accounts = [*statement.coverages.values_list("account", flat=True), *statement.options.get("moved", ())]
        account_details.restore(statement, by=None)
        statement.delete()
        delete_unused_accounts(map(int, accounts))


def delete_unused_accounts(ids: Iterable[int]) -> None:
    """Delete those of the accounts that only an import made, and that no statement uses any longer."""
    chosen = Statement.objects.exclude(account=None).values("account")
    accounts = Account.objects.filter(pk__in=bulk.id_list(list(ids)), is_described=False)
    accounts.filter(coverages=None, transactions=None).exclude(pk__in=chosen).delete()


def delete_part_files(statement_id: int) -> None:
    folder = f"parts/{statement_id}"
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
