"""Each page is about the real customers or the samples, and says which."""

from typing import Any

from django.http import HttpRequest

from transactions.learning.models import ModelVersion
from transactions.ledger.models import Customer
from transactions.ledger.populations import is_about_samples


def population(request: HttpRequest) -> dict[str, Any]:
    has_samples = Customer.objects.filter(is_sample=True).exists()
    return {"has_samples": has_samples, "sample": has_samples and is_about_samples(request)}


def kind_of(request: HttpRequest) -> ModelVersion.Kind:
    asked = request.GET.get("kind", "")
    return ModelVersion.Kind(asked) if asked in ModelVersion.Kind.values else ModelVersion.Kind.CLASSIFIER
