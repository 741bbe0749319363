"""docker/compose.yaml's own commands and settings, run as plain processes. Only names and ports are changed."""

import json
import os
import secrets
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import boto3
import httpx
import psycopg

from tests import servers
from tests.site import Site, wait_until

DOCKER = Path(__file__).parents[2] / "docker"
SECRETS = ("CASEMANAGER_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")


def compose_config(settings):
    command = [servers.program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=DOCKER, env=os.environ | settings, capture_output=True, text=True)


class Deployment(Site):
    """Reached through the TLS proxy, with its files on S3. `stack` stops everything that it starts."""

    def __init__(self, folder, model, stack):
        self.log, self.stack = folder / "log", stack
        self.secrets = {name: secrets.token_hex(32) for name in SECRETS}
        url = f"https://localhost:{(proxy_port := servers.free_port())}"
        self.services = json.loads(compose_config(self.secrets | {"CASEMANAGER_URL": url}).stdout)["services"]
        self.postgres = stack.enter_context(servers.Postgres(*self.services["postgres"]["command"][1:]))
        self.redis = stack.enter_context(servers.redis(*self.services["redis"]["command"][1:]))
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            connection.execute("CREATE USER casemanager")
            connection.execute("CREATE DATABASE casemanager OWNER casemanager")
        moved = {"@postgres:5432": f"@127.0.0.1:{self.postgres.port}", "@redis:6379": f"@127.0.0.1:{self.redis.port}"}
        environment = {name: _replaced(value, moved) for name, value in self.services["web"]["environment"].items()}
        super().__init__(folder, model, environment | self._bucket() | {"CASEMANAGER_METRICS_TOKEN": "sesame"})
        self.url = url

        assert self._start("setup").process.wait() == 0
        self.workers = [self._start(name, number) for number, name in enumerate(["quick-worker", *["bulk-worker"] * 2])]
        self.scheduler, self.web = self._start("scheduler", 3), self._start("web")
        self._start_proxy(proxy_port)
        wait_until(self.is_ready, seconds=300)

    def is_ready(self):
        with suppress(httpx.TransportError), self.browser() as browser:
            return browser.get("/readyz").is_success

    def browser(self):
        return httpx.Client(base_url=self.url, timeout=60, **self.client_options)

    def is_healthy(self, name, number=0):
        kind, *check = self._local(self.services[name]["healthcheck"]["test"], number)
        return subprocess.call(["sh", "-c", *check] if kind == "CMD-SHELL" else [sys.executable, *check[1:]]) == 0

    def _local(self, command, number):
        moved = {"0.0.0.0": "127.0.0.1", "8000": str(self.port), "/tmp/healthy": f"{self.folder}/healthy-{number}"}
        return [_replaced(word, moved) for word in command]

    def _start(self, name, number=0):
        command = self._local(self.services[name]["command"], number)
        return self._run(sys.executable, "-m", *command, env=self.environment)

    def _run(self, *command, port=None, env):
        log = self.stack.enter_context(self.log.open("a"))
        return self.stack.enter_context(servers.Server(port, *command, env=env, stderr=log))

    def _bucket(self):
        self.s3 = self.stack.enter_context(servers.s3())
        endpoint = f"http://127.0.0.1:{self.s3.port}"
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        self.bucket = boto3.resource("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(Bucket="files")
        settings = {"CASEMANAGER_S3_BUCKET": "files", "CASEMANAGER_S3_ENDPOINT": endpoint}
        return settings | {name.upper(): key for name, key in keys.items()} | {"AWS_DEFAULT_REGION": "us-east-1"}

    def _start_proxy(self, port):
        home, loopback = self.folder / "proxy", f"default_bind 127.0.0.1\nhttp_port {servers.free_port()}\nadmin off"
        home.mkdir()
        moved = {"web:8000": f"127.0.0.1:{self.port}", "admin off": loopback}
        (home / "Caddyfile").write_text(_replaced((DOCKER / "Caddyfile").read_text(), moved))
        environment = {"HOME": str(home)} | self.services["proxy"]["environment"]
        self._run(servers.program("caddy"), "run", "--config", home / "Caddyfile", port=port, env=environment)
        authority = wait_until(lambda: next(home.rglob("root.crt"), None))
        self.client_options = {"trust_env": False, "verify": ssl.create_default_context(cafile=authority)}


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
