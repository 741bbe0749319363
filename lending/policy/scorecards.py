"""Which scorecard is in use."""

from collections.abc import Iterable

from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.models import Account, Customer


def live_scorecard(*, sample: bool) -> ModelVersion | None:
    return live_version(ModelVersion.Kind.SCORECARD, sample=sample)


def live_scorecard_for(customer: Customer, *, left_out: Iterable[Account] = ()) -> ModelVersion | None:
    """None, for the default points, if it was fitted in another currency."""
    version = live_scorecard(sample=customer.is_sample)
    if version and is_foreign(version, (one.currency for one in {*customer.accounts.all()} - {*left_out})):
        return None
    return version


def currency_of(version: ModelVersion | None) -> str | None:
    """None for the default points, which suit any."""
    return version.settings.get("currency") if version else None


def is_foreign(version: ModelVersion | None, currencies: Iterable[str]) -> bool:
    """Whether the scorecard was fitted in none of `currencies`. Some of its features are amounts."""
    theirs = set(currencies)
    fitted_in = currency_of(version)
    return bool(fitted_in and theirs and fitted_in not in theirs)


def scorecard_of(version: ModelVersion | None) -> Scorecard:
    return Scorecard.from_bytes(read_version(version)) if version else DEFAULT_SCORECARD
