from tests.faults import work
from tests.site import Site

# Forking saves importing torch for each point, and is safe because the parent computes nothing.
KILL_AT_EVERY_COMMIT = """
import io, itertools, os, signal, sys
import ml.pnn.classifier
from django.db import connection
from core.jobs.models import Job
from transactions.ledger.models import Transaction
from transactions.imports.ingest import ingest

def run(data, kill_at=None):
    connection.close()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    commits = itertools.count()
    def watch(execute, sql, *rest):
        starts_a_write = not connection.in_atomic_block and sql.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE"))
        if starts_a_write and next(commits) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(sql, *rest)
    with connection.execute_wrapper(watch):
        ingest(io.BytesIO(data), "a.csv")
    os._exit(0)

for point in itertools.count():
    data = open(sys.argv[1], "rb").read().replace(b"Quokka", b"Point %d" % point)
    if run(data, kill_at=point) == 0:
        break
    assert Transaction.objects.ready().count() in (20 * point, 20 * (point + 1)), point
    assert run(data) == 0, point
    assert Transaction.objects.count() == Transaction.objects.ready().count() == 20 * (point + 1), point
    assert not Job.objects.exclude(status="done").exists(), point
print(point)
"""


def test_ingest_killed_before_any_one_commit_shows_all_rows_or_none_and_finishes_when_run_again(tmp_path, small_model):
    (tmp_path / "a.csv").write_bytes(work.extract(20, each=10))
    assert int(Site(tmp_path, small_model, {}).python(KILL_AT_EVERY_COMMIT, tmp_path / "a.csv")) > 10
