"""Explaining many rows at once, and reading the explanations back."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from core.db import bulk
from core.db.batched_writes import Atomic
from explanations.examples import Origin
from explanations.model_inputs import batched_inputs
from explanations.models import StoredExplanation
from explanations.reasons import reason_in_force
from explanations.row_explanation import LETTERS
from ml.explainers.reasons import reason_for
from ml.pnn.results import Evidence, Explanation, WordEffect
from transactions.ledger.categories import category_names
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Transaction

ROWS_PER_BATCH, STORED_EVIDENCE = 500, 10


def explain_rows(rows: QuerySet[Transaction], *, atomic: Atomic, progress: Callable[[float, str], None]) -> int:
    """Store an explanation of each row in place of any earlier one, and return how many there were."""
    total, done = rows.count(), 0
    for version, query in batched_inputs(rows):
        for batch in query.rows.iter_slices(ROWS_PER_BATCH):
            data = [json.dumps(_serialise(explanation)) for explanation in query.about(batch).explain()]
            stored = batch.select(transaction_id="id", version_id=version.pk, created_at=timezone.now())
            with atomic():
                StoredExplanation.objects.filter(pk__in=batch["id"].to_list()).delete()
                still_there = bulk.load(Transaction.objects.filter(pk__in=batch["id"].to_list()), transaction_id="id")
                stored = stored.with_columns(explanation=pl.Series(data)).join(still_there, on="transaction_id")
                bulk.insert(StoredExplanation, stored, skip_existing=True)
            done += len(batch)
            progress(min(done / total, 1), f"Explained {done:,} of {total:,} rows…")
    return done


def load_explanations(stored: Sequence[StoredExplanation]) -> Iterator[tuple[dict[str, Any], Explanation]]:
    """Yield each stored explanation with its row, which also has `reason`, `applicant_reason` and `version`."""
    names = category_names()
    rows = load_rows(Transaction.objects.filter(pk__in=[each.pk for each in stored]), "source", "currency")
    by_id = rows.with_columns(words=pl.col("text").str.extract_all(f"[{LETTERS}]+")).rows_by_key("id", named=True)
    for each in stored:
        for row in by_id.get(each.pk, ()):
            explanation = _deserialise(each.explanation, row["words"])
            reason = reason_in_force(row["source"], names[row["category"]], reason_for(explanation, row, names))
            facts = {"id": each.pk, "reason": reason.bookkeeper, "applicant_reason": reason.applicant}
            yield row | facts | {"version": each.version.number, "explained_at": each.created_at}, explanation


def _serialise(explanation: Explanation) -> dict[str, Any]:
    """Convert to compact JSON that holds no customer text.

    Words are stored as their effects alone. Evidence beyond the top few items is pooled, so that weights and counts
    still add up.
    """
    pools: dict[tuple[object, ...], list[Evidence]] = defaultdict(list)
    for voter in explanation.evidence[STORED_EVIDENCE:]:
        pools[Origin.of(voter), voter.category, voter.same_counterparty].append(voter)
    voters = [
        _pooled(pool) for pool in (*([voter] for voter in explanation.evidence[:STORED_EVIDENCE]), *pools.values())
    ]
    return vars(explanation) | {"evidence": voters, "words": [effect for _, effect in explanation.words]}


def _pooled(voters: list[Evidence]) -> dict[str, Any]:
    weight, count = sum(voter.weight for voter in voters), sum(voter.count for voter in voters)
    return asdict(replace(voters[0], weight=weight, count=count, label_ids=voters[0].label_ids[:1]))


def _deserialise(data: dict[str, Any], words: list[str]) -> Explanation:
    evidence = [Evidence(**voter | {"label_ids": tuple(voter["label_ids"])}) for voter in data["evidence"]]
    return replace(Explanation(**data), evidence=evidence, words=list(map(WordEffect, words, data["words"])))
