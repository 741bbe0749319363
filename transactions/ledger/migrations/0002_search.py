"""The trigram index of wordings, which each database makes in its own way."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE ledger_search USING fts5(text, content=ledger_wording, content_rowid=id, tokenize='trigram case_sensitive 1')",
        "CREATE TRIGGER ledger_search_insert AFTER INSERT ON ledger_wording BEGIN INSERT INTO ledger_search (rowid, text) VALUES (new.id, new.text); END",
        "CREATE TRIGGER ledger_search_delete AFTER DELETE ON ledger_wording BEGIN INSERT INTO ledger_search (ledger_search, rowid, text) VALUES ('delete', old.id, old.text); END",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX ledger_search ON ledger_wording USING gin (text gin_trgm_ops)",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER ledger_search_insert", "DROP TRIGGER ledger_search_delete", "DROP TABLE ledger_search"],
    "postgresql": ["DROP INDEX ledger_search"],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
