"""How large the ledger is, for choosing how to read it."""

from django.db import connection
from django.db.models import Max

from transactions.ledger.models import Account, Counterparty, Customer, Transaction, Wording

# Below this, every plan is quick, and statistics would only mislead once the ledger has grown.
LARGE_LEDGER_ROWS = 100_000
SQLITE_ANALYSIS_LIMIT = 100_000


def estimated_row_count() -> int:
    """No fewer than the stored transactions, found without counting them."""
    highest: int = Transaction.objects.aggregate(highest=Max("pk", default=0))["highest"]
    return highest


def refresh_statistics() -> None:
    """Tell the query planner what the ledger now holds. SQLite never finds out by itself, and PostgreSQL does late."""
    if estimated_row_count() < LARGE_LEDGER_ROWS:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"PRAGMA analysis_limit={SQLITE_ANALYSIS_LIMIT}")
        # Not statements: told that there are few, SQLite would start each join from them, and read all their rows.
        for model in (Transaction, Wording, Counterparty, Customer, Customer.assignees.through, Account):
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
