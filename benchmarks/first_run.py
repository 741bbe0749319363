"""The CPU time of a first `serve --samples`, in all its processes, up to each thing that a new user waits for.

python -m benchmarks.first_run

It reads /proc, so it needs Linux.
"""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx

from tests.servers import free_port

TARGET_S = 15
STAGES = {
    "the first model": "SELECT 1 FROM learning_modelversion",
    "the first samples": "SELECT 1 FROM jobs_job WHERE name = 'demo.add_first_samples' AND status = 'done'",
}


def cpu_seconds(pid):
    """Of a process, its running descendants and those that have ended."""
    processes = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = re.sub(r".*\) ", "", stat.read_text()).split()
            processes[int(stat.parent.name)] = int(fields[1]), sum(map(int, fields[11:15]))

    def ticks(root):
        return processes[root][1] + sum(ticks(child) for child, (parent, _) in processes.items() if parent == root)

    return ticks(pid) / os.sysconf("SC_CLK_TCK")


def main():
    port, began = free_port(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False, follow_redirects=True) as web:
        environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        program = [sys.executable, "-m", "casemanager", "serve", "--samples", "--port", str(port)]
        serve = subprocess.Popen(program, env=environment | {"CASEMANAGER_DATA_DIR": folder}, stdout=subprocess.DEVNULL)

        def has_first_page():
            with suppress(httpx.TransportError):
                return web.get(f"http://127.0.0.1:{port}/").is_success

        def has_row(query):
            with closing(sqlite3.connect(Path(folder, "casemanager.sqlite3"))) as database:
                return database.execute(query).fetchone()

        def report(stage, is_reached, *arguments):
            while not is_reached(*arguments):
                assert serve.poll() is None, "`casemanager serve` stopped."
                time.sleep(0.1)
            print(f"{stage:34}{cpu_seconds(serve.pid):6.1f} CPU s{time.monotonic() - began:7.1f} s", flush=True)

        try:
            report(f"the first page (target {TARGET_S} CPU s)", has_first_page)
            for stage, query in STAGES.items():
                report(stage, has_row, query)
        finally:
            serve.terminate()
            serve.wait()


if __name__ == "__main__":
    main()
