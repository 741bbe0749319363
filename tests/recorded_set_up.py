"""Set-up that hundreds of tests share runs once in each process. After that, its SQL and files are played back."""

from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from core.db.sql import execute

USUAL_MEDIA_ROOT = settings.MEDIA_ROOT
_recordings, _contents = {}, {}


def can_record():
    """Only the rollback of a test's transaction on SQLite lets the same ids be given again."""
    return connection.vendor == "sqlite" and connection.in_atomic_block and settings.MEDIA_ROOT == USUAL_MEDIA_ROOT


def recorded(set_up, *depends_on):
    """Have the effect of `set_up()`, which must depend on nothing but `depends_on` and the next id of each table."""
    if not can_record():
        set_up()
        return
    key = (set_up.__qualname__, depends_on, timezone.localdate(), *execute("SELECT * FROM sqlite_sequence"))
    if key in _recordings:
        _recordings[key].play()
    else:
        _recordings[key] = Recording(set_up)


class Recording:
    def __init__(self, set_up):
        self.writes, before = [], _stored_files()
        with connection.execute_wrapper(self._note):
            set_up()
        self.files = {path: [_content_of(path), path.stat().st_mtime_ns] for path in _stored_files() - before}

    def _note(self, run, sql, parameters, many, context):
        parameters = list(parameters) if many else parameters
        result = run(sql, parameters, many, context)
        if not sql.lstrip().startswith("SELECT"):
            self.writes.append((sql, parameters, many))
        return result

    def play(self):
        with connection.cursor() as cursor:
            for sql, parameters, many in self.writes:
                (cursor.executemany if many else cursor.execute)(sql, parameters)
                cursor.fetchall()
        for path, stored in self.files.items():
            if not path.exists() or path.stat().st_mtime_ns != stored[1]:  # A test has erased or damaged it.
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(stored[0])
                stored[1] = path.stat().st_mtime_ns


def _stored_files():
    return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}


def _content_of(path):
    """Several recordings hold the starter model, and one copy in memory is enough."""
    content = path.read_bytes()
    return _contents.setdefault(content, content)
