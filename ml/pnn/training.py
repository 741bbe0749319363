"""Training: rehearse on held-out rows to fit the kernel's widths, which is also the calibration, then learn from all."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields

import numpy as np
import torch
from numpy.typing import NDArray

from ml.features.hashing import Distinct, Indices
from ml.pnn.ballot import Ballot, ballots
from ml.pnn.kernel import Widths, logits
from ml.pnn.lbfgs import minimise
from ml.pnn.memory import Memory, Scheme
from ml.pnn.patterns import Labelled
from ml.pnn.profiles import Dealings

Progress = Callable[[float, str], object]
Rehearsal = tuple[Ballot, torch.Tensor]

SIGNS: Mapping[str, tuple[bool, bool, bool]] = {
    "out": (True, True, False),
    "in": (False, True, True),
    "either": (True, True, True),
}
HELD_ROWS, LATER_SHARE = 12_000, 0.15
# How many held-out rows' worth of evidence it takes to move each kind of width from its usual value.
PULL = {"sharpness": 4.0, "term_sharpness": 20.0, "own": 4.0, "shared": 4.0, "margin": 1.0}
STEPS, TOLERANCE = 100, 1e-5
VARIETY, VARIETY2 = 0.5, 0.5


def train(labelled: Labelled, scheme: Scheme, progress: Progress) -> tuple[Memory, Widths]:
    random = np.random.default_rng(scheme.seed)
    folds = [(fitted, held) for fitted, held in _folds(labelled, random) if len(fitted) and len(held)]
    memory, rehearsals = None, []
    for done, (fitted, held) in enumerate(folds):
        progress(done / (len(folds) + 2), "Rehearsing on held-out rows")
        memory = Memory.fit(labelled.take(fitted), scheme)
        history = Dealings.of_rows(labelled.inputs.take(held))
        tested = _varied_sample(labelled.take(held), HELD_ROWS // len(folds), random)
        for rows, ballot in ballots(memory, tested.inputs, memory.own_bank, history):
            rehearsals.append((ballot, torch.as_tensor(tested.category[rows], device=scheme.device)))
    progress(len(folds) / (len(folds) + 2), "Fitting the kernel's widths")
    widths = _fit_widths(rehearsals, Widths.usual(scheme.device))
    progress((len(folds) + 1) / (len(folds) + 2), "Learning from every row")
    return Memory.fit(labelled, scheme, start=memory), widths


def allowed_categories(seen: NDArray[np.bool_], stated: list[str | None]) -> NDArray[np.bool_]:
    """For money out, no money and money in, which categories may be given.

    A category with no `stated` direction has those that it was `seen` in. If that leaves a direction without any
    category, all of those are allowed there, and its rows are unfamiliar.
    """
    allowed = np.array([SIGNS[direction or "either"] for direction in stated]).T
    inferred = np.array([direction is None for direction in stated])
    for sign in (0, 2):
        narrowed = allowed[sign] & (seen[sign] | ~inferred)
        allowed[sign] = narrowed if narrowed.any() else allowed[sign] | ~allowed[sign].any()
    return allowed


def _folds(labelled: Labelled, random: np.random.Generator) -> Iterator[tuple[Indices, Indices]]:
    """Rows to fit and rows to hold out: later ones, and all of some customers', so both kinds of use are rehearsed."""
    inputs, size = labelled.inputs, len(labelled)
    count, step, parts = (1, 0.0, 8) if size > 20_000 else (3, LATER_SHARE, 5) if size > 2_000 else (5, 0.05, 5)
    position = (np.argsort(np.argsort(inputs.day, kind="stable")) + 1) / size
    customers = Distinct(inputs.keys("customer"))
    customer = customers.number[inputs.subject]
    part = random.permutation(len(customers))[customer] % parts
    spare = np.bincount(customer)[customer] < 0.3 * size
    for fold in range(count):
        away, end = (part == fold) & spare, 1 - step * fold
        earlier = position <= end - LATER_SHARE
        yield np.flatnonzero(earlier & ~away), np.flatnonzero(~earlier & (position <= end) | away)


def _varied_sample(held: Labelled, size: int, random: np.random.Generator) -> Labelled:
    """Rows of one customer, and above all of one wording, repeat each other. A few such would decide every width."""
    subject = held.inputs.subject
    crowding = np.bincount(subject)[subject] ** VARIETY * Distinct(held.inputs.keys("customer")[subject]).totals() ** VARIETY2
    return held.take(np.argsort(random.exponential(crowding))[:size])


def _fit_widths(rehearsals: list[Rehearsal], usual: Widths) -> Widths:
    """Maximum likelihood on the held-out rows, pulled towards the usual widths."""
    starts = {field.name: getattr(usual, field.name) for field in fields(usual)}
    sizes = [start.numel() for start in starts.values()]
    pull = torch.cat([torch.full_like(start, PULL[name]).flatten() for name, start in starts.items()])

    def widths_at(shift: torch.Tensor) -> Widths:
        return Widths(
            *(start + part.view_as(start) for start, part in zip(starts.values(), shift.split(sizes), strict=True))
        )

    @torch.enable_grad()
    def objective(point: torch.Tensor) -> tuple[float, torch.Tensor]:
        shift = point.detach().requires_grad_()
        widths, loss = widths_at(shift), (pull * shift**2).sum()
        for ballot, truth in rehearsals:
            loss = loss + torch.nn.functional.cross_entropy(logits(ballot, widths), truth, reduction="sum")
        return float(loss.detach()), torch.autograd.grad(loss, shift)[0]

    return widths_at(minimise(objective, torch.zeros_like(pull), steps=STEPS, memory=30, tolerance=TOLERANCE))
