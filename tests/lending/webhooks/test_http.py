import socket
import ssl

import pytest
import trustme

from lending.webhooks import http
from tests.webhook_receiver import Receiver


def post(url):
    return http.post(url, b"{}", {})


def test_a_redirect_is_a_failure_and_is_not_followed(receiver):
    receiver.answers = [(307, {"Location": f"{receiver.url}/moved"})]
    assert post(receiver.url).problem == "It answered with HTTP 307. Redirects are not followed."
    assert [one.path for one in receiver.received] == ["/hooks"]


def test_the_environments_proxy_is_not_used(receiver, monkeypatch):
    with Receiver() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/hooks"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert post(receiver.url).status_code == 204
    assert (len(receiver.received), proxy.received) == (1, [])


def test_an_answer_that_trickles_in_is_cut_off(receiver, monkeypatch):
    def trickle(connection):
        connection.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        while not receiver.stopping.wait(0.02):
            connection.write(b"x")

    monkeypatch.setattr(http, "TIME_LIMIT_S", 0.5)
    receiver.answers = [trickle]
    assert post(receiver.url).problem == "It did not answer in time."


@pytest.mark.parametrize(
    ("start", "problem"), [(b"\r\n", ""), (b"Long: ", "Its answer was missing, too large or not HTTP.")]
)
def test_an_endless_answer_is_not_read(receiver, start, problem):
    def endless(connection):
        connection.write(b"HTTP/1.1 200 OK\r\n" + start)
        while not receiver.stopping.is_set():
            connection.write(b"x" * 2**16)

    receiver.answers = [endless]
    assert post(receiver.url).problem == problem


def test_it_connects_to_the_address_that_was_checked_and_verifies_the_name(settings, monkeypatch, tmp_path):
    authority, tls, asked, parse = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), [], socket.getaddrinfo
    authority.issue_cert("crm.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]

    def look_up(host, *more, **options):
        asked.append(host)
        return parse("127.0.0.1", *more, **options)

    with Receiver(tls) as receiver:
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        named = receiver.url.replace("127.0.0.1", "crm.test")
        assert post(named).problem == "Its certificate is not valid."
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert post(named.replace("crm", "other")).problem == "Its certificate is not valid."
        asked.clear()
        assert post(named).status_code == 204
    assert asked == ["crm.test"]
    assert [one.headers["Host"] for one in receiver.received] == [f"crm.test:{receiver.server_port}"]
