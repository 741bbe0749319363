import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.base import ContentFile

from tests.factories import run_jobs
from transactions.enrichment import tasks
from transactions.enrichment.models import Register
from transactions.enrichment.services import abr, http, places


class Player(BaseHTTPRequestHandler):
    """Plays the server's `replies` in turn, repeating the last, and notes each request."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": json.loads(body or "null")})
        reply = self.server.replies.pop(0) if len(self.server.replies) > 1 else self.server.replies[0]
        if reply == "hang":
            self.server.closing.wait()
        if reply in ("hang", "drop"):
            return
        status, text = reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    """A local server that stands in for both web services."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Player)
    server.replies, server.requests, server.closing = [], [], threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for client in (abr, places):
        monkeypatch.setattr(client, "BASE_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(http, "RETRY_DELAYS_S", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def import_register(installed):
    def run(content, name="Register", **fields):
        register = Register(name=name, file=ContentFile(content, name="upload"), **fields)
        tasks.start_import(register, by=None)
        run_jobs()
        return Register.objects.get(pk=register.pk)

    return run
