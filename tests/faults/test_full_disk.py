import subprocess
from contextlib import suppress

import pytest

from tests.faults import work
from tests.site import Site, wait_until


@pytest.fixture
def site(tmp_path, small_model):
    """A site whose data folder is a small disk of its own."""
    (disk := tmp_path / "data").mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]):
        pytest.skip("Only root can mount a small disk.")
    try:
        site = Site(tmp_path, small_model, {})
        with (tmp_path / "log").open("w") as log:
            site.start(log=log)
        yield site
        site.stop()
    finally:
        subprocess.check_call(["umount", "--lazy", disk])


def test_a_full_disk_refuses_in_words_and_work_goes_on_once_there_is_room(site):
    is_corrected = work.correct_a_row(site)
    statement = work.send(site, work.LARGE)
    job = work.wait_until_running(site, statement)
    with suppress(OSError), (ballast := site.folder / "data" / "ballast").open("wb", buffering=0) as file:
        while file.write(bytes(2**20)):
            pass

    refused = site.upload(work.extract(work.LARGE))
    assert refused.status_code == 503
    assert "No space left" in refused.json()["detail"]
    assert is_corrected()
    failed = site.command("backup", site.folder / "data" / "backup.zip")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert not list((site.folder / "data").glob("*backup*"))
    wait_until(lambda: f"Job {job} could not reach its storage" in (site.folder / "log").read_text())

    ballast.unlink()
    work.assert_whole(site, statement, work.LARGE)
    assert len(site.read("statements/")["results"]) == 2
