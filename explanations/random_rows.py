"""Deterministic pseudo-random samples of transactions."""

import polars as pl
from django.db.models import Exists, F, OuterRef, QuerySet

from transactions.ledger.frames import load_rows
from transactions.ledger.models import Customer, Transaction

MAX_CUSTOMERS = 40
# Knuth's multiplicative hash, which either database can work out.
RANDOM_ORDER = F("pk") * 2_654_435_761 % 2**32


def random_ids(rows: QuerySet[Transaction], customers: QuerySet[Customer], *, count: int) -> list[int]:
    """The ids of up to `count` of `rows`. Only some of the `customers` are drawn from, to keep the sort small."""
    having = customers.filter(Exists(rows.filter(customer=OuterRef("pk"))))
    some = list(having.order_by(RANDOM_ORDER).values_list("pk", flat=True)[:MAX_CUSTOMERS])
    return list(rows.filter(customer__in=some).order_by(RANDOM_ORDER).values_list("pk", flat=True)[:count])


def baseline_rows(row: Transaction, baseline: str, *, count: int) -> pl.DataFrame:
    """Other rows of the same direction and population, chosen by an `AttributionComparison.Baseline`."""
    customers = Customer.objects.filter(is_sample=row.customer.is_sample)
    rows = Transaction.objects.ready().exclude(pk=row.pk)
    rows = rows.filter(amount__lt=0) if row.amount < 0 else rows.filter(amount__gte=0)
    match baseline:
        case "industry":
            customers = customers.filter(industry__iexact=row.customer.industry)
        case "bank":
            rows = rows.filter(account__bank__iexact=row.account.bank)
        case "customer":
            customers = customers.filter(pk=row.customer_id)
    return load_rows(Transaction.objects.filter(pk__in=random_ids(rows, customers, count=count)).order_by("pk"))
