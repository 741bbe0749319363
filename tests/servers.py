"""Servers that tests start for themselves, on free loopback ports.

`python -m tests.servers COMMAND...` runs a command with DATABASE_URL and CELERY_BROKER_URL naming new ones.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Where `name` is installed. Without it a test is skipped, except in CI."""
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed.")


class Server:
    """A program that listens on `port` from `start` until `stop`."""

    def __init__(self, port, *arguments, **options):
        self.port, self.arguments, self.options = port, [str(argument) for argument in arguments], options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen(self.arguments, **self.options)
        while self.port:
            assert self.process.poll() is None, f"{self.arguments} stopped."
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)

    def stop(self):
        self.process.terminate()
        self.process.wait()


def redis(*arguments):
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "cwd": tempfile.gettempdir()}
    return Server(port, program("redis-server"), *arguments, "--bind", "127.0.0.1", "--port", port, **quiet)


def s3():
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return Server(port, sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port, **quiet)


class Postgres:
    def __init__(self, *arguments):
        self.port, self.arguments = free_port(), arguments
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.

    def __enter__(self):
        self.folder = tempfile.mkdtemp(prefix="casemanager-postgres-")
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = " ".join([*self.arguments, f"-h 127.0.0.1 -p {self.port} -k {self.folder}"])
        self._run("pg_ctl", "start", "--log", f"{self.folder}/log", "--options", options)

    def stop(self):
        """As a crash would, so the next start must recover."""
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def _run(self, name, *arguments):
        command = [program(name), "--pgdata", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    with Postgres("-c fsync=off") as database, redis("--save", "") as broker:
        urls = {"DATABASE_URL": database.url, "CELERY_BROKER_URL": f"redis://127.0.0.1:{broker.port}/0"}
        status = subprocess.call(sys.argv[1:], env=os.environ | urls)
    sys.exit(status)
