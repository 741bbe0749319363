"""Assigning a file's rows to customers and accounts, and recording the period of each account that it covers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl
from django.db.models import prefetch_related_objects

from core.audit.trail import record
from core.db import bulk
from core.db.locks import advisory_lock
from transactions.formats.reading import ACCOUNT_KEY, AccountSummary, ReadError, Reading
from transactions.imports import account_details, match_accounts, match_customers
from transactions.imports.conflicts import repeats_account
from transactions.imports.models import Part
from transactions.ledger.events import CUSTOMERS_CHANGED
from transactions.ledger.models import Account, Coverage, Customer, Statement, Transaction

Outlines = dict[Any, dict[str, Any]]  # By `account_key`.

MAX_BREAKS_KEPT = 200
BATCH = 1000


class AccountsWouldChangeError(Exception):
    """The file brings a new account, or new details of one."""


class UnassignedPart(NamedTuple):
    """A part that is written to disk but has no accounts yet. To save memory, `reading` keeps no rows."""

    part: Part
    reading: Reading
    outlines: Outlines

    @classmethod
    def of(cls, part: Part, reading: Reading) -> Self:
        return cls(part, replace(reading, rows=reading.rows.clear()), outline_accounts(reading.rows))


def assign_accounts(statement: Statement, parts: list[UnassignedPart], *, may_change: bool = True) -> None:
    """Save the parts, with any new customers and accounts. An extract has thousands, so they are saved in bulk.

    Call it in a transaction. Unless it `may_change` or add an account, the need to raises `AccountsWouldChangeError`.
    """
    advisory_lock(match_customers.MATCHING_LOCK)
    summaries = [summary for part in parts for summary in part.reading.accounts]
    outlines = {key: outline for part in parts for key, outline in part.outlines.items()}
    if statement.customer is None and (application := parts[0].reading.application):
        statement.customer = match_customers.customer_of(application, by=statement.uploaded_by)
        statement.options["named"] = True
    statement.coverages.all().delete()
    account_details.restore(statement, by=statement.uploaded_by)  # It may have been held, and be going elsewhere now.
    accounts = _save_accounts(
        statement, _group_by_customer(statement, summaries, outlines), parts, may_change=may_change
    )
    for part, reading, _ in parts:
        coverages = {accounts[summary]: coverage for summary, coverage in _coverages(reading, outlines)}
        for account_id, coverage in coverages.items():
            coverage.statement, coverage.account_id = statement, account_id
        Coverage.objects.bulk_create(coverages.values(), batch_size=BATCH)
        part.accounts = [[*account_key(summary), accounts[summary]] for summary in reading.accounts]
        part.save()


def _group_by_customer(
    statement: Statement, summaries: list[AccountSummary], outlines: Outlines
) -> dict[Customer, list[AccountSummary]]:
    """A file of one customer goes to the one that a person chose. A file of several says whose each row is."""
    names = dict.fromkeys(summary.customer for summary in summaries if summary.customer)
    if statement.customer and len(names) <= 1:
        return {statement.customer: summaries}
    if statement.packs.exists():  # Packs come from outside, and must not reach other customers' ledgers.
        raise ReadError("It holds the rows of several customers, but everything in a pack must be one customer's.")
    named = match_customers.customers_named(names, by=statement.uploaded_by)
    customers = [named[summary.customer] if summary.customer else statement.customer for summary in summaries]
    new: dict[str, Customer] = {}
    for customer, summary in zip(customers, summaries, strict=True):
        if customer and customer.pk is None:
            industry = outlines.get(account_key(summary), {}).get("industry") or ""
            customer.industry = customer.industry or industry[:100]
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


def _save_accounts(
    statement: Statement,
    grouped: dict[Customer, list[AccountSummary]],
    parts: list[UnassignedPart],
    *,
    may_change: bool,
) -> dict[AccountSummary, int]:
    """Create or update the accounts, and return the id of each summary's."""
    prefetch_related_objects(list(grouped), "accounts")
    insist, repeated = statement.options.get("insist", False), partial(_repeated_account, parts)
    accounts: dict[AccountSummary, Account] = {}
    for customer, summaries in grouped.items():
        chosen = next((account for account in customer.accounts.all() if account.pk == statement.account_id), None)
        found = match_accounts.accounts_for(customer, summaries, chosen=chosen, insist=insist, repeated=repeated)
        accounts.update(zip(summaries, found, strict=True))

    moved = statement.options.get("moved", {})
    targets, new, stated = Account.objects.in_bulk(moved.values()), [], []
    for summary, account in list(accounts.items()):
        details = account_details.stated_in(summary)
        if target := targets.get(moved.get(str(account.pk))):
            accounts[summary] = target
            # Two accounts must not end up with one number.
            stated += [] if account.is_described or account.coverages.exists() else [(target, details)]
        elif account.pk:
            stated.append((account, {"currency": details["currency"]} if insist else details))
        else:
            for field, value in details.items():
                setattr(account, field, getattr(account, field) or value)
            new.append(account)
    filled_in = account_details.fill_in(statement, stated)
    if (new or filled_in) and not may_change:
        raise AccountsWouldChangeError
    Account.objects.bulk_create(new, batch_size=BATCH)
    # Stored rows that name one of these numbers can only now be seen to be own transfers.
    with_rows = {customer.pk for customer in grouped if any(account.revision for account in customer.accounts.all())}
    if affected := with_rows.intersection(account.customer_id for account in new + filled_in if account.number):
        CUSTOMERS_CHANGED.send(by=statement.uploaded_by, customers=sorted(affected))
    return {summary: account.pk for summary, account in accounts.items()}


