import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

CONNECT = (
    "import django; django.setup()\nfrom core.jobs.notify_workers import broker_is_reachable\nbroker_is_reachable()"
)


@pytest.mark.parametrize(
    ("host", "is_trusted", "connects"),
    [("localhost", False, False), ("localhost", True, True), ("127.0.0.1", True, False)],
)
def test_redis_over_tls_needs_a_trusted_certificate_for_its_name(tmp_path, host, is_trusted, connects):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *names, "-keyout", key, "-out", certificate], check=True)
    context, attempts = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(certificate, key)

    def serve():
        with suppress(OSError):
            while client := server.accept()[0]:
                attempts.append(b"")
                with client, suppress(OSError), context.wrap_socket(client, server_side=True) as secured:
                    attempts[-1] = secured.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        url = f"rediss://{host}:{server.getsockname()[1]}/0" + f"?ssl_ca_certs={certificate}" * is_trusted
        environment = os.environ | {"CELERY_BROKER_URL": url, "DJANGO_SETTINGS_MODULE": "tests.settings"}
        subprocess.run([sys.executable, "-c", CONNECT], env=environment, check=True)
    assert attempts
    assert any(attempts) == connects
