"""Which scorecard is in use."""

from collections.abc import Iterable, Iterator

from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.models import Account, Customer


def live_scorecard(*, sample: bool) -> ModelVersion | None:
    return live_version(ModelVersion.Kind.SCORECARD, sample=sample)


def live_scorecard_in(currencies: Iterable[str], *, sample: bool) -> ModelVersion | None:
    """None, for the default points, if it was fitted in another currency."""
    version = live_scorecard(sample=sample)
    return None if is_foreign(version, currencies) else version


def live_scorecard_for(customer: Customer, *, left_out: Iterable[Account] = ()) -> ModelVersion | None:
    return live_scorecard_in(_currencies_of(customer, left_out), sample=customer.is_sample)


def _currencies_of(customer: Customer, left_out: Iterable[Account]) -> Iterator[str]:
    """A generator, so that the accounts are read only if a fitted scorecard is live."""
    yield from (one.currency for one in {*customer.accounts.all()} - {*left_out})


def currency_of(version: ModelVersion | None) -> str | None:
    """None for the default points, which suit any."""
    return version.settings.get("currency") if version else None


def is_foreign(version: ModelVersion | None, currencies: Iterable[str]) -> bool:
    """Whether the scorecard was fitted in none of `currencies`. Some of its features are amounts."""
    fitted_in = currency_of(version)
    return bool(fitted_in and (theirs := set(currencies)) and fitted_in not in theirs)


def scorecard_of(version: ModelVersion | None) -> Scorecard:
    return Scorecard.from_bytes(read_version(version)) if version else DEFAULT_SCORECARD
