"""Which case a mail may belong to. Its sender may be forged, so this is only ever a suggestion."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import F, Q, QuerySet, Value

from lending.cases.models import Case
from lending.intake.models import Mail
from lending.intake.models.links import OPEN_TO_APPLICANT
from transactions.ledger.models import Customer

MAX_SUGGESTED = 5
_CASE_NUMBER = re.compile(r"\bcase\s+#?([0-9]{1,18})\b", re.IGNORECASE)
_REFERENCE = re.compile(r"[\w/-]*\d[\w/-]*")


class SuggestedCase(NamedTuple):
    case: Case
    reasons: list[str]


def suggest_cases(mail: Mail) -> list[SuggestedCase]:
    """The cases that the mail may belong to, those with the most reasons first."""
    cases = Case.objects.filter(status__in=OPEN_TO_APPLICANT, outcome="", customer__is_sample=False)
    reasons: dict[Case, list[str]] = {}
    for reason, found in _clues(mail, cases.select_related("customer").order_by("-pk")):
        for case in found.distinct()[:MAX_SUGGESTED]:
            reasons.setdefault(case, []).append(reason)
    ranked = sorted(reasons.items(), key=lambda pair: -len(pair[1]))
    return [SuggestedCase(*pair) for pair in ranked[:MAX_SUGGESTED]]


def _clues(mail: Mail, cases: QuerySet[Case]) -> Iterator[tuple[str, QuerySet[Case]]]:
    if mail.quoted_link_id:
        yield "It quotes this case's link", cases.filter(links=mail.quoted_link_id)
    references = cases.exclude(application_id="").filter(application_id__in=_REFERENCE.findall(mail.subject))
    yield "Its subject has this case's reference", references
    yield "Its subject has this case's number", cases.filter(pk__in=_CASE_NUMBER.findall(mail.subject))
    if mail.holder:
        named = Q(customer__in=Customer.objects.called(mail.holder, or_trading_as=True))
        yield "Its statements are in this customer's name", cases.filter(named)
    if mail.sender:
        # A broker writes about many businesses, so their address alone points to no case.
        yield (
            "Its sender is the applicant's contact",
            cases.filter(contacts__email=mail.sender, contacts__role="applicant"),
        )
    if mail.subject:
        in_subject = Q(subject__icontains=F("customer__name"))
        yield "Its subject names this customer", cases.alias(subject=Value(mail.subject)).filter(in_subject)
