"""On SQLite, a table and its triggers for `transactions.ledger.row_versions`.

A migration that rebuilds ledger_transaction drops the triggers, and must make them again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

EVENTS = ("update", "delete")


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("CREATE TABLE ledger_row_versions (customer_id integer PRIMARY KEY, version integer NOT NULL)")
        for event in EVENTS:
            editor.execute(
                f"CREATE TRIGGER ledger_row_versions_{event} AFTER {event} ON ledger_transaction BEGIN "  # noqa: S608
                "UPDATE ledger_row_versions SET version = random() WHERE customer_id = old.customer_id; END"
            )


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for event in EVENTS:
            editor.execute(f"DROP TRIGGER ledger_row_versions_{event}")
        editor.execute("DROP TABLE ledger_row_versions")


class Migration(migrations.Migration):
    dependencies = [("ledger", "0008_holders_and_unlocked_copies")]
    operations = [migrations.RunPython(create, drop)]
