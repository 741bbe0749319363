"""Nothing here connects, or asks a name server."""

import socket

import pytest

from core.errors import InputError
from lending.webhooks import http
from lending.webhooks.address_guard import checked_addresses, parse_url
from lending.webhooks.models import Webhook

NAMES = {
    "localhost": ["127.0.0.1"],
    "public.test": ["93.184.216.34", "2606:2800:220:1::1"],
    "crm.test": ["10.1.2.3"],
    "mixed.test": ["93.184.216.34", "10.1.2.3"],
}
NOT_PUBLIC = """
127.0.0.1 127.1 2130706433 0x7f000001 0.0.0.0 localhost LOCALHOST. app.localhost crm.test mixed.test
10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 192.0.0.9 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
[::1] [::] [fe80::1] [fc00::1] [fec0::1] [ff02::1] [2001:db8::1] [2001::1] [::127.0.0.1] [::ffff:0:10.0.0.1]
[::ffff:127.0.0.1] [::ffff:a00:1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:7f00:1::]
"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    parse = socket.getaddrinfo

    def look_up(host, port, **options):
        return [
            found
            for address in NAMES.get(host, [host])
            for found in parse(address, port, flags=socket.AI_NUMERICHOST, **options)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(http, "_post", lambda *_: pytest.fail("It would have connected."))


def allowed(host):
    return [str(address) for address in checked_addresses(parse_url(f"https://{host}/hooks"))]


@pytest.mark.parametrize("host", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(host):
    with pytest.raises(InputError, match="not a public address"):
        allowed(host)


def test_public_addresses_pass():
    assert allowed("public.test") == NAMES["public.test"]
    assert all(map(allowed, ["93.184.216.34", "[::ffff:93.184.216.34]", "[64:ff9b::93.184.216.34]"]))


@pytest.mark.parametrize(
    ("listed", "passes", "fails"),
    [
        ("crm.test", "CRM.test:8443", "10.1.2.3"),
        ("10.1.2.3", "crm.test", "10.1.2.4"),
        ("10.1.0.0/16", "mixed.test", "10.2.0.1"),
        ("[::1]", "[::1]", "127.0.0.1"),
    ],
)
def test_the_operator_can_list_a_name_an_address_or_a_network(settings, listed, passes, fails):
    settings.WEBHOOK_HOSTS = [listed]
    assert allowed(passes)
    with pytest.raises(InputError):
        allowed(fails)


@pytest.mark.parametrize(
    "url",
    [
        *("public.test", "ftp://public.test/", "https://", "https://a..test/", f"https://{'a' * 64}.test/"),
        *("https://public.test:0/", "https://public.test:70000/", "https://public.test/\r\nX: 1", "https://[::1"),
        *("https://me:word@public.test/", "https://[fe80::1%25eth0]/", "https://0177.0.0.1/", "https://a b.test/"),
        "https://xn--a.test/",
    ],
)
def test_a_bad_address_gets_a_clear_error(url):
    with pytest.raises(InputError, match="A webhook's address"):
        parse_url(url)


def test_it_is_checked_when_saved_and_again_when_sent(admin, api_of):
    api, refused = api_of(admin), "https://crm.test/"
    assert api.post("/api/v1/webhooks/", {"url": refused, "events": ["*"]}).status_code == 400
    pk = api.post("/api/v1/webhooks/", {"url": "https://unknown.test/", "events": ["*"]}).json()["id"]
    assert api.patch(f"/api/v1/webhooks/{pk}/", {"url": refused}).status_code == 400
    assert Webhook.objects.get().url == "https://unknown.test/"
    assert "CASEMANAGER_WEBHOOK_HOSTS" in http.post(refused, b"{}", {}).problem
