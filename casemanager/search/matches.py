"""What a search finds, among the customers and cases that its user may see."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from lending.cases.models import Case
from lending.intake.contacts import matching_contact
from transactions.ledger.models import Customer

SHOWN = 20
MAX_LENGTH = 200
CASE_NUMBER = re.compile(r"(?:case)?\s*#?([0-9]{1,18})", re.IGNORECASE)


class SearchMatches(NamedTuple):
    customers: list[Customer]
    cases: list[Case]
    has_more: bool


def find_matches(text: str, *, user: User) -> SearchMatches:
    """A case with just this number or reference comes first. The rest are the latest that mention every word."""
    named = Customer.objects.visible_to(user).filter(_names_customer(text) | matching_contact(text, user=user))
    customers = list(named.order_by("is_sample", "name", "pk")[: SHOWN + 1])
    visible = Case.objects.visible_to(user).with_approved_terms().select_related("customer").order_by("-pk")
    theirs = customers if len(customers) <= SHOWN else named  # If those are all, they need not be searched again.
    cases = list(dict.fromkeys([*_exactly(visible, text), *_mentioning(visible, text, theirs)]))
    return SearchMatches(customers[:SHOWN], cases[:SHOWN], has_more=max(len(customers), len(cases)) > SHOWN)


def _names_customer(text: str) -> Q:
    """The words may come in any order, so "Okafor, Ada" finds the owner Ada Okafor."""
    words = [
        Q(name__mentions=word) | Q(trading_name__mentions=word) | Q(owners__mentions=word)
        for word in re.sub("[,'\u2019]", " ", text).split() or [text]
    ]
    return Q(*words) | Q(abn=text.replace(" ", ""))


def _exactly(cases: QuerySet[Case], text: str) -> list[Case]:
    number = CASE_NUMBER.fullmatch(text)
    referenced = cases.exclude(application_id="").filter(application_id=text)
    receipted = cases.filter(receipts__number=text.upper())
    return [*referenced, *receipted, *(cases.filter(pk=number[1]) if number else ())]


def _mentioning(cases: QuerySet[Case], text: str, customers: Iterable[Customer]) -> QuerySet[Case]:
    found = cases.filter(Q(application_id__mentions=text) | Q(broker__mentions=text) | Q(customer__in=customers))
    # In order of id, SQLite would read whole rows, and not the index of their summaries.
    return cases.filter(pk__in=list(found.order_by("-created_at", "-pk").values_list("pk", flat=True)[: SHOWN + 1]))
