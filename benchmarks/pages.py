"""Time every page, panel and API list that a crawl from the home page reaches, in each role.

    python -m benchmarks.pages --rows 2000000
    python -m benchmarks.pages --rows 19700000 --only daily --times 20

`--only` takes a pattern of URLs, or `daily` for the review queue, a customer's rows, searches for words and a case.
Requests are made in this process, so the figures leave out the network and the browser. CPU time is this process's:
it includes SQLite's work, and not PostgreSQL's.
"""

import argparse
import html
import re
import statistics
import time
from collections import deque
from decimal import Decimal
from urllib.parse import urljoin, urlsplit

from benchmarks import install  # isort: skip

from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import Resolver404, get_resolver, resolve, reverse

from casemanager.cases.models import Case
from casemanager.cases.workflow import save_case
from transactions.ledger.labelling import label_locked, lock
from transactions.ledger.models import Action, Counterparty, Customer, Transaction

TARGET_MS, DAILY_TARGET_MS = 150, 200
ALLOWED_MS = {r"/evidence/": 500, r"/governance/": 500, r"/cases/\d+/": 300}
LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)"')
SKIPPED = re.compile(r"/static/|export=|/logout/|/file/|download|\.(pdf|xlsx|csv)|/schema/")
REVIEWED_ROWS = 200
SECONDS_A_PAGE = 2


def a_case():
    """The case of a customer whom the bookkeeper sees too, and some of whose rows are reviewed."""
    customer = Customer.objects.order_by("pk")[install.ASSIGNED_CUSTOMERS // 2 : install.ASSIGNED_CUSTOMERS].first()
    customer = customer or Customer.objects.earliest("pk")
    if case := Case.objects.filter(customer=customer).first():
        return case
    with transaction.atomic():
        rows = lock(Transaction.objects.filter(customer=customer))
        rows = rows.sample(min(REVIEWED_ROWS, len(rows) // 2), seed=0)
        confirmed = rows.with_columns(given="category_id")
        label_locked(confirmed, by=install.user("bookkeeper"), kind=Action.Kind.IMPORT)
    case = Case(customer=customer, amount=100_000_00, term_months=24, rate=Decimal(15), applied_on=install.END)
    return save_case(case, by=None)


def daily_pages(case):
    searches = [f"/transactions/?q={words}" for words in ("transfer", "paypal", "plumbing", "vet", "no+such+words")]
    of_customer = [f"{path}?customer={case.customer_id}" for path in ("/review/", "/transactions/")]
    return ["/review/", *of_customer, *searches, case.get_absolute_url()]


def unlinked_pages(case):
    """Filters and sorts that no link leads to."""
    queries = ["q=100004321", "category=GAMBLING", "status=person", "amount_min=90000", "page=200"]
    queries += ["sort=amount", "sort=confidence", "sort=description", "sort=customer"]
    queries += [f"customer={case.customer_id}&q=transfer", f"customer={case.customer_id}&sort=amount"]
    calls = ["page_size=1000", "q=transfer", "q=paypal", "category=GAMBLING", f"customer={case.customer_id}"]
    commonest = Counterparty.objects.filter(key="card settlements").first()
    return [
        *(f"/transactions/?{query}" for query in queries),
        *(f"/api/v1/transactions/?{query}" for query in calls),
        *([reverse("enrichment:counterparty", args=[commonest.pk])] if commonest else []),
        reverse("enrichment:overview", query={"sort": "-rows"}),
        "/customers/?q=pty",
    ]


def api_lists():
    prefix, resolver = get_resolver().namespace_dict["api"]
    patterns = (resolver.reverse_dict[name][0][0] for name in resolver.reverse_dict if isinstance(name, str))
    return [f"/{prefix}{path}" for path, parameters in patterns if not parameters]


def crawl(client, starts, seen):
    """One URL of each view that is not in `seen`."""
    waiting = deque(starts)
    while waiting:
        url = waiting.popleft()
        try:
            name = resolve(urlsplit(url).path).view_name
        except Resolver404:
            continue
        if name in seen or SKIPPED.search(url):
            continue
        response = client.get(url)
        if response.status_code != 403:
            seen.add(name)
        if response.status_code == 302:
            waiting.append(response["Location"])
        elif response.status_code == 200 and not response.streaming:
            yield url
            waiting.extend(urljoin(url, html.unescape(link)) for link in LINK.findall(response.text))


def pages_to_time(case, only):
    """Each role with its URLs. An admin adds only the pages that an analyst does not reach."""
    row = Transaction.objects.filter(customer=case.customer_id).pending().latest("date")
    starts = [case.get_absolute_url(), case.customer.get_absolute_url(), row.get_absolute_url(), "/", *api_lists()]
    reached = set()
    for role, seen in (("analyst", reached), ("admin", reached), ("bookkeeper", set())):
        client = install.client(role)
        urls = [] if role == "admin" else daily_pages(case)
        if only != "daily":
            if role == "admin":
                seen.discard("home")
            urls += [*crawl(client, starts, seen), *([] if role == "admin" else unlinked_pages(case))]
            urls = [url for url in urls if re.search(only, url)]
        yield role, client, dict.fromkeys(urls)


def measure(client, url, times):
    """The 95th percentile, the median, CPU time and queries. A slow page is asked for fewer times."""
    with CaptureQueriesContext(connection) as queries:
        if client.get(url, follow=True).status_code != 200:
            return None
    count, taken, used = len(queries), [], []
    while len(taken) < 2 or (len(taken) < times and sum(taken) < SECONDS_A_PAGE * 1000 * times / 5):
        began, cpu = time.perf_counter(), time.process_time()
        client.get(url, follow=True)
        taken.append((time.perf_counter() - began) * 1000)
        used.append((time.process_time() - cpu) * 1000)
    high = statistics.quantiles(taken, n=20, method="inclusive")[-1]
    return high, statistics.median(taken), statistics.median(used), count


def target_of(url, only):
    if only == "daily":
        return DAILY_TARGET_MS
    return next((allowed for pattern, allowed in ALLOWED_MS.items() if re.match(pattern, url)), TARGET_MS)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    install.build(options.rows)
    results = [
        (*figures, target_of(url, options.only), role, url)
        for role, client, urls in pages_to_time(a_case(), options.only)
        for url in urls
        if (figures := measure(client, url, options.times))
    ]
    print(f"{Transaction.objects.count():,} rows of {Customer.objects.count():,} customers on {connection.vendor}")
    print("  p95 ms  median  CPU ms  queries  target")
    for high, median, cpu, queries, target, role, url in sorted(results, reverse=True):
        print(f"{high:8.0f}{median:8.0f}{cpu:8.0f}{queries:9}{target:8}  {role:<11}{url[:80]}")
    print(f"{sum(high < target for high, *_, target, _, _ in results)} of {len(results)} meet their target")


if __name__ == "__main__":
    main()
