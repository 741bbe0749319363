"""`casemanager serve` on SQLite, with its processes killed and its files damaged."""

import signal
import sqlite3
from contextlib import closing

import pytest

from tests.faults import work
from tests.site import Site, wait_until


@pytest.fixture(scope="module")
def site(tmp_path_factory, small_model):
    site = Site(tmp_path_factory.mktemp("site"), small_model, {})
    site.start()
    yield site
    site.stop()


def job_row(site, job):
    with closing(sqlite3.connect(site.folder / "data" / "casemanager.sqlite3")) as database:
        return database.execute("SELECT status, attempts FROM jobs_job WHERE id = ?", [job]).fetchone()


def test_killed_children_are_started_again_and_their_work_finishes(site):
    is_corrected = work.correct_a_row(site)
    statement = work.send(site, work.LARGE)
    job = work.wait_until_running(site, statement)
    for child in ("bulk", "quick", "web"):
        work.kill_child(site, child)
    work.assert_whole(site, statement, work.LARGE)
    assert job_row(site, job) == ("done", 2)
    assert is_corrected()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda ending: ending.name)
def test_however_serve_ends_it_leaves_no_process_and_the_next_finishes_its_work(site, ending):
    statement = work.send(site, work.LARGE)
    job, children = work.wait_until_running(site, statement), work.descendants(site.process.pid)
    site.process.send_signal(ending)
    assert site.process.wait() == (-ending if ending == signal.SIGKILL else 0)
    wait_until(lambda: not any(map(work.is_alive, children)), seconds=20)
    if ending != signal.SIGKILL:
        assert job_row(site, job) in [("queued", 0), ("done", 1)]
    site.start()
    work.assert_whole(site, statement, work.LARGE)


def test_a_corrupt_model_fails_imports_in_words_until_it_is_put_back(site, small_model):
    site.stop()
    (model,) = (path for path in (site.folder / "data/files/models").iterdir() if path.read_bytes() == small_model)
    model.write_bytes(small_model[:1000])
    site.start()
    statement = work.send(site, 10)
    job = site.read(f"statements/{statement}/")["job"]
    wait_until(lambda: site.read(f"jobs/{job}/")["status"] == "failed")
    assert "missing or damaged" in site.read(f"jobs/{job}/")["message"]
    model.write_bytes(small_model)
    site.api().post(f"jobs/{job}/retry/").raise_for_status()
    work.assert_whole(site, statement, 10)


def test_a_port_in_use_is_named(site):
    second = site.command("serve", "--port", site.port)
    assert second.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{site.port}" in second.stderr
