"""The ledger's size and the query planner's statistics."""

from django.db import connection
from django.db.models import Max

from transactions.ledger.models import Account, Counterparty, Customer, Transaction, Wording

# Below this, every plan is quick, and statistics would only mislead once the ledger has grown.
LARGE_LEDGER_ROWS = 100_000
SQLITE_ANALYSIS_LIMIT = 100_000


def estimated_row_count() -> int:
    """An upper bound on the number of transactions: the highest id, which is much quicker than a count."""
    highest: int = Transaction.objects.aggregate(highest=Max("pk", default=0))["highest"]
    return highest


def refresh_statistics() -> None:
    """Run ANALYZE on a large ledger. SQLite never does so by itself, and PostgreSQL's autovacuum is late."""
    if estimated_row_count() < LARGE_LEDGER_ROWS:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"PRAGMA analysis_limit={SQLITE_ANALYSIS_LIMIT}")
        # Statements are left out: if SQLite knew how few they are, it would start each join from them and read all
        # their rows.
        for model in (Transaction, Wording, Counterparty, Customer, Customer.assignees.through, Account):
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
