"""Schemathesis on our own schema. FUZZ_EXAMPLES=100 searches for longer."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

from tests import servers
from tests.site import Site

# One user who may do everything.
SET_UP = """
from django.contrib.auth.models import Group, User
from tests.factories import add_first_samples
from casemanager.users.tokens import create_token
add_first_samples()
user = User.objects.create(username="fuzzer")
user.groups.set(Group.objects.all())
print(create_token(user, by=None))
"""
# With no key set, nothing can call an outside service. The rest could end the fuzzer's own access.
LEFT_OUT = re.compile("^/api/v1/(services/|users/{id}/(end-access/|reset-password/)?$)")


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
        schema = httpx.get(f"{site.url}/api/schema/?format=json", timeout=120, trust_env=False).json()
        schema["paths"] = {path: methods for path, methods in schema["paths"].items() if not LEFT_OUT.match(path)}
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        fuzzed = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", "schema.json", "--url", site.url),
                *("--header", f"Authorization: Token {site.tokens['fuzzer']}", "--checks", "not_a_server_error"),
                *("--phases", "coverage,fuzzing", "--max-examples", os.environ.get("FUZZ_EXAMPLES", "8")),
                *("--seed", "1", "--no-shrink", "--suppress-health-check", "all", "--warnings", "off"),
                *("--max-redirects", "0", "--request-timeout", "120", "--generation-database", "none"),
            ],
            cwd=tmp_path,
        )
        assert fuzzed.returncode == 0
        assert site.api("fuzzer").get("customers/").status_code == 200
