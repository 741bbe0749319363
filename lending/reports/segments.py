"""The sets of cases that reports count. A figure and the list that it opens share one condition, so they agree."""

from typing import NamedTuple

from django.db.models import F, Q

from lending.cases.models import Case


class CaseSegment(NamedTuple):
    title: str
    condition: Q


DECIDED, UNDECIDED = Q(digest__isnull=False), Q(digest__isnull=True)
APPROVED, DECLINED = Q(digest__verdict="approve"), Q(digest__verdict="decline")
FOLLOWED = Q(digest__verdict=F("digest__recommendation"))
OVERRIDDEN = DECIDED & (~FOLLOWED | Q(digest__rests_on_own_acts=True))
IS_LOAN = Q(status=Case.Status.APPROVED)
PAID_OUT = IS_LOAN & Q(offer_status__in=Case.PAID_OUT)
DEFAULTED = Q(outcome=Case.Outcome.DEFAULTED)

SEGMENTS = {
    "all": CaseSegment("Cases", Q(pk__isnull=False)),
    "open": CaseSegment("Open", UNDECIDED & Q(status__in=Case.OPEN)),
    "withdrawn": CaseSegment("Withdrawn", UNDECIDED & Q(status=Case.Status.WITHDRAWN)),
    "imported": CaseSegment("Imported loans", UNDECIDED & IS_LOAN),
    "decided": CaseSegment("Decided", DECIDED),
    "approved": CaseSegment("Approved", APPROVED),
    "declined": CaseSegment("Declined", DECLINED),
    "overridden": CaseSegment("Overrides", OVERRIDDEN),
    "approved_against": CaseSegment("Approved against policy", APPROVED & Q(digest__recommendation="decline")),
    "declined_against": CaseSegment("Declined against policy", DECLINED & Q(digest__recommendation="approve")),
    "referred": CaseSegment("On a referral", Q(digest__recommendation="refer")),
    "own_changes": CaseSegment("On own changes", FOLLOWED & Q(digest__rests_on_own_acts=True)),
    "overridden_defaulted": CaseSegment("Overrides that defaulted", OVERRIDDEN & DEFAULTED),
    "offered": CaseSegment(
        "Offers not yet settled", IS_LOAN & Q(offer_status__in=[Case.OfferStatus.OFFERED, Case.OfferStatus.ACCEPTED])
    ),
    "loans": CaseSegment("Loans", PAID_OUT),
    "running": CaseSegment("Running", PAID_OUT & Q(outcome="")),
    "in_arrears": CaseSegment("In arrears", PAID_OUT & Q(outcome="", missed_repayments__gt=0)),
    "ended": CaseSegment("Ended", PAID_OUT & ~Q(outcome="")),
    "repaid": CaseSegment("Repaid", PAID_OUT & Q(outcome=Case.Outcome.REPAID)),
    "defaulted": CaseSegment("Defaulted", PAID_OUT & DEFAULTED),
}
