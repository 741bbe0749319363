"""The private release of a histogram whose keys are private too. OpenDP draws all the noise, and does the accounting.

Gaussian noise is added to each key's total, and only totals past a threshold are released. The threshold is set so that
a key of one customer alone gets through with a probability under `delta`.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import opendp.prelude as dp

dp.enable_features("contrib")


class Sensitivity(NamedTuple):
    """The most that one customer adds: in how many keys, in the L2 norm over them, and in any one."""

    keys: int
    norm: float
    largest: int


def release(totals: Mapping[str, int], sensitivity: Sensitivity, *, epsilon: float, delta: float) -> dict[str, int]:
    noisy = calibrated(sensitivity, epsilon, delta)(dict(totals))
    return {key: total for key, total in sorted(noisy.items()) if total > 0}


@cache
def calibrated(sensitivity: Sensitivity, epsilon: float, delta: float) -> Any:
    """The measurement with the least noise that OpenDP finds to be (epsilon, delta)-private.

    Half of `delta` goes to the threshold, and half to converting the noise's guarantee to an epsilon.
    """
    distance = tuple(sensitivity)

    def measurement(scale: float) -> Any:
        threshold = dp.binary_search(
            lambda threshold: _thresholded(scale, threshold).map(distance)[1] <= delta / 2,
            bounds=(sensitivity.largest + 1, sensitivity.largest + round(10 * scale)),
        )
        return dp.c.make_fix_delta(dp.c.make_zCDP_to_approxDP(_thresholded(scale, threshold)), delta)

    def is_private(scale: float) -> bool:
        spent_epsilon, spent_delta = measurement(scale).map(distance)
        return bool(spent_epsilon <= epsilon and spent_delta <= delta)

    return measurement(dp.binary_search(is_private, bounds=(1, round(20 * sensitivity.norm / min(epsilon, 1)))))


def _thresholded(scale: float, threshold: float) -> Any:
    return dp.m.make_gaussian_threshold(
        dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T=dp.i64)),
        dp.l02inf_distance(dp.absolute_distance(T=dp.i64)),
        scale=float(scale),
        threshold=int(threshold),
    )
