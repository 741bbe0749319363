"""Sample customers never share a statistic with real ones, so a page is about one population or the other."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from transactions.ledger.models import Customer, Transaction


def only_samples_have(things: QuerySet[Any]) -> bool:
    """Whether some of `things`, each of which has a `customer`, are the samples', and none is a real customer's."""
    owners = Customer.objects.filter(Exists(things.filter(customer=OuterRef("pk"))))
    return owners.filter(is_sample=True).exists() and not owners.filter(is_sample=False).exists()


def only_samples_have_rows() -> bool:
    return only_samples_have(Transaction.objects.all())


def is_about_samples(request: HttpRequest) -> bool:
    """What the URL's `sample` asks for, or else true only until there are real rows."""
    if "sample" in request.GET:
        return request.GET["sample"] in ("1", "true")
    return only_samples_have_rows()


def population(request: HttpRequest) -> dict[str, Any]:
    """What partials/population.html needs, and the query string that keeps a link on the same population."""
    has_samples = Customer.objects.filter(is_sample=True).exists()
    sample = has_samples and is_about_samples(request)
    query = f"sample={int(sample)}" if has_samples else ""
    return {"has_samples": has_samples, "sample": sample, "population_query": query}
