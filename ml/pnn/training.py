"""Training: fit the kernel's widths on held-out rows, which is also the calibration, then learn from every row."""

from collections.abc import Callable, Mapping
from dataclasses import fields

import numpy as np
import torch
from numpy.typing import NDArray

from ml.pnn.calibration import HeldOutBatch, folds, held_out_batches
from ml.pnn.fitted_model import FittedModel, ModelConfig
from ml.pnn.kernel import Widths, logits
from ml.pnn.lbfgs import minimise
from ml.pnn.patterns import LabelledInputs
from ml.pnn.starter_widths import starter_widths

Progress = Callable[[float, str], object]

SIGNS: Mapping[str, tuple[bool, bool, bool]] = {
    "out": (True, True, False),
    "in": (False, True, True),
    "either": (True, True, True),
}
# How many held-out rows' worth of evidence it takes to move each kind of width from its usual value.
PULL = {"sharpness": 8.0, "term_sharpness": 80.0, "own": 48.0, "shared": 48.0, "margin": 1.2}
STEPS, TOLERANCE = 100, 1e-5


def train(labelled: LabelledInputs, config: ModelConfig, progress: Progress) -> tuple[FittedModel, Widths]:
    random = np.random.default_rng(config.seed)
    splits = list(folds(labelled, random))
    stages = len(splits) + 2
    model, held_out = None, list[HeldOutBatch]()
    for done, (fitted, held) in enumerate(splits):
        progress(done / stages, "Testing on held-out rows")
        # Fewer rows give smaller scores, and widths fitted to those would make the final model too sure.
        model = FittedModel.fit(labelled.take(fitted), config, emphasis=len(labelled) / len(fitted))
        held_out.extend(held_out_batches(model, labelled.take(held), 1 / len(splits), random))
    progress((stages - 2) / stages, "Fitting the kernel's widths")
    start = (starter_widths if labelled.simulated.any() else Widths.usual)(config.device)
    widths = _fit_widths(held_out, start) if held_out else start
    progress((stages - 1) / stages, "Learning from every row")
    return FittedModel.fit(labelled, config, start=model), widths


def allowed_categories(seen: NDArray[np.bool_], stated: list[str | None]) -> NDArray[np.bool_]:
    """For money out, no money and money in, which categories may be given.

    A category with no `stated` direction has those that it was `seen` in. If that leaves a direction without any
    category, all of those are allowed there, and its rows are unfamiliar.
    """
    allowed = np.array([SIGNS[direction or "either"] for direction in stated], bool).reshape(-1, 3).T
    inferred = np.array([direction is None for direction in stated], bool)
    for sign in (0, 2):
        narrowed = allowed[sign] & (seen[sign] | ~inferred)
        allowed[sign] = narrowed if narrowed.any() else allowed[sign] | ~allowed[sign].any()
    return allowed


def _fit_widths(held_out: list[HeldOutBatch], usual: Widths) -> Widths:
    """Maximum likelihood on the held-out rows, pulled towards the `usual` widths."""
    starts = {field.name: getattr(usual, field.name) for field in fields(usual)}
    sizes = [start.numel() for start in starts.values()]
    pull = torch.cat([torch.full_like(start, PULL[name]).flatten() for name, start in starts.items()])

    def widths_at(shift: torch.Tensor) -> Widths:
        return Widths(
            *(
                start + part.view_as(start)
                for start, part in zip(starts.values(), shift.split_with_sizes(sizes), strict=True)
            )
        )

    @torch.enable_grad()
    def objective(point: torch.Tensor) -> tuple[float, torch.Tensor]:
        shift = point.detach().requires_grad_()
        widths, loss = widths_at(shift), (pull * shift**2).sum()
        for batch, truth in held_out:
            loss = loss + torch.nn.functional.cross_entropy(logits(batch, widths), truth, reduction="sum")
        return float(loss.detach()), torch.autograd.grad(loss, shift)[0]

    return widths_at(minimise(objective, torch.zeros_like(pull), steps=STEPS, memory=30, tolerance=TOLERANCE))
