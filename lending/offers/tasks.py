from datetime import timedelta

from django.utils import timezone

from core.jobs.registry import task
from core.jobs.runner import Run
from lending.cashflow.missing_data import spoken
from lending.offers import notices
from lending.offers.models import LoanOffer
from lending.offers.workflow import lapse_if_expired

REMIND_BEFORE = timedelta(days=3)


@task("offers.follow_expiry", "Lapsing expired offers", every=timedelta(hours=1))
def follow_expiry(run: Run) -> None:
    """Lapse each offer whose last day has passed, and warn once of each that is about to."""
    today, waiting = timezone.localdate(), LoanOffer.objects.filter(status=LoanOffer.Status.OFFERED).defer("letter")
    for offer in waiting.filter(expires_on__lt=today):
        with run.atomic():
            lapse_if_expired(offer)
    unreminded = waiting.filter(expires_on__lte=today + REMIND_BEFORE, is_reminded=False)
    for offer in unreminded:
        with run.atomic():
            if unreminded.filter(pk=offer.pk).update(is_reminded=True):
                notices.tell_of(offer, f"lapses after {spoken(offer.expires_on)} unless it is accepted", by=None)
