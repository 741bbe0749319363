"""Placing a file that has been read: its customers, their accounts, and the period of each that it covers."""

from collections import defaultdict
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple, Self

import polars as pl
from django.db.models import prefetch_related_objects

from core.audit.trail import record
from core.db.locks import advisory_lock
from transactions.formats.reading import ACCOUNT_KEY, AccountSummary, Reading
from transactions.imports import owners
from transactions.imports.models import Part
from transactions.ledger.events import CUSTOMERS_CHANGED
from transactions.ledger.models import Account, Coverage, Customer, Statement

MOST_BREAKS_KEPT = 200
BATCH = 1000


class ReadPart(NamedTuple):
    """A part whose rows are in its file. `outlines` is what they say of each account, should the file not state it."""

    part: Part
    reading: Reading
    outlines: dict[Any, dict[str, Any]]

    @classmethod
    def of(cls, part: Part, reading: Reading) -> Self:
        opening = (pl.col("balance") - pl.col("amount").cum_sum()).drop_nulls()
        outlines = reading.rows.group_by(ACCOUNT_KEY).agg(
            pl.col("industry").drop_nulls().first(),
            start=pl.col("date").min(),
            end=pl.col("date").max(),
            opening=opening.first(),
            closing=opening.last() + pl.col("amount").sum(),
        )
        without_rows = replace(reading, rows=reading.rows.clear())
        return cls(part, without_rows, outlines.rows_by_key(ACCOUNT_KEY, named=True, unique=True))


def place(statement: Statement, read: list[ReadPart]) -> None:
    """Save the parts, with any new customers and accounts. An extract has thousands, so they are saved in bulk."""
    advisory_lock(owners.FINDING_OWNERS)
    summaries = [summary for part in read for summary in part.reading.accounts]
    outlines = {key: outline for part in read for key, outline in part.outlines.items()}
    if statement.customer is None and (application := read[0].reading.application):
        statement.customer = owners.customer_of(application, by=statement.uploaded_by)
        statement.options["named"] = True
    accounts = _accounts(statement, _by_customer(statement, summaries, outlines))
    statement.coverages.all().delete()
    for part, reading, _ in read:
        breaks = defaultdict(list)
        for account, line, expected, found, customer in reading.breaks:
            breaks[customer, account].append({"line": line, "expected": expected, "found": found})
        coverages = {
            accounts[summary]: _coverage(summary, outlines.get(_key(summary), {}), breaks[_key(summary)[:2]], reading)
            for summary in reading.accounts
        }
        for account_id, coverage in coverages.items():
            coverage.statement, coverage.account_id = statement, account_id
        Coverage.objects.bulk_create(coverages.values(), batch_size=BATCH)
        part.accounts = [[*_key(summary), accounts[summary]] for summary in reading.accounts]
        part.save()


def _by_customer(
    statement: Statement, summaries: list[AccountSummary], outlines: dict[Any, dict[str, Any]]
) -> dict[Customer, list[AccountSummary]]:
    """A file of one customer goes to the one that a person chose. A file of several says whose each row is."""
    names = dict.fromkeys(summary.customer for summary in summaries if summary.customer)
    if statement.customer and len(names) <= 1:
        return {statement.customer: summaries}
    named = owners.customers_named(names, by=statement.uploaded_by)
    customers = [named[summary.customer] if summary.customer else statement.customer for summary in summaries]
    new: dict[str, Customer] = {}
    for customer, summary in zip(customers, summaries, strict=True):
        if customer and customer.pk is None:
            customer.industry = customer.industry or (outlines.get(_key(summary), {}).get("industry") or "")[:100]
            new[customer.name] = customer
    if new:
        Customer.objects.bulk_create(new.values(), batch_size=BATCH)
        record("customer.create", statement, by=statement.uploaded_by, customers=[one.pk for one in new.values()])
    grouped = defaultdict(list)
    for customer, summary in zip(customers, summaries, strict=True):
        assert customer is not None  # noqa: S101  # Otherwise a question would be open.
        grouped[customer].append(summary)
    statement.customer = next(iter(grouped)) if len(grouped) == 1 else None
    statement.options["named"] = True
    return grouped


def _accounts(statement: Statement, grouped: dict[Customer, list[AccountSummary]]) -> dict[AccountSummary, int]:
    """The id of each summary's account."""
    details = ["number", "bank", "name", "currency"]
    prefetch_related_objects(list(grouped), "accounts")
    before = {account.pk: attrgetter(*details)(account) for customer in grouped for account in customer.accounts.all()}
    accounts: dict[AccountSummary, Account] = {}
    for customer, summaries in grouped.items():
        chosen = statement.account if statement.account and statement.account.customer_id == customer.pk else None
        accounts.update(zip(summaries, owners.accounts_for(customer, summaries, chosen=chosen), strict=True))
    new = [account for account in accounts.values() if not account.pk]
    filled_in = [one for one in accounts.values() if one.pk and before[one.pk] != attrgetter(*details)(one)]
    Account.objects.bulk_update(filled_in, details, batch_size=BATCH)
    Account.objects.bulk_create(new, batch_size=BATCH)
    # Stored rows that name one of these numbers can only now be seen to be own transfers.
    with_rows = {customer.pk for customer in grouped if any(account.revision for account in customer.accounts.all())}
    if affected := with_rows.intersection(account.customer_id for account in new + filled_in if account.number):
        CUSTOMERS_CHANGED.send(by=statement.uploaded_by, customers=sorted(affected))
    moved = statement.options.get("moved", {})
    return {summary: moved.get(str(account.pk), account.pk) for summary, account in accounts.items()}


def _coverage(
    summary: AccountSummary, outline: dict[str, Any], breaks: list[dict[str, int]], reading: Reading
) -> Coverage:
    closing = outline.get("closing") if summary.closing is None else summary.closing
    return Coverage(
        start=min(filter(None, [summary.start, outline.get("start")]), default=summary.end),
        end=max(filter(None, [summary.end, outline.get("end")]), default=summary.start),
        opening=outline.get("opening") if summary.opening is None else summary.opening,
        closing=closing,
        breaks=breaks[:MOST_BREAKS_KEPT],
        reconciled=None if reading.reconciled is None or closing is None else not breaks,
    )


def _key(summary: AccountSummary) -> tuple[str | None, str | None, str | None]:
    return summary.customer, summary.account, summary.currency
