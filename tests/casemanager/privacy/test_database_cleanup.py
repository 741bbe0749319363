"""The database's files are rewritten without the deleted rows, whoever else is using its server."""

from contextlib import closing

import psycopg
import pytest
from django.db import InternalError, connection

from casemanager.privacy import database_cleanup
from core.db.sql import execute
from core.errors import InputError

pytestmark = pytest.mark.django_db(transaction=True)
postgresql_only = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one file and no server.")


@pytest.fixture
def neighbour():
    """A connection to another database on the same server."""
    address = connection.get_connection_params()
    with psycopg.connect(**{key: address.get(key) for key in ("host", "port", "user", "password")}) as other:
        yield other


@pytest.fixture
def long_notes(monkeypatch):
    """The only table to rewrite. Its one row is too long for a page, so the text is kept in a second file."""
    execute("CREATE TABLE long_notes (text text)")
    execute("ALTER TABLE long_notes ALTER text SET STORAGE EXTERNAL")
    execute("INSERT INTO long_notes VALUES (repeat('numbat', 2000))")
    monkeypatch.setattr(connection.introspection, "django_table_names", lambda **_: ["long_notes"])
    yield
    monkeypatch.undo()
    execute("DROP TABLE long_notes")


def stored_bytes():
    return execute("SELECT pg_relation_size('long_notes')")[0][0]


def test_it_does_not_finish_while_a_reader_can_still_see_the_customer(monkeypatch):
    monkeypatch.setattr(database_cleanup, "MAX_WAIT_S", 0)
    with closing(connection.copy()) as other, other.cursor() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else "BEGIN")
        reader.execute("SELECT count(*) FROM auth_group")
        execute("INSERT INTO auth_group (name) VALUES ('written since')")
        with pytest.raises(InputError, match="a backup"):
            database_cleanup.compact()


@postgresql_only
def test_a_writer_in_another_database_keeps_no_deleted_row_in_the_files(long_notes, neighbour, monkeypatch):
    neighbour.execute("SELECT pg_current_xact_id()")
    execute("DELETE FROM long_notes")
    with monkeypatch.context() as patch:
        patch.setattr(database_cleanup, "MAX_WAIT_S", 0)
        with pytest.raises(InputError, match="a backup"):
            database_cleanup.compact()

    neighbour.commit()
    database_cleanup.compact()
    assert stored_bytes() == 0


@postgresql_only
def test_a_row_that_is_deleted_during_the_rewrite_does_not_stop_it(long_notes, neighbour):
    ((second_file,),) = execute("SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 'long_notes'")
    has_deleted = False

    def delete_meanwhile(run, sql, *arguments):
        nonlocal has_deleted
        if has_deleted or not sql.startswith("VACUUM (FULL"):
            return run(sql, *arguments)
        has_deleted = True
        neighbour.execute("SELECT pg_current_xact_id()")
        execute("DELETE FROM long_notes")
        execute(f"VACUUM {second_file}")  # As autovacuum may.
        try:
            return run(sql, *arguments)
        finally:
            neighbour.commit()

    with connection.execute_wrapper(delete_meanwhile):
        database_cleanup.compact()
    assert has_deleted
    assert stored_bytes() == 0


@postgresql_only
def test_damage_that_lasts_is_reported(long_notes):
    def fail(run, sql, *arguments):
        return run("DO 'BEGIN RAISE data_corrupted; END'" if sql.startswith("VACUUM") else sql, *arguments)

    with connection.execute_wrapper(fail), pytest.raises(InternalError, match="data_corrupted"):
        database_cleanup.compact()


@postgresql_only
def test_a_long_read_that_begins_meanwhile_does_not_make_everybody_else_wait(long_notes, monkeypatch):
    asked = []

    def note(run, sql, *arguments):
        asked.append(sql)
        return run(sql, *arguments)

    monkeypatch.setattr(database_cleanup, "MAX_WAIT_S", 0)
    monkeypatch.setattr(database_cleanup, "OLDER_TRANSACTIONS", "SELECT %s WHERE false")
    with closing(connection.copy()) as other, other.cursor() as reader, connection.execute_wrapper(note):
        reader.execute("BEGIN")
        reader.execute("SELECT pg_sleep(1.1), count(*) FROM long_notes")
        with pytest.raises(InputError, match="a backup"):
            database_cleanup.compact()
    assert not [sql for sql in asked if sql.startswith("VACUUM")]
