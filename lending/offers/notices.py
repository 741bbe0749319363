"""Who is told what about an offer."""

from django.contrib.auth.models import User
from django.urls import reverse

from core.notifications.inbox import mark_read, notify
from core.notifications.models import Notice
from lending.offers.controls import eligible_settlers
from lending.offers.models import LoanOffer


def tell_of(offer: LoanOffer, news: str, *, by: User | None, also: User | None = None) -> None:
    """Tell whoever has the case, and whoever issued the offer. `news` is mailed, so it holds no customer's text."""
    case = offer.case
    text, url = f"The offer to {case.customer} in {case} {news}.", reverse("offers:case", args=[case.pk])
    notify([case.assignee, offer.issued_by, also], text, url, about=case, by=by, mail=f"The offer in {case} {news}")


def ask_to_settle(offer: LoanOffer, *, by: User) -> None:
    """Ask those who may settle the offer to do so, if it is ready. If it no longer is, stop asking."""
    if offer.status != LoanOffer.Status.ACCEPTED or offer.conditions.open().exists():
        withdraw_requests(offer)
        return
    case = offer.case
    text, mail = f"The loan to {case.customer} in {case} is ready to settle.", f"{case} is ready to settle"
    notify(eligible_settlers(offer), text, _settle_url(offer), about=case, by=by, mail=mail)


def withdraw_requests(offer: LoanOffer) -> None:
    mark_read(Notice.objects.filter(url=_settle_url(offer)))


def _settle_url(offer: LoanOffer) -> str:
    return f"{reverse('offers:case', args=[offer.case_id])}#settle"