def _repeated_account(parts: list[UnassignedPart], summary: AccountSummary, accounts: list[Account]) -> Account | None:
    """The first of `accounts` that already has most of the summary's rows, for the period that both cover."""
    part = next(part for part, reading, _ in parts if summary in reading.accounts)
    rows = part.rows().filter(pl.col(key).eq_missing(getattr(summary, key)) for key in ACCOUNT_KEY)
    for account in accounts:
        stored = bulk.load(Transaction.objects.ready().filter(account=account), "date", "amount", "currency")
        overlap = rows.filter(pl.col("date").is_between(stored["date"].min(), stored["date"].max()))
        if repeats_account(len(overlap.join(stored, on=stored.columns, how="semi")), len(overlap)):
            return account
    return None


def _coverages(reading: Reading, outlines: Outlines) -> Iterator[tuple[AccountSummary, Coverage]]:
    """Each account's coverage, with the places where its running balance breaks."""
    breaks = defaultdict(list)
    for account, line, expected, found, customer in reading.breaks:
        breaks[customer, account].append({"line": line, "expected": expected, "found": found})
    for summary in reading.accounts:
        coverage = coverage_of(summary, outlines.get(account_key(summary), {}))
        coverage.breaks = breaks[summary.customer, summary.account][:MAX_BREAKS_KEPT]
        coverage.reconciled = None if reading.reconciled is None or coverage.closing is None else not coverage.breaks
        yield summary, coverage


def outline_accounts(rows: pl.DataFrame) -> Outlines:
    """What each account's rows show of its industry, period and balances, for files that do not state them."""
    opening = (pl.col("balance") - pl.col("amount").cum_sum()).drop_nulls()
    outlines = rows.group_by(ACCOUNT_KEY).agg(
        pl.col("industry").drop_nulls().first(),
        start=pl.col("date").min(),
        end=pl.col("date").max(),
        opening=opening.first(),
        closing=opening.last() + pl.col("amount").sum(),
    )
    return outlines.rows_by_key(ACCOUNT_KEY, named=True, unique=True)


def coverage_of(summary: AccountSummary, outline: dict[str, Any]) -> Coverage:
    """An unsaved coverage with the period and balances that the file states, or else those of its rows."""
    return Coverage(
        start=min(filter(None, [summary.start, outline.get("start")]), default=summary.end),
        end=max(filter(None, [summary.end, outline.get("end")]), default=summary.start),
        opening=outline.get("opening") if summary.opening is None else summary.opening,
        closing=outline.get("closing") if summary.closing is None else summary.closing,
    )


def account_key(summary: AccountSummary) -> tuple[str | None, str | None, str | None]:
    return summary.customer, summary.account, summary.currency
