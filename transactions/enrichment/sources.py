"""Checking a customer against each source. Every public function returns an unsaved `Check`."""

import re
from typing import Any

from django.db.models import Q

from ml.enrichment.listed_names import FLAGGED_KINDS
from ml.enrichment.text import normalise_names
from transactions.enrichment.models import Check, Register, RegisterEntry, Source
from transactions.enrichment.services import abr, places
from transactions.enrichment.services.http import UnavailableError
from transactions.ledger.models import Customer

Outcome = Check.Outcome
Finding = tuple[Outcome, str]
MAX_MATCHES = 20
JOINS_NAMES = re.compile(r"(?i)\W+(?:a\.?t\.?f\b|as (?:the )?trustees? (?:for|of)|t/as?|trading as)\W+")
TRUSTEE_FOR = re.compile(r"(?i)^\W*(?:(?:the )?trustees? (?:for|of) )?(?:the )?")
ENTRY_FIELDS = ("name", "abn", "licence", "detail", "is_current")


def check_abn_lookup(customer: Customer, query: str, *, key: str) -> Check:
    """`query` is an ABN, an ACN or a name."""
    check = Check(customer=customer, source=Source.ABR, query=query)
    number = query.replace(" ", "")
    try:
        if not re.fullmatch("[0-9]{9}|[0-9]{11}", number):
            check.answer = {"Names": abr.matching_names(query, key=key)}
            check.outcome, check.summary = _assess_names(query, check.answer["Names"])
        elif found := abr.details(number, key=key):
            check.answer, check.abn = found, found["Abn"].replace(" ", "")[:11]
            check.outcome, check.summary = _assess_record(found, customer if check.abn == customer.abn else None)
        else:
            check.outcome, check.summary = Outcome.NOT_FOUND, f"The register has no record of {number}."
    except UnavailableError as error:
        check.outcome, check.summary = Outcome.UNAVAILABLE, str(error)
    return check


def _assess_record(found: dict[str, Any], customer: Customer | None) -> Finding:
    name, since = str(found.get("EntityName") or "a withheld name"), found.get("AbnStatusEffectiveFrom")
    status = f"ABN {found['Abn']} of {name} is {found['AbnStatus'].lower()}" + (f", since {since}." if since else ".")
    if found["AbnStatus"] != "Active":
        return Outcome.CANCELLED if found["AbnStatus"] == "Cancelled" else Outcome.CONCERN, status
    gst = f"Registered for GST since {found['Gst']}." if found.get("Gst") else "Not registered for GST."
    business_names = found.get("BusinessName")
    names = [name, *map(str, business_names if isinstance(business_names, list) else [])]
    if customer and not _names_match(customer, names):
        return Outcome.CONCERN, f"{status} None of its registered names is the customer's. {gst}"
    return Outcome.CLEAR, f"{status} {gst}"


def _assess_names(query: str, matches: list[dict[str, Any]]) -> Finding:
    wanted, *keys = normalise_names([query, *(str(match.get("Name")) for match in matches)])
    same = {str(match.get("Abn")) for match, key in zip(matches, keys, strict=True) if key == wanted}
    if not same:
        return Outcome.NOT_FOUND, f"No entity has exactly this name. {len(matches)} have similar names."
    return (
        Outcome.FOUND,
        f"A name does not identify an entity. Confirm the ABN, and check it: {', '.join(sorted(same))}.",
    )


def _names_match(customer: Customer, names: list[str]) -> bool:
    """The register writes a sole trader as "SMITH, JANE ANNE", so people are compared by their words."""
    registered = normalise_names(names)
    if _name_keys(names) & _name_keys([customer.name, customer.trading_name]):
        return True
    people = [set(name.split()) for name in normalise_names([customer.name, *customer.owner_names])]
    individuals = [set(key.split()) for name, key in zip(names, registered, strict=True) if "pty" not in name.lower()]
    return any(len(person) > 1 and person <= individual for person in people for individual in individuals)


def _name_keys(names: list[str]) -> set[str]:
    """Each name, and those within it. The register has "X Pty Ltd ATF Y Trust" as "The Trustee for Y Trust"."""
    parts = [TRUSTEE_FOR.sub("", part) for name in names for part in JOINS_NAMES.split(name)]
    trusts = [f"The Trustee for {article}{part}" for part in filter(None, parts) for article in ("", "the ")]
    return {*normalise_names([*names, *parts, *trusts])} - {""}


def check_places(customer: Customer, query: str, *, key: str) -> Check:
    check = Check(customer=customer, source=Source.PLACES, query=query)
    try:
        place_id = places.find_place_id(query, key=key)
    except UnavailableError as error:
        check.outcome, check.summary = Outcome.UNAVAILABLE, str(error)
        return check
    if place_id:
        check.answer = {"place_id": place_id}
        check.outcome, check.summary = Outcome.FOUND, "Google's closest listing may be another business. Look at it."
    else:
        check.outcome, check.summary = Outcome.NOT_FOUND, "Google has no listing under this name."
    return check


def check_register(customer: Customer, register: Register) -> Check:
    """By ABN where the register has the customer's, and otherwise by name."""
    check = Check(customer=customer, source=Source.REGISTER, register_name=register.name, as_at=register.as_at)
    entries = RegisterEntry.objects.filter(register=register).order_by("-is_current", "pk")
    by_abn = list(entries.filter(abn=customer.abn).values(*ENTRY_FIELDS)[:MAX_MATCHES]) if customer.abn else []
    keys = _name_keys([customer.name, customer.trading_name, *customer.owner_names])
    # An entry with the same name but another ABN is a different business. On a flagged register, such as one of
    # bookmakers, any name match is still reported.
    same_business = Q(abn="") if customer.abn and register.kind not in FLAGGED_KINDS else Q()
    matches = by_abn or list(entries.filter(same_business, key__in=keys).values(*ENTRY_FIELDS)[:MAX_MATCHES])
    check.query = customer.abn if by_abn else customer.name
    check.answer = {"entries": matches}
    check.abn = customer.abn if by_abn and register.layout == Register.Layout.ABR else ""
    if not matches:
        check.outcome, check.summary = Outcome.NOT_FOUND, "The customer is not on this register."
        return check
    best = matches[0]
    licence = f", licence {best['licence']}" if best["licence"] else ""
    listed = f"Listed as {best['name']}{licence}, matched by {'ABN' if by_abn else 'name only'}."
    if not best["is_current"]:
        check.outcome = Outcome.CANCELLED if check.abn else Outcome.CONCERN
        check.summary = f"{listed} The entry is no longer current."
    elif register.kind in FLAGGED_KINDS:
        check.outcome, check.summary = Outcome.CONCERN, f"{listed} Its kind is {register.get_kind_display().lower()}."
    elif by_abn and not _names_match(customer, [match["name"] for match in matches]):
        check.outcome, check.summary = Outcome.CONCERN, f"{listed} None of its registered names is the customer's."
    else:
        check.outcome, check.summary = Outcome.CLEAR if by_abn else Outcome.FOUND, listed
    return check
