"""The full explanation of one stored row, for its panel and for the API."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl
from django.contrib.auth.models import User

from explanations.examples import MIN_WEIGHT, Origin, Vote, votes_with_examples
from explanations.model_inputs import inputs_for
from ml.enrichment.text import clean_text
from ml.explainers.reasons import Reason, near_tie, reason_for
from ml.pnn.results import Explanation, WordEffect
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import category_names
from transactions.ledger.models import Transaction

# In log-odds: the effects at which a word's highlight starts, and then deepens.
STRENGTHS = (0.1, 0.5, 1.5)
MAX_SUPPORTERS, MAX_OPPONENTS = 5, 3
LETTERS = r"\p{L}\p{M}\p{N}#"


class TextSpan(NamedTuple):
    """A stretch of a description, with how far it raised the log-odds of the model's answer."""

    text: str
    effect: float = 0

    @property
    def strength(self) -> int:
        return sum(abs(self.effect) >= step for step in STRENGTHS)


@dataclass(frozen=True)
class RowExplanation:
    version: ModelVersion
    explanation: Explanation
    reason: Reason
    near_tie: str | None
    spans: list[TextSpan]
    supporters: list[Vote]
    opponents: list[Vote]
    origins: dict[Origin, float]

    @classmethod
    def of(cls, row: Transaction, *, user: User, every_vote: bool = False) -> Self:
        version, query = inputs_for(row)
        (explanation,) = query.explain()
        examples = [
            voter for voter in explanation.evidence if voter.label_ids or every_vote or voter.weight >= MIN_WEIGHT
        ]
        agree = [voter for voter in examples if voter.category == explanation.category]
        differ = [voter for voter in examples if voter.category != explanation.category]
        sides = [agree, differ] if every_vote else [agree[:MAX_SUPPORTERS], differ[:MAX_OPPONENTS]]
        supporters, opponents = votes_with_examples(sides, user=user)
        origins: dict[Origin, float] = defaultdict(float)
        for voter in explanation.evidence:
            origins[Origin.of(voter)] += voter.weight
        return cls(
            version=version,
            explanation=explanation,
            reason=reason_for(explanation, query.rows.row(0, named=True), category_names()),
            near_tie=near_tie(explanation),
            spans=highlight_words(row.description, explanation.words),
            supporters=supporters,
            opponents=opponents,
            origins={origin: origins[origin] for origin in Origin if origin in origins},
        )


def highlight_words(description: str, words: list[WordEffect]) -> list[TextSpan]:
    """Split the original `description` into spans, giving each word that the model used its effect."""
    pieces = pl.Series([description]).str.extract_all(f"[{LETTERS}]+|[^{LETTERS}]+")[0]
    waiting, spans = deque(words), []
    for piece, cleaned in zip(pieces, clean_text(pieces), strict=True):
        is_read = waiting and waiting[0].word == cleaned
        spans.append(TextSpan(piece, waiting.popleft().effect if is_read else 0))
    return spans
