"""Time every page, panel and API list that a crawl from the home page reaches, in each role.

    python -m benchmarks.pages --rows 2000000

Requests are made in this process, so the figures leave out the network and the browser.
"""

import argparse
import html
import re
from collections import deque
from urllib.parse import urljoin, urlsplit

from benchmarks import install  # isort: skip

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import Resolver404, get_resolver, resolve

from transactions.ledger.models import Transaction

TARGET_MS = 150
LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)"')
SKIPPED = re.compile(r"/static/|export=|/logout/|/file/|download")


def searches():
    """Filters and sorts that no link leads to."""
    customer = Transaction.objects.order_by("pk").values_list("customer", flat=True)[Transaction.objects.count() // 2]
    queries = ["q=bunnings", "q=transfer", "q=no+such+words", "q=100004321", "category=GAMBLING", "status=person"]
    queries += ["sort=amount", "sort=confidence", "amount_min=90000", "page=200", f"customer={customer}"]
    queries += [f"customer={customer}&q=transfer", f"customer={customer}&sort=amount"]
    pages = [f"/transactions/?{query}" for query in queries] + [f"/review/?customer={customer}", "/customers/?q=pty"]
    return [*pages, "/api/v1/transactions/?page_size=1000", "/api/v1/transactions/?q=bunnings"]


def api_lists():
    prefix, resolver = get_resolver().namespace_dict["api"]
    patterns = (resolver.reverse_dict[name][0][0] for name in resolver.reverse_dict if isinstance(name, str))
    return [f"/{prefix}{path}" for path, parameters in patterns if not parameters]


def crawl(client, seen):
    """One URL of each view that is not in `seen`."""
    waiting = deque(["/", *api_lists()])
    while waiting:
        url = waiting.popleft()
        try:
            name = resolve(urlsplit(url).path).view_name
        except Resolver404:
            continue
        if name in seen or SKIPPED.search(url):
            continue
        seen.add(name)
        response = client.get(url)
        if response.status_code == 302:
            waiting.append(response["Location"])
        elif response.status_code == 200 and not response.streaming:
            yield name, url
            waiting.extend(urljoin(url, html.unescape(link)) for link in LINK.findall(response.text))


def measure(client, url, times):
    median, high = install.milliseconds(lambda: client.get(url), times=times)
    with CaptureQueriesContext(connection) as queries:
        client.get(url)
    return high, median, len(queries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    install.build(options.rows)
    timed, results = set(), []
    for role in ("analyst", "admin", "bookkeeper"):
        client = install.client(role)
        found = [*crawl(client, set()), *((url, url) for url in searches())]
        for name, url in found:
            if name not in timed or role == "bookkeeper":
                timed.add(name)
                results.append((*measure(client, url, options.times), role, url))
    print(f"{Transaction.objects.count():,} rows on {connection.vendor}\n  p95 ms  median  queries")
    for high, median, queries, role, url in sorted(results, reverse=True):
        print(f"{high:8.0f}{median:8.0f}{queries:9}  {role:<11}{url[:90]}")
    print(f"{sum(result[0] < TARGET_MS for result in results)} of {len(results)} are under {TARGET_MS} ms")


if __name__ == "__main__":
    main()
