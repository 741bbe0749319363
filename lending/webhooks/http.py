"""One POST to a receiver, which nobody here controls."""

import asyncio
from typing import NamedTuple

import httpx

from core.errors import InputError
from core.tls import is_distrust
from lending.webhooks.address_guard import Address, checked_addresses, parse_url

TIME_LIMIT_S, CONNECT_LIMIT_S = 15.0, 5.0


class ReceiverAnswer(NamedTuple):
    """`problem` is empty after a success. It never quotes the receiver."""

    problem: str
    status_code: int | None = None
    retry_after_s: int = 0


def post(address: str, body: bytes, headers: dict[str, str]) -> ReceiverAnswer:
    try:
        url = parse_url(address)
        # Asynchronous, because httpx's own time limits start again at each byte that trickles in.
        response = asyncio.run(asyncio.wait_for(_post(url, checked_addresses(url), body, headers), TIME_LIMIT_S))
    except InputError as error:
        return ReceiverAnswer(str(error))
    except (TimeoutError, httpx.TimeoutException):
        return ReceiverAnswer("It did not answer in time.")
    except (httpx.ProtocolError, httpx.InvalidURL):
        return ReceiverAnswer("Its answer was missing, too large or not HTTP.")
    except (httpx.HTTPError, OSError) as error:
        return ReceiverAnswer("Its certificate is not valid." if is_distrust(error) else "It could not be reached.")
    problem = "" if response.is_success else f"It answered with HTTP {response.status_code}."
    if response.is_redirect:
        problem += " Redirects are not followed."
    wait = response.headers.get("Retry-After", "")
    return ReceiverAnswer(problem, response.status_code, int(wait) if wait.isdecimal() and len(wait) < 10 else 0)


async def _post(url: httpx.URL, addresses: list[Address], body: bytes, headers: dict[str, str]) -> httpx.Response:
    """Try each address until one connects. The answer's body is never read, and httpx bounds its headers.

    A bare transport has no proxies, redirects or cookies.
    """
    failure: Exception = InputError("Its name was not found.")
    async with httpx.AsyncHTTPTransport() as transport:
        for address in addresses:
            request = httpx.Request(
                "POST",
                url.copy_with(host=str(address)),
                content=body,
                headers=headers | {"Host": url.netloc.decode()},
                # The certificate is verified against `sni_hostname`.
                extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_LIMIT_S}},
            )
            try:
                response = await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = failure if is_distrust(failure) else error
            else:
                await response.aclose()
                return response
    raise failure
