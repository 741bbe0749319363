"""A webhook receiver on loopback. To let a real site reach it, set CASEMANAGER_WEBHOOK_HOSTS to 127.0.0.1."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from standardwebhooks import Webhook


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    def verified(self, secret):
        """The payload, once the specification's reference library has checked its signature."""
        return Webhook(secret).verify(self.body, self.headers)


class Receiver(ThreadingHTTPServer):
    """It keeps what it `received`, and gives each of its `answers` in turn, and then 204.

    An answer is a status, a status with headers, or a function that is given the connection to write to.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/hooks"
        self.received, self.answers, self.stopping = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def events(self, secret):
        return [one.verified(secret) for one in self.received]

    def server_close(self):
        self.stopping.set()
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(Received(self.path, dict(self.headers), body))
        answer = self.server.answers.pop(0) if self.server.answers else 204
        if callable(answer):
            with suppress(OSError):  # The sender has hung up.
                answer(self.wfile)
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]
    with Receiver() as server:
        yield server
