"""What ties a customer to others: an account, a file or a run of rows, or else an owner, ABN, address or contact.

Samples are nobody, so they are tied to no one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache, reduce
from itertools import groupby
from operator import attrgetter, or_
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Replace

from core.db import bulk
from core.text import fold_words
from transactions.imports.models import SharedRun
from transactions.ledger.amount_index import amount_in
from transactions.ledger.events import find_same_contact, findings_changed
from transactions.ledger.models import Account, Coverage, Customer, Statement, Transaction

# The rows of a run have the same dates and amounts. Descriptions are left out, since a forger would change the names.
CONTENT = ["date", "amount"]
SHORTEST_RUN = 20
# Two businesses may well pay the same fees on the same days.
FEWEST_AMOUNTS = 10
RUN_DAYS_OUTSIDE = 90
MOST_PROBES = 200
MOST_CANDIDATES = 50
# A BSB has six digits, and an account number at least five.
_FULL_NUMBER = re.compile(r"(\d{6})(\d{5,13})")

Links = dict[int, list[str]]


def shared_records(customer: Customer) -> Links:
    """The ids of other customers who have this one's bank records, each with "account", "file" or "rows"."""
    if customer.is_sample:
        return {}
    own = Statement.objects.ready().filter(customer=customer).exclude(added=0, already_there=0)
    files = Statement.objects.ready().filter(sha256__in=own.values("sha256"), customer__is_sample=False)
    runs = SharedRun.objects.filter(
        coverage__statement__status=Statement.Status.READY, other_statement__status=Statement.Status.READY
    )
    found = {
        "account": _with_same_account(customer),
        "file": files.values_list("customer", flat=True),
        "rows": [
            *runs.filter(coverage__account__customer=customer).values_list("other_account__customer", flat=True),
            *runs.filter(other_account__customer=customer).values_list("coverage__account__customer", flat=True),
        ],
    }
    links = defaultdict(list)
    for kind, customers in found.items():
        for other in set(customers) - {customer.pk}:
            links[other].append(kind)
    return dict(sorted(links.items()))


def shared_details(customer: Customer, others: QuerySet[Customer]) -> Links:
    """The ids of those of `others` who have this customer's "owner", "ABN", "address" or "contact"."""
    others, links = others.exclude(pk=customer.pk).filter(is_sample=False), defaultdict(list)
    if customer.is_sample:
        return {}
    owners = set(map(fold_words, customer.owner_names))
    surnames = [Q(owners__mentions=name.split()[-1]) for name in customer.owner_names]
    for other in others.filter(reduce(or_, surnames, Q(pk__in=[]))).only("owners"):
        if owners.intersection(map(fold_words, other.owner_names)):
            links[other.pk].append("owner")
    for pk in others.filter(abn=customer.abn).exclude(abn="").values_list("pk", flat=True):
        links[pk].append("ABN")
    addresses = customer.statements.ready().exclude(address="").values("address")
    alike = Statement.objects.ready().filter(address__in=addresses)
    for pk in others.filter(pk__in=alike.values("customer")).values_list("pk", flat=True):
        links[pk].append("address")
    answers: list[Any] = find_same_contact.send(Customer, customer=customer)
    for _, same in answers:
        for pk in others.filter(pk__in=same).values_list("pk", flat=True):
            links[pk].append("contact")
    return dict(links)


def in_extracts(customer: int) -> QuerySet[Coverage]:
    """The customer's part of each file that holds many customers."""
    return Coverage.objects.ready().filter(account__customer=customer, statement__customer=None)


def find_shared_runs(coverages: list[Coverage]) -> list[SharedRun]:
    """`coverages` are in order of account."""
    return [run for account, own in groupby(coverages, attrgetter("account")) for run in _runs_in(account, list(own))]


def store_shared_runs(coverages: list[Coverage], runs: list[SharedRun]) -> None:
    """Call it in a transaction, with one customer's `coverages`. The open cases on both sides are assessed again."""
    SharedRun.objects.filter(coverage__in=coverages).delete()
    SharedRun.objects.bulk_create(runs)
    if others := shared_records(customer := coverages[0].account.customer):
        findings_changed.send(SharedRun, customers=[customer.pk, *others])


