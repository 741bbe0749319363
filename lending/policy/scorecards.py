"""Which scorecard is in use."""

from collections.abc import Iterable

from django.conf import settings

from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.models import Account, Customer


def live_scorecard(*, sample: bool) -> ModelVersion | None:
    return live_version(ModelVersion.Kind.SCORECARD, sample=sample)


def live_scorecard_for(customer: Customer, *, left_out: Iterable[Account] = ()) -> ModelVersion | None:
    """None, for the default points, if it was fitted in another currency. Some of its features are amounts."""
    version = live_scorecard(sample=customer.is_sample)
    if version and (currency := version.settings.get("currency")):
        theirs = {account.currency or settings.CURRENCY for account in {*customer.accounts.all()} - {*left_out}}
        return None if theirs and currency not in theirs else version
    return version


def scorecard_of(version: ModelVersion | None) -> Scorecard:
    return Scorecard.from_bytes(read_version(version)) if version else DEFAULT_SCORECARD
