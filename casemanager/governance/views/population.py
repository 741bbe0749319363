"""Each page is about the real customers or the samples, and says which."""

from typing import Any

from django.http import HttpRequest

from transactions.learning.models import ModelVersion
from transactions.ledger.models import Customer, Transaction


def population(request: HttpRequest) -> dict[str, Any]:
    """`sample` is what the URL asks for, or else true only while there are no real rows."""
    has_samples = Customer.objects.filter(is_sample=True).exists()
    if "sample" in request.GET:
        return {"has_samples": has_samples, "sample": has_samples and request.GET["sample"] == "1"}
    real = Transaction.objects.filter(customer__in=Customer.objects.filter(is_sample=False))
    return {"has_samples": has_samples, "sample": has_samples and not real.exists()}


def kind_of(request: HttpRequest) -> ModelVersion.Kind:
    asked = request.GET.get("kind", "")
    return ModelVersion.Kind(asked) if asked in ModelVersion.Kind.values else ModelVersion.Kind.CLASSIFIER
