"""The trigram indexes of wordings and of numbers, which each database makes in its own way.

On SQLite, a migration that rebuilds one of these two tables drops its triggers, and must make them again.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

INDEXES = {
    "ledger_search": ("ledger_wording", "text", "full"),
    "ledger_numbers": ("ledger_transaction", "numbers", "none"),
}
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE {index} USING fts5({column}, content={table}, content_rowid=id, columnsize=0, detail={detail}, tokenize='trigram case_sensitive 1')",
        "CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN INSERT INTO {index} (rowid, {column}) VALUES (new.id, new.{column}); END",
        "CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN INSERT INTO {index} ({index}, rowid, {column}) VALUES ('delete', old.id, old.{column}); END",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX {index} ON {table} USING gin ({column} gin_trgm_ops)",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER {index}_insert", "DROP TRIGGER {index}_delete", "DROP TABLE {index}"],
    "postgresql": ["DROP INDEX {index}"],
}


def for_each_index(editor: BaseDatabaseSchemaEditor, statements: dict[str, list[str]]) -> None:
    for index, (table, column, detail) in INDEXES.items():
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement.format(index=index, table=table, column=column, detail=detail))


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for_each_index(editor, CREATE)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for_each_index(editor, DROP)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
