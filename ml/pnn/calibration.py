"""Validation folds, and the held-out batches on which the kernel's widths are fitted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
import torch

from ml.features.hashing import NOTHING, Distinct, Indices, combine, keys_of
from ml.features.text import WORD
from ml.pnn.fitted_model import FittedModel
from ml.pnn.kernel_inputs import KernelInputs, kernel_inputs
from ml.pnn.patterns import LabelledInputs
from ml.pnn.profiles import CounterpartyCounts

REAL_ROWS, SIMULATED_ROWS = 12_000, 1_500
LATER_SHARE = 0.15
# A customer with more of the rows than this is never held out whole.
LARGEST_SPARE_SHARE = 0.3
# How often a simulated row has a word swapped for another, a new counterparty, and a field that enrichment missed.
SWAPPED_WORDS, STRANGERS, MISSED_FIELDS = 0.15, 0.5, 0.25


class HeldOutBatch(NamedTuple):
    batch: KernelInputs
    truth: torch.Tensor
    simulated: bool


def folds(labelled: LabelledInputs, random: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """Rows to fit and rows to hold out: later ones, and all of some customers', as the model will meet both."""
    inputs, size = labelled.inputs, len(labelled)
    count, step, parts = (1, 0.0, 8) if size > 10_000 else (3, LATER_SHARE, 5) if size > 2_000 else (5, 0.1, 5)
    position = np.empty(size)
    for rows in (np.flatnonzero(labelled.simulated), np.flatnonzero(~labelled.simulated)):
        position[rows[np.argsort(inputs.day[rows], kind="stable")]] = np.arange(1, len(rows) + 1) / max(len(rows), 1)
    customers = Distinct(inputs.keys["customer"])
    customer = customers.number[inputs.subject]
    part = random.permutation(len(customers))[customer] % parts
    spare = np.bincount(customer)[customer] < LARGEST_SPARE_SHARE * size
    for fold in range(count):
        away, end = (part == fold) & spare, 1 - step * fold
        earlier = position <= end - LATER_SHARE
        fitted, held = np.flatnonzero(earlier & ~away), np.flatnonzero(~earlier & (position <= end) | away)
        if len(fitted) and len(held):
            yield fitted, held


def held_out_batches(
    model: FittedModel, held: LabelledInputs, share: float, random: np.random.Generator
) -> Iterator[HeldOutBatch]:
    """Kernel inputs for a sample of the `held` rows. `share` is this fold's part of the whole validation sample."""
    history = CounterpartyCounts.of_rows(held.inputs)
    for simulated, size in ((False, REAL_ROWS), (True, SIMULATED_ROWS)):
        sample = _varied_sample(held.take(np.flatnonzero(held.simulated == simulated)), int(size * share), random)
        if simulated and len(sample):
            sample = _disguised(sample, random)
        for rows, batch in kernel_inputs(model, sample.inputs, model.own_index, history):
            yield HeldOutBatch(batch, torch.as_tensor(sample.category[rows], device=model.config.device), simulated)


def _varied_sample(held: LabelledInputs, size: int, random: np.random.Generator) -> LabelledInputs:
    """Down-weight big customers and repeated wordings, or a few of them would decide every width."""
    subject = held.inputs.subject
    crowding = np.sqrt(np.bincount(subject)[subject] * Distinct(held.inputs.keys["customer"][subject]).totals())
    return held.take(np.argsort(random.exponential(crowding))[:size])


def _disguised(sample: LabelledInputs, random: np.random.Generator) -> LabelledInputs:
    """A simulator repeats its own wording, so its rows as they are would teach overconfidence on real statements."""
    inputs, count = sample.inputs, sample.inputs.subjects
    texts = inputs.text.str.extract_all(WORD).to_list()
    pool = [word for words in texts for word in words]
    swaps = iter(random.permutation(pool).tolist())
    text = pl.Series(
        [" ".join(next(swaps) if random.random() < SWAPPED_WORDS else w for w in words) for words in texts]
    )
    stranger = random.random(count) < STRANGERS
    keys = {
        name: np.where(stranger, combine(inputs.keys[name], 0), inputs.keys[name]) for name in ("party", "counterparty")
    }
    for name in ("kind", "channel", "tag"):
        keys[name] = np.where(random.random(count) < MISSED_FIELDS, np.uint64(NOTHING), inputs.keys[name])
    keys["text"] = keys_of(text)
    return replace(sample, inputs=replace(inputs, text=text, keys=inputs.keys | keys))
