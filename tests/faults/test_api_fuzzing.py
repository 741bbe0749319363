"""Schemathesis on our own schema. FUZZ_EXAMPLES=100 searches for longer."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests import servers
from tests.site import Site

# One user who may do everything, with an id that the fuzzer will not find and deactivate.
SET_UP = """
from django.contrib.auth.models import Group, User
from casemanager.samples import add_samples
from casemanager.users.tokens import create_token
add_samples()
user = User.objects.create(pk=7654321, username="fuzzer")
user.groups.set(Group.objects.all())
print(create_token(user, by=None))
"""
# With no key set, and no worker, nothing can call an outside service. Listed users would lead it to its own.
LEFT_OUT = "^/api/v1/(services/|users/.+/(end-access|reset-password))"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_request_to_the_api_causes_a_server_error(database, tmp_path, small_model):
    with ExitStack() as stack:
        environment = {"CASEMANAGER_API_REQUESTS_A_MINUTE": "100000"}
        if database == "postgresql":
            environment["DATABASE_URL"] = stack.enter_context(servers.Postgres("-c fsync=off")).url
        site = Site(tmp_path, small_model, environment)
        site.tokens["fuzzer"] = site.python(SET_UP).strip()
        web = [sys.executable, "-m", "casemanager", "web", "--port", site.port]
        stack.enter_context(servers.Server(site.port, *web, env=site.environment))
        fuzzed = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/schema/"),
                *("--header", f"Authorization: Token {site.tokens['fuzzer']}", "--checks", "not_a_server_error"),
                *("--phases", "coverage,fuzzing", "--max-examples", os.environ.get("FUZZ_EXAMPLES", "8")),
                *("--exclude-path-regex", LEFT_OUT, "--exclude-operation-id-regex", "^users_(partial_)?update$"),
                *("--seed", "1", "--no-shrink", "--suppress-health-check", "all", "--warnings", "off"),
                *("--max-redirects", "0", "--request-timeout", "120", "--generation-database", "none"),
            ],
            cwd=tmp_path,
        )
        assert fuzzed.returncode == 0
        assert site.api("fuzzer").get("customers/").status_code == 200
