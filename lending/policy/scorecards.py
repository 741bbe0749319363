"""Which scorecard is in use."""

from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version
from transactions.ledger.models import Customer


def live_scorecard(*, sample: bool) -> ModelVersion | None:
    return live_version(ModelVersion.Kind.SCORECARD, sample=sample)


def live_scorecard_for(customer: Customer) -> ModelVersion | None:
    return live_scorecard(sample=customer.is_sample)


def scorecard_of(version: ModelVersion | None) -> Scorecard:
    return Scorecard.from_bytes(read_version(version)) if version else DEFAULT_SCORECARD
