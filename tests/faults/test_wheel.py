import os
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import httpx

from tests import servers
from tests.faults import work
from tests.site import wait_until


def test_the_wheel_serves_and_classifies_outside_the_checkout(tmp_path):
    subprocess.check_call(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=Path(__file__).parents[2]
    )
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"])
    python, environment = tmp_path / "venv/bin/python", {"CASEMANAGER_DATA_DIR": str(tmp_path / "data")}
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", *tmp_path.glob("*.whl")]
    subprocess.check_call([sys.executable, "-m", "pip", *install], env=environment)
    # The dependencies are borrowed. A folder named this way has its own .pth files ignored, so the checkout is not.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "a.csv").write_bytes(work.extract(3))
    threads = {name: value for name, value in os.environ.items() if name.endswith(("_THREADS", "_CORETYPE"))}
    options = {"cwd": tmp_path, "env": environment | threads}

    classified = subprocess.check_output([python.with_name("casemanager"), "classify", "a.csv"], text=True, **options)
    assert classified.count(work.MARK) == 3

    def get(path):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=60, trust_env=False).raise_for_status()

    port = servers.free_port()
    with servers.Server(port, python.with_name("casemanager"), "serve", "--port", port, **options):
        assert "Log in" in wait_until(lambda: get("/accounts/login/")).text
        assert get("/static/vendor/htmx/htmx.min.js")
