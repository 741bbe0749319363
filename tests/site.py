"""A real install: `casemanager serve` with its workers, on the database and broker that the environment names."""

import os
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx

from core.access.roles import Role
from tests.factories import PASSWORD
from tests.servers import Postgres, free_port

SET_UP = """
import sys
from casemanager.install import prepare_database
from casemanager.users.manage_users import add_user
from casemanager.users.tokens import create_token
from core.access.roles import Role
from transactions.learning.starter import store_starter

prepare_database()
store_starter(open(sys.argv[1], "rb").read())
for name, role in [*zip(Role.values, Role), ("analyst2", Role.ANALYST), ("bookkeeper2", Role.BOOKKEEPER)]:
    print(name, create_token(add_user(name, role=role, password=sys.argv[2], by=None), by=None))
"""


def wait_until(condition, *, seconds=120):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.1)
    return value


class Site:
    """Its users are named for their roles, and there are also analyst2 and bookkeeper2."""

    client_options = {"trust_env": False, "verify": ssl.create_default_context()}  # Making one for each call is slow.

    def __init__(self, folder, starter, environment):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | {"CASEMANAGER_DATA_DIR": str(folder / "data")} | environment
        self.environment["DJANGO_SETTINGS_MODULE"] = "casemanager.settings"
        (folder / "starter").write_bytes(starter)
        self.tokens = dict(line.split() for line in self.python(SET_UP, folder / "starter", PASSWORD).splitlines())

    def python(self, code, *arguments):
        """Run `code` inside the install, and return what it prints."""
        program = [sys.executable, "-c", f"import django; django.setup()\n{code}", *map(str, arguments)]
        return subprocess.run(program, env=self.environment, stdout=subprocess.PIPE, text=True, check=True).stdout

    def command(self, *arguments):
        program = [sys.executable, "-m", "casemanager", *map(str, arguments)]
        return subprocess.run(program, env=self.environment, capture_output=True, text=True)

    def start(self, *options, log=None):
        program = [sys.executable, "-m", "casemanager", "serve", "--port", str(self.port), *options]
        self.process = subprocess.Popen(program, env=self.environment, stderr=log)
        wait_until(self._is_up, seconds=300)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def api(self, user=Role.ANALYST):
        headers = {"Authorization": f"Token {self.tokens[user]}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60, **self.client_options)

    def import_file(self, file, *, name, user=Role.BOOKKEEPER, **details):
        """Create a customer called `name`, import `file` for it through the API, and return the customer's id."""
        with self.api(user) as api:
            customer = api.post("customers/", json={"name": name, **details}).raise_for_status().json()["id"]
        self.wait_for(self.upload(file, user=user, customer=customer).raise_for_status().json()["id"])
        return customer

    def upload(self, file, *, user=Role.ANALYST, **fields):
        with self.api(user) as api:
            return api.post("statements/", data={"confirmed": True, **fields}, files={"file": ("a.csv", file)})

    def read(self, path, **query):
        """What the API answers to an analyst, or None while the site is down."""
        with self.api() as api, suppress(httpx.TransportError):
            answer = api.get(path, params=query)
            return None if answer.status_code in (502, 503) else answer.raise_for_status().json()

    def wait_for(self, statement):
        wait_until(lambda: (self.read(f"statements/{statement}/") or {}).get("status") == "ready", seconds=300)

    def _is_up(self):
        assert self.process.poll() is None, "`casemanager serve` stopped."
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", timeout=30, **self.client_options).is_success


@contextmanager
def own_database():
    """The environment for an empty database, of the kind that DATABASE_URL names.

    PostgreSQL gets a server of its own, because an erasure would wait for every other test's transaction.
    """
    if not os.environ.get("DATABASE_URL"):
        yield {}
        return
    with Postgres("-c fsync=off") as server:
        yield {"DATABASE_URL": server.url}
