"""Exact explanations of predictions: Shapley values, votes and word effects, all from the `VoteGame`."""

import numpy as np
import torch
from numpy.typing import NDArray

from ml.features.groups import FEATURES
from ml.features.hashing import Indices
from ml.features.sparse import Matrix
from ml.pnn.fitted_model import FittedModel
from ml.pnn.kernel import Widths
from ml.pnn.kernel_inputs import KernelInputs
from ml.pnn.results import Evidence, Explanation, WordEffect
from ml.pnn.shapley import VoteGame

MOST_LABEL_IDS = 200


def explanations(model: FittedModel, widths: Widths, batch: KernelInputs, rows: Indices) -> list[Explanation]:
    game = VoteGame.of(batch, rows, widths, model.config)
    count = len(game.features)
    logits = game.logits(torch.cat([torch.ones(1, count), 1 - torch.eye(count)]))
    probabilities, chosen = logits[:, 0].softmax(1), logits[:, 0].argmax(1)
    odds = _log_odds(logits, chosen)
    falls = (odds[:, :1] - odds[:, 1:]).tolist()
    base, values = game.shapley()
    evidence = _evidence(game, batch)
    words = _word_effects(model, widths, batch, rows, logits[:, 0])
    possible = logits[:, 0].isfinite().tolist()
    return [
        Explanation(
            category=game.categories[category],
            confidence=shares[category],
            probabilities={name: p for name, p, can in zip(game.categories, shares, possible[i], strict=True) if can},
            unfamiliar=bool(batch.unfamiliar[rows[i]]),
            base=float(base[i, category]),
            groups=dict(zip(game.groups, values[i, :, category].tolist(), strict=True)),
            features={
                name: fall for name, fall in zip(game.features, falls[i], strict=True) if FEATURES[name] in game.groups
            },
            evidence=evidence[i],
            words=words[i],
        )
        for i, (category, shares) in enumerate(zip(chosen.tolist(), probabilities.tolist(), strict=True))
    ]


def _log_odds(logits: torch.Tensor, category: torch.Tensor) -> torch.Tensor:
    """For logits of rows x cases x categories. A category with no votes, or no rival, is held to a finite figure."""
    column = category[:, None, None].expand(-1, logits.shape[1], 1)
    return (logits.gather(2, column).squeeze(2) - logits.scatter(2, column, -torch.inf).logsumexp(2)).clamp(-50, 50)


def _evidence(game: VoteGame, batch: KernelInputs) -> list[list[Evidence]]:
    shares, backgrounds = game.shares()
    evidence = [
        [Evidence("background", name, weight) for name, weight in zip(game.categories, row, strict=True) if weight]
        for row in backgrounds.tolist()
    ]
    for own, index in ((True, batch.own.index), (False, batch.shared.index)):
        voters = np.flatnonzero(game.own == own)
        pattern = game.pattern[voters]
        columns: tuple[NDArray[np.generic], ...] = (
            game.row.numpy()[voters],
            index.patterns.category[pattern],
            shares[voters],
            index.first_label[pattern],
            index.patterns.count[pattern],
            game.same_counterparty[voters],
        )
        for row, category, weight, first, count, same in zip(*(column.tolist() for column in columns), strict=True):
            ids = tuple(index.patterns.label_ids[first : first + min(count, MOST_LABEL_IDS)].tolist())
            evidence[row].append(
                Evidence("own" if own else "shared", game.categories[category], weight, ids, count, same)
            )
    return [sorted(found, key=lambda item: -item.weight) for found in evidence]


def _word_effects(
    model: FittedModel, widths: Widths, batch: KernelInputs, rows: Indices, logits: torch.Tensor
) -> list[list[WordEffect]]:
    """Each word's part in the learned scores, with half of each pair that it is in, as a change of log-odds."""
    subject = batch.inputs.subject[rows]
    texts, text = batch.encoded.texts, batch.encoded.text[subject]
    words, device = texts.words, model.config.device
    singles, pairs = texts.text_words[text], texts.text_pairs[text]
    sizes = words.sizes[text]
    row = np.repeat(np.arange(len(rows)), sizes)
    weights = widths.of_scores(batch)[subject[row]]

    parts = Matrix(texts.word_grams[singles.indices], device) @ model.weights["words"]
    parts *= (widths.tensor(singles.data) * weights[:, batch.terms.index("words")])[:, None]
    opens = np.flatnonzero(row[1:] == row[:-1])
    halves = widths.tensor(pairs.data) * weights[opens, batch.terms.index("word_pairs")] / 2
    for place in (opens, opens + 1):
        parts[place] += model.weights["word_pairs"][pairs.indices] * halves[:, None]

    parts = torch.nn.functional.pad(parts.double().cpu(), (0, logits.shape[1] - parts.shape[1]))
    odds = _log_odds(torch.stack([logits[row], logits[row] - parts], dim=1), logits.argmax(1)[row])
    effects = list(
        map(WordEffect, [words.spellings[word] for word in singles.indices], (odds[:, 0] - odds[:, 1]).tolist())
    )
    return [effects[end - size : end] for end, size in zip(sizes.cumsum(), sizes, strict=True)]
