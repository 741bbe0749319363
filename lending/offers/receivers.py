"""Receivers for the signals of lower apps."""

from django.db.models import Q

from core.errors import InputError
from lending.cases.models import Document
from lending.offers.models import LoanOffer


def protect_evidence(*, document: Document, **_: object) -> None:
    resting = LoanOffer.objects.filter(Q(signed_copy=document) | Q(conditions__document=document))
    if resting.filter(status=LoanOffer.Status.SETTLED).exists():
        raise InputError("A loan was paid out on this document, so it cannot be removed.")
    if offer := resting.live().first():
        raise InputError(f"{offer} rests on this document. Open its condition again, or mark it as lapsed, first.")
