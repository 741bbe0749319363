"""Time every page, panel and API list that a crawl from the home page reaches, in each role, with each of
its sorts and filters.

    python -m benchmarks.pages --rows 2000000
    python -m benchmarks.pages --rows 19700000 --only daily --times 20

`--only` takes a pattern of URLs, or `daily` for the review queue, a customer's rows, searches for words and a case.
Requests are made in this process, so the figures leave out the network and the browser. CPU time is this process's:
it includes SQLite's work, and not PostgreSQL's.
"""

import argparse
import re
import time
from decimal import Decimal
from functools import partial

from benchmarks import install  # isort: skip

import polars as pl
from django.db import connection, transaction
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.crawling import api_lists, crawl
from benchmarks.timing import median_and_high, seconds
from lending.cases.models import Case
from lending.cases.workflow import save_case
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Customer, Transaction

TARGET_MS, DAILY_TARGET_MS = 150, 200
ALLOWED_MS = {r"/evidence/": 500, r"/governance/": 500, r"/cases/\d+/": 300}
REVIEWED_ROWS = 200
PATIENCE_MS = 400
MOST_GROWTH = 3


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
    """Pages and pairs of filters that a crawl does not reach."""
    queries = ["q=552817", "q=inv+3334", "amount_min=-73.15&amount_max=-73.15", "page=200", "q=paypal&sort=amount"]
    queries += [f"customer={case.customer_id}&{query}" for query in ("q=transfer", "q=100", "sort=amount")]
    calls = ["page_size=1000", "q=transfer", "q=paypal", f"customer={case.customer_id}"]
    commonest = Transaction.objects.exclude(counterparty=None).values("counterparty").annotate(rows=Count("*"))
    return [
        *(f"/transactions/?{query}" for query in queries),
        *(f"/api/v1/transactions/?{query}" for query in calls),
        reverse("enrichment:counterparty", args=[commonest.latest("rows")["counterparty"]]),
    ]


def pages_to_time(case, only):
    """Each role with its URLs, and whether each is a sort or filter. An admin adds those that an analyst lacks."""
    row = Transaction.objects.filter(customer=case.customer_id).pending().latest("date")
    starts = [case.get_absolute_url(), case.customer.get_absolute_url(), row.get_absolute_url(), "/", *api_lists()]
    reached = set()
    for role, seen in (("analyst", reached), ("admin", reached), ("bookkeeper", set())):
        client = install.client(role)
        urls = dict.fromkeys([] if role == "admin" else daily_pages(case), False)
        if only != "daily":
            seen.discard("home")
            for url, variants in crawl(client, starts, seen):
                urls = dict.fromkeys(variants, True) | urls | {url: False}
            urls |= dict.fromkeys([] if role == "admin" else unlinked_pages(case), True)
            urls = {url: is_variant for url, is_variant in urls.items() if re.search(only, url)}
        yield role, client, urls


def measure(client, url, times):
    """The 95th percentile, the median, CPU time and queries. A slow page is asked for fewer times."""
    visit = partial(client.get, url, follow=True)
    with CaptureQueriesContext(connection) as queries:
        if visit().status_code != 200:
            return None
    count, taken, cpu = len(queries), [], time.process_time()
    while len(taken) < 2 or (len(taken) < times and sum(taken) < PATIENCE_MS * times):
        taken.append(seconds(visit) * 1000)
    median, high = median_and_high(taken)
    return {"p95": high, "median": median, "cpu": (time.process_time() - cpu) * 1000 / len(taken), "queries": count}


def target_of(url, only):
    if only == "daily":
        return DAILY_TARGET_MS
    return next((allowed for pattern, allowed in ALLOWED_MS.items() if re.match(pattern, url)), TARGET_MS)


def report(results):
    print(f"{Transaction.objects.count():,} rows of {Customer.objects.count():,} customers on {connection.vendor}")
    print("  p95 ms  median  CPU ms  queries  target")
    for page in results.sort("p95", descending=True).to_dicts():
        print("{p95:8.0f}{median:8.0f}{cpu:8.0f}{queries:9}{target:8}  {role:<11}{url:.80}".format(**page))
    for (is_variant,), pages in results.sort("is_variant").group_by("is_variant", maintain_order=True):
        met, what = (pages["p95"] < pages["target"]).sum(), "sorts and filters" if is_variant else "pages"
        print(f"{met} of {len(pages)} {what} meet their target")


def report_growth(results, smaller):
    def keyed(pages):
        return pages.with_columns(key=pl.col("url").str.replace_all(r"(/|customer=)\d+", "$1")).unique(["role", "key"])

    both = keyed(results).join(keyed(smaller), on=["role", "key"], suffix="_before")
    grown = both.filter(pl.col("median") > MOST_GROWTH * pl.col("median_before"))
    for page in grown.sort("median", descending=True).to_dicts():
        print("{median_before:8.0f} to {median:5.0f} ms  {role:<11}{url:.80}".format(**page))
    print(f"{len(grown)} of {len(both)} are over {MOST_GROWTH} times slower than on the smaller install (target none)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--only", default="")
    parser.add_argument("--save", metavar="FILE", help="Write the results as CSV.")
    parser.add_argument("--against", metavar="FILE", help="The saved results of an install of a tenth the size.")
    options = parser.parse_args()
    install.build(options.rows)
    results = pl.DataFrame(
        figures | {"target": target_of(url, options.only), "role": role, "url": url, "is_variant": is_variant}
        for role, client, urls in pages_to_time(a_case(), options.only)
        for url, is_variant in urls.items()
        if (figures := measure(client, url, options.times))
    )
    report(results)
    if options.save:
        results.write_csv(options.save)
    if options.against:
        report_growth(results, pl.read_csv(options.against))


if __name__ == "__main__":
    main()
