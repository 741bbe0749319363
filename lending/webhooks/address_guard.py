"""Which addresses a webhook may reach: public ones, and those that the operator has listed."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from core.errors import InputError

Address = IPv4Address | IPv6Address
GLOBAL_UNICAST, NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Some supported Pythons call these global: protocol assignments, 6to4 relays, Azure's host, and documentation.
NOT_PUBLIC = [ip_network(one) for one in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "3fff::/20")]


def parse_url(text: str) -> httpx.URL:
    """The guard and the request share this one reading of the address, so they cannot differ on its host."""
    try:
        url = httpx.URL(text)
        url.raw_host.decode().encode("idna")  # The resolver raises on a label that is empty or too long.
        is_valid = url.scheme in ("http", "https") and url.host and "%" not in url.host
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid or not (url.port is None or 0 < url.port < 2**16):
        raise InputError("A webhook's address must be like https://example.com/hooks.")
    if url.userinfo:
        raise InputError("A webhook's address cannot hold a user or a password. Its signature shows who sent it.")
    return url


def checked_addresses(url: httpx.URL) -> list[Address]:
    """Look up the host, and raise `InputError` unless all of its addresses are allowed. An unknown name has none.

    Connect only to these, since a second look-up could give others.
    """
    host = url.raw_host.decode()
    addresses = _look_up(host)
    for address in addresses:
        if not is_public(address) and not _is_listed(host, address):
            raise InputError(
                f"{address} is not a public address. To allow it, the operator lists it in CASEMANAGER_WEBHOOK_HOSTS."
            )
    return addresses


def is_public(address: Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address not in GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in one for one in NOT_PUBLIC)


def _look_up(host: str) -> list[Address]:
    is_local = f".{host}".rstrip(".").endswith(".localhost")  # By RFC 6761, whatever a name server says.
    try:
        found = socket.getaddrinfo("localhost" if is_local else host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    return list(dict.fromkeys(ip_address(place[0]) for *_, place in found))


def _is_listed(host: str, address: Address) -> bool:
    for entry in settings.WEBHOOK_HOSTS:
        with suppress(ValueError):  # It is a name.
            if address in ip_network(entry.strip("[]"), strict=False):
                return True
    return host.rstrip(".") in settings.WEBHOOK_HOSTS
