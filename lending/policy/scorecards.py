"""Which scorecard is in use."""

from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import read_version


def live_scorecard(*, sample: bool) -> ModelVersion | None:
    return live_version(ModelVersion.Kind.SCORECARD, sample=sample)


def scorecard_of(version: ModelVersion | None) -> Scorecard:
    return Scorecard.from_bytes(read_version(version)) if version else DEFAULT_SCORECARD
