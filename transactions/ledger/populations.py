"""Choosing between the two populations of customers: real ones and samples.

The two never share a dataset or a statistic, so every figure covers exactly one. Unless the user chooses, a page shows
the samples only until there is real data for it.
"""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from transactions.ledger.models import Customer, Statement, Transaction
from transactions.ledger.models.transactions import TransactionQuerySet


def samples_exist() -> bool:
    return Customer.objects.filter(is_sample=True).exists()


def population_rows(*, sample: bool) -> TransactionQuerySet:
    """The visible transactions of one population, filtered so that the counterparty index alone can count them."""
    # ready() has to read each row's statement, so it is skipped unless an import is under way.
    rows = Transaction.objects.ready() if Statement.objects.unready().exists() else Transaction.objects.all()
    sample_customers = Customer.objects.filter(is_sample=True)
    if sample:
        return rows.filter(customer__in=sample_customers)
    return rows.exclude(customer__in=sample_customers) if samples_exist() else rows


def only_samples_have_rows() -> bool:
    return _all_belong_to_samples(Transaction.objects.all())


def only_samples_are_labelled() -> bool:
    return _all_belong_to_samples(Transaction.objects.reviewed())


def request_uses_samples(request: HttpRequest) -> bool:
    """The `sample` query parameter if it is given, and otherwise true until a real customer has transactions."""
    if "sample" in request.GET:
        return request.GET["sample"] in ("1", "true")
    return only_samples_have_rows()


def labels_use_samples(chosen: bool | None, *, customer: int | None = None) -> bool:
    """For figures computed from labels: `chosen`, else the customer's population, else real once it has labels."""
    if chosen is not None:
        return chosen
    if customer is not None:
        return Customer.objects.filter(pk=customer, is_sample=True).exists()
    return only_samples_are_labelled()


def population_context(request: HttpRequest) -> dict[str, Any]:
    """The context of partials/population.html, with a query string that keeps links on the same population."""
    has_samples = samples_exist()
    sample = has_samples and request_uses_samples(request)
    query = f"sample={int(sample)}" if has_samples else ""
    return {"has_samples": has_samples, "sample": sample, "population_query": query}


def _all_belong_to_samples(rows: QuerySet[Transaction]) -> bool:
    """False if there are no rows."""
    owners = Customer.objects.filter(Exists(rows.filter(customer=OuterRef("pk"))))
    return owners.filter(is_sample=True).exists() and not owners.filter(is_sample=False).exists()
