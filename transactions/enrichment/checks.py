"""Checks of a customer against registers. Each is stored with its source, time and answer."""

import json
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from core.audit.trail import record
from core.errors import InputError
from transactions.enrichment import sources
from transactions.enrichment.models import Check, CheckDocument, Register, Source
from transactions.enrichment.service_keys import key_of
from transactions.enrichment.services import places
from transactions.enrichment.services.http import UnavailableError
from transactions.ledger.models import Customer

# The stored checks are the cache, so that erasing a customer leaves no copy of an answer elsewhere.
CACHE_LIFETIME = timedelta(hours=1)
MAX_DOCUMENT_BYTES = 20 * 2**20


def abn_is_cancelled(customer: Customer) -> bool:
    """Whether the latest stored check of the customer's current ABN found it cancelled. No service is called."""
    latest = Check.objects.filter(customer=customer, abn=customer.abn).exclude(abn="").order_by("as_at", "pk").last()
    return latest is not None and latest.outcome == Check.Outcome.CANCELLED


def has_sources(customer: Customer) -> bool:
    keys = (_key_for(customer, source) for source in (Source.ABR, Source.PLACES))
    return any(keys) or Register.objects.filter(status=Register.Status.READY).exists()


def check_all_sources(customer: Customer) -> list[Check]:
    """Return a check from every imported register and web service. It is unsaved, unless it `is_cached`."""
    registers = Register.objects.filter(status=Register.Status.READY).order_by("name")
    results = [sources.check_register(customer, register) for register in registers]
    place = " ".join(filter(None, [customer.trading_name or customer.name, customer.state, "Australia"]))
    lookups = {
        Source.ABR: (sources.check_abn_lookup, customer.abn or customer.name),
        Source.PLACES: (sources.check_places, place),
    }
    for source, (run_check, query) in lookups.items():
        if key := _key_for(customer, source):
            results.append(_cached_check(customer, source, query) or run_check(customer, query, key=key))
    return results


def look_up(customer: Customer, query: str, *, by: User | None) -> Check:
    """Search ABN Lookup for an ABN, ACN or name related to the customer, such as an owner's other company."""
    if not (key := _key_for(customer, Source.ABR)):
        raise InputError("ABN Lookup needs a key, which an admin sets. It is never asked about sample customers.")
    return (
        _cached_check(customer, Source.ABR, query)
        or store([sources.check_abn_lookup(customer, query, key=key)], by=by)[0]
    )


@transaction.atomic
def store(checks: list[Check], *, by: User | None) -> list[Check]:
    for check in checks:
        check.checked_by, check.customer_abn = by, check.customer.abn
        check.save()
        record("customer.check", check.customer, by=by, source=str(check.source), check=check.pk)
    return checks


@transaction.atomic
def record_result(check: Check, *, document: UploadedFile[bytes] | None = None, by: User | None) -> Check:
    """Store a result from a service that the lender uses under its own contract, such as a credit bureau."""
    if document and (document.size or 0) > MAX_DOCUMENT_BYTES:
        raise InputError(f"The document is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB.")
    if "\\u0000" in json.dumps(check.answer):
        raise InputError("The answer holds a NUL character, which cannot be stored.")
    check.document_name = (document.name or "document") if document else ""
    store([check], by=by)
    if document:
        CheckDocument.objects.create(of_check=check, content=document.read())
    return check


def describe_cached(check: Check) -> str:
    asked = timezone.localtime(check.checked_at)
    return f"{check} was not asked again: its answer of {asked:%H:%M} is reused until {asked + CACHE_LIFETIME:%H:%M}."


def live_place(check: Check) -> dict[str, Any]:
    """Fetch Google's current details of the place that `check` found."""
    if not (key := _key_for(check.customer, Source.PLACES)):
        raise InputError("Google Places needs a key, which an admin sets.")
    try:
        return places.describe_place(check.answer["place_id"], key=key)
    except UnavailableError as error:
        raise InputError(f"Google Places is unavailable. {error}") from None


def linkedin_url(customer: Customer) -> str:
    """A search link. LinkedIn's terms forbid its use in credit decisions, so nothing is fetched from it."""
    keywords = urlencode({"keywords": customer.trading_name or customer.name})
    return f"https://www.linkedin.com/search/results/companies/?{keywords}"


def _key_for(customer: Customer, source: Source) -> str | None:
    # A sample's invented ABN could be a real business's.
    return None if customer.is_sample else key_of(source)


def _cached_check(customer: Customer, source: Source, query: str) -> Check | None:
    earlier = Check.objects.filter(customer=customer, customer_abn=customer.abn, source=source, query=query).answered()
    if check := earlier.filter(checked_at__gte=timezone.now() - CACHE_LIFETIME).order_by("pk").last():
        check.is_cached = True
    return check
