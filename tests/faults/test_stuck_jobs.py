"""A real worker that is stuck where it cannot notice that its job should stop."""

import pytest

from tests.faults import work
from tests.site import Site, wait_until

# Opening a named pipe that nobody writes to never returns.
START_ENDLESS_IMPORT = """
import os, sys
from django.core.files.base import ContentFile
from transactions.imports.tasks import import_statement
from transactions.ledger.models import Statement

statement = Statement.objects.create(file=ContentFile(b"", name="a"), size=0, status="importing")
os.unlink(statement.file.path)
os.mkfifo(statement.file.path)
statement.job = import_statement.enqueue(by=None, queue=sys.argv[1], statement=statement.pk)
statement.save()
print(statement.pk)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, small_model):
    site = Site(tmp_path_factory.mktemp("site"), small_model, {"CASEMANAGER_QUICK_JOB_MINUTES": "0.5"})
    site.start()
    yield site
    site.stop()


def test_undoing_an_import_frees_its_worker(site):
    statement = site.python(START_ENDLESS_IMPORT, "bulk").strip()
    work.wait_until_running(site, statement)
    with site.api() as api:
        removal = api.delete(f"statements/{statement}/").raise_for_status().json()["id"]
    wait_until(lambda: site.read(f"jobs/{removal}/")["status"] == "done")  # The same worker must run it.


def test_a_job_past_its_time_limit_fails_and_frees_its_worker(site):
    job = work.wait_until_running(site, site.python(START_ENDLESS_IMPORT, "quick").strip())
    work.assert_whole(site, work.send(site, 3), 3)
    assert "stopped at the limit" in site.read(f"jobs/{job}/")["message"]
