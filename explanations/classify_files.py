"""Classifying a file or an application document with the live model, storing nothing."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from django.contrib.auth.models import User
from numpy.typing import NDArray

from core.errors import InputError
from explanations.examples import top_evidence, votes_with_examples
from ml.explainers.inputs import ModelQuery
from ml.explainers.reasons import reason_for
from ml.pnn.results import Explanation, Prediction
from transactions.formats.reading import Reading
from transactions.imports.enrich_files import enrich_readings
from transactions.imports.fingerprints import shas_of
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import category_names

DECIMAL_PLACES = 6
EXPLAIN_BATCH_SIZE = 2_000
MAX_EXPLAINED_PER_REQUEST = 20_000


@dataclass(frozen=True)
class ClassifiedFile:
    """The live model's predictions for one file's rows, in the file's order."""

    application: str | None
    version: ModelVersion
    query: ModelQuery
    prediction: Prediction

    @classmethod
    def from_reading(cls, reading: Reading) -> Self:
        version = live_classifier_version()
        rows = enrich_readings(reading).sort("line", maintain_order=True)
        query = ModelQuery(classifier_of(version), rows, history=rows)
        return cls(reading.application.id if reading.application else None, version, query, query.predict())

    def table(self, *, explain: bool) -> pl.DataFrame:
        columns = self.query.rows.select("line", "date", "amount", "description")
        predictions = columns.with_columns(
            self.prediction.category, confidence=self._rounded_probabilities().max(axis=1)
        )
        if not explain:
            return predictions
        reasons = [reason for batch in self._batches() for reason in _reasons(batch, batch.explain())]
        return predictions.with_columns(reason=pl.Series(reasons, dtype=pl.String))

    def document(self, *, explain: bool, user: User | None) -> str:
        """The answer as JSON. Evidence from customers that `user` may not see is masked."""
        rows, shares = self.query.rows, self._rounded_probabilities()
        confidence = shares.max(axis=1)
        predictions = pl.DataFrame(
            {
                "Sha": shas_of(rows, account=["customer"]),
                "FinalClassification": self.prediction.category,
                "Confidence": confidence,
            }
        )
        # Each direction has keys of its own, so each is written apart and the rows are then put back in order.
        entries = pl.repeat("", len(rows), eager=True)
        signs = rows["amount"].sign().to_numpy()
        for sign in np.unique(signs).tolist():
            places = np.flatnonzero(signs == sign)
            allowed = np.flatnonzero(self.query.classifier.model.config.allowed[sign + 1])
            keys = {self.prediction.categories[column].lower(): shares[places, column] for column in allowed}
            entries.scatter(places, predictions[places].hstack(pl.DataFrame(keys)).to_struct().struct.json_encode())
        if explain:
            explained = [entry for batch in self._batches() for entry in _explained(batch, user)]
            texts = [
                _explanation_json(entry, value) for entry, value in zip(explained, confidence.tolist(), strict=True)
            ]
            entries = entries.str.head(-1) + ',"Explanation":' + pl.Series(texts, dtype=pl.String) + "}"
        head = json.dumps({"ApplicationId": self.application, "ModelVersion": str(self.version.number)})
        return f'{head[:-1]}, "Transactions": [{",".join(entries.to_list())}]}}'

    def _rounded_probabilities(self) -> NDArray[np.float64]:
        """Shape (n_rows, n_categories). Each row's largest value absorbs the rounding error, so that it sums to 1."""
        probabilities = self.prediction.probabilities
        units: NDArray[np.float64] = np.floor(probabilities.astype(np.float64) * 10**DECIMAL_PLACES)
        units[np.arange(len(units)), probabilities.argmax(axis=1)] += 10**DECIMAL_PLACES - units.sum(axis=1)
        units /= 10**DECIMAL_PLACES
        return units

    def _batches(self) -> list[ModelQuery]:
        return [self.query.about(rows) for rows in self.query.rows.iter_slices(EXPLAIN_BATCH_SIZE) if len(rows)]


def check_explainable(reading: Reading) -> None:
    if len(reading.rows) > MAX_EXPLAINED_PER_REQUEST:
        raise InputError(f"One request can explain {MAX_EXPLAINED_PER_REQUEST:,} rows. Send the rest in another.")


def _reasons(batch: ModelQuery, explanations: list[Explanation]) -> list[str]:
    names, rows = category_names(), batch.rows.iter_rows(named=True)
    return [reason_for(explanation, row, names).bookkeeper for explanation, row in zip(explanations, rows, strict=True)]


def _explained(batch: ModelQuery, user: User | None) -> list[dict[str, Any]]:
    explanations = batch.explain()
    row_votes = votes_with_examples([top_evidence(explanation.evidence) for explanation in explanations], user=user)
    return [
        {
            "reason": reason,
            "base": explanation.base,
            "groups": {group: round(value, DECIMAL_PLACES) for group, value in explanation.groups.items()},
            "evidence": [
                {
                    "description": vote.example.description,
                    "category": vote.category,
                    "weight": round(vote.weight, DECIMAL_PLACES),
                    "origin": vote.origin,
                    "labels": vote.count,
                    "amount_band": vote.example.amount_band,
                }
                for vote in votes
            ],
        }
        for explanation, reason, votes in zip(explanations, _reasons(batch, explanations), row_votes, strict=True)
    ]


def _explanation_json(entry: dict[str, Any], confidence: float) -> str:
    """Serialise an explanation. The base absorbs the groups' rounding error, so that they sum to the confidence."""
    return json.dumps(
        entry | {"base": round(confidence - sum(entry["groups"].values()), DECIMAL_PLACES)}, ensure_ascii=False
    )
