from datetime import timedelta

from django.utils import timezone

from core.jobs.registry import task
from core.jobs.runner import Run
from lending.cases.models.decisions import JOINED_SNAPSHOTS
from lending.cashflow.missing_data import spoken
from lending.offers import notices
from lending.offers.models import LoanOffer
from lending.offers.workflow import lapse_if_expired

REMIND_BEFORE = timedelta(days=3)


@task("offers.follow_expiry", "Lapsing expired offers", every=timedelta(hours=1))
def follow_expiry(run: Run) -> None:
    """Lapse each offer whose last day has passed, and warn once of each that is about to."""
    for offer in LoanOffer.objects.live().select_related("decision").defer("letter", *JOINED_SNAPSHOTS):
        if offer.has_expired:
            with run.atomic():
                lapse_if_expired(offer)
        elif not offer.is_reminded and offer.last_day <= timezone.localdate() + REMIND_BEFORE:
            unreminded = LoanOffer.objects.filter(pk=offer.pk, status=offer.status, is_reminded=False)
            with run.atomic():
                if unreminded.update(is_reminded=True):
                    news = f"lapses after {spoken(offer.last_day)} unless it is {offer.next_status}"
                    notices.tell_of(offer, news, by=None)
