"""Validation folds, and the held-out batches on which the kernel's widths are fitted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from ml.features.hashing import Distinct, Indices
from ml.pnn.fitted_model import FittedModel
from ml.pnn.kernel_inputs import KernelInputs, kernel_inputs
from ml.pnn.patterns import LabelledInputs
from ml.pnn.profiles import CounterpartyCounts

HELD_OUT_ROWS = 12_000
LATER_SHARE = 0.15
# A customer with more of the rows than this is never held out whole.
LARGEST_SPARE_SHARE = 0.3


class HeldOutBatch(NamedTuple):
    batch: KernelInputs
    truth: torch.Tensor


def folds(labelled: LabelledInputs, random: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """Rows to fit and rows to hold out: later ones, and all of some customers', as the model will meet both.

    Simulated rows are never held out. A simulator repeats itself, so they would teach overconfidence.
    """
    inputs, real = labelled.inputs, np.flatnonzero(~labelled.simulated)
    size = len(labelled)
    count, step, parts = (1, 0.0, 8) if size > 10_000 else (3, LATER_SHARE, 5) if size > 2_000 else (5, 0.1, 5)
    position = np.zeros(size)
    position[real[np.argsort(inputs.day[real], kind="stable")]] = np.arange(1, len(real) + 1) / max(len(real), 1)
    customers = Distinct(inputs.keys["customer"])
    customer = customers.number[inputs.subject]
    part = random.permutation(len(customers))[customer] % parts
    spare = (np.bincount(customer)[customer] < LARGEST_SPARE_SHARE * len(real)) & ~labelled.simulated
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
    sample = _varied_sample(held, int(HELD_OUT_ROWS * share), random)
    for rows, batch in kernel_inputs(model, sample.inputs, model.own_index, history):
        yield HeldOutBatch(batch, torch.as_tensor(sample.category[rows], device=model.config.device))


def _varied_sample(held: LabelledInputs, size: int, random: np.random.Generator) -> LabelledInputs:
    """Down-weight big customers and repeated wordings, or a few of them would decide every width."""
    subject = held.inputs.subject
    crowding = np.sqrt(np.bincount(subject)[subject] * Distinct(held.inputs.keys["customer"][subject]).totals())
    return held.take(np.argsort(random.exponential(crowding))[:size])