def _with_same_account(customer: Customer) -> list[int]:
    own = set(filter(None, map(_full_number, customer.accounts.values_list("number", flat=True))))
    bare = Replace(Replace("number", Value(" ")), Value("-"))
    endings = reduce(or_, (Q(bare__endswith=number[-5:]) for _, number in own), Q(pk__in=[]))
    alike = Account.objects.alias(bare=bare).filter(endings, customer__is_sample=False)
    return [other for other, number in alike.values_list("customer", "number") if _full_number(number) in own]


def _full_number(number: str) -> tuple[str, str] | None:
    """The BSB and the account number without its padding. None for a number that is masked or has no BSB."""
    found = _FULL_NUMBER.fullmatch(re.sub(r"[ -]", "", number))
    return (found[1], found[2].lstrip("0")) if found and found[2].strip("0") else None


def _runs_in(account: Account, coverages: list[Coverage]) -> Iterator[SharedRun]:
    """The account's rows just outside a statement count too, so that a run may span several short statements."""
    margin = timedelta(days=RUN_DAYS_OUTSIDE)
    periods = {one: (one.start - margin, one.end + margin) for one in coverages if one.start and one.end}
    days = [day for period in periods.values() for day in period]
    ledger = Transaction.objects.ready().filter(date__range=(min(days), max(days)))
    rows_of = cache(lambda pk: _numbered(ledger.filter(account=pk)))
    windows = {one: rows_of(account.pk).filter(pl.col("date").is_between(*period)) for one, period in periods.items()}
    probes = {coverage: _probes(own) for coverage, own in windows.items() if len(own) >= SHORTEST_RUN}
    if not probes:
        return
    wanted = pl.concat(probes.values())
    alike = ledger.filter(amount_in(wanted["amount"].unique().to_list()), date__in=wanted["date"].unique().to_list())
    others = alike.filter(customer__is_sample=False).exclude(customer=account.customer_id)
    hits = bulk.load(others, "account_id", "date", "amount").join(wanted, on=CONTENT, how="semi")
    for coverage, own_probes in probes.items() if len(hits) else ():
        counts = hits.join(own_probes, on=CONTENT, how="semi").group_by("account_id").len()
        for other in counts.sort("len", "account_id", descending=True)["account_id"].head(MOST_CANDIDATES):
            for statement, rows in _longest_run(windows[coverage], rows_of(other)):
                yield SharedRun(coverage=coverage, other_account_id=other, other_statement_id=statement, rows=rows)


def _probes(own: pl.DataFrame) -> pl.DataFrame:
    """Any run holds a whole block of half its length, so the largest row of each block finds every candidate."""
    size = max(SHORTEST_RUN // 2, len(own) // MOST_PROBES + 1)
    amounts = np.pad(np.abs(own["amount"].to_numpy()), (0, -len(own) % size))
    return own[pl.Series(amounts.reshape(-1, size).argmax(axis=1) + np.arange(0, len(own), size))]


def _longest_run(own: pl.DataFrame, theirs: pl.DataFrame) -> list[tuple[int, int]]:
    """The other statement and the number of rows, if there is a run."""
    both = own.join(theirs, on=[*CONTENT, "repeat"], how="left", maintain_order="left")
    if both["statement_id_right"].count() < SHORTEST_RUN:
        return []
    is_shared = pl.col("statement_id_right").is_not_null()
    runs = both.group_by(is_shared.rle_id().alias("run")).agg(
        other=pl.col("statement_id_right").first(), rows=is_shared.sum(), amounts=pl.col("amount").n_unique()
    )
    long = runs.filter(pl.col("rows") >= SHORTEST_RUN, pl.col("amounts") >= FEWEST_AMOUNTS)
    return long.top_k(1, by="rows").select("other", "rows").rows()


def _numbered(rows: QuerySet[Transaction]) -> pl.DataFrame:
    frame = bulk.load(rows, *CONTENT, "statement_id").sort(CONTENT)
    return frame.with_columns(repeat=pl.int_range(pl.len()).over(CONTENT))
