"""Simulated reviewers, for checking that a trial finds what was planted and nothing else."""

from collections.abc import Mapping

import numpy as np
import polars as pl

MODEL_ACCURACY = 0.8
# The ranges of a reviewer's mean log seconds, their spread, and the chance of giving the settled label.
HABITS = ((1.0, 3.5), (0.3, 0.8), (0.7, 0.9))


def simulate_decisions(
    *,
    items: int,
    arms: int,
    seed: int,
    reviewers: int = 6,
    agreement: Mapping[int, float] | None = None,
    time: Mapping[int, float] | None = None,
) -> pl.DataFrame:
    """Decisions as `ml.trials` takes them. Reviewers differ widely in workload, speed, steadiness and care.

    `agreement` adds to an arm's chance of the settled label, and `time` multiplies its seconds.
    """
    random = np.random.default_rng(seed)
    reviewer = random.choice(reviewers, items, p=random.dirichlet(np.ones(reviewers)))
    arm = random.integers(arms, size=items)
    pace, unsteadiness, care = (random.uniform(low, high, reviewers) for low, high in HABITS)
    gain = np.array([(agreement or {}).get(one, 0) for one in range(arms)])
    factor = np.array([(time or {}).get(one, 1) for one in range(arms)])
    return pl.DataFrame(
        {
            "reviewer": reviewer,
            "arm": arm,
            "seconds": random.lognormal(pace[reviewer], unsteadiness[reviewer]) * factor[arm],
            "suggested": np.where(random.random(items) < MODEL_ACCURACY, "right", "wrong"),
            "answer": np.where(random.random(items) < care[reviewer] + gain[arm], "right", "wrong"),
            "settled": "right",
        }
    )
