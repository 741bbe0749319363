"""Debt service cover, for one case or for arrays of cases or scenarios. Amounts are a year's, in any one unit."""

import numpy as np
from numpy.typing import ArrayLike

from lending.cashflow.trends import Floats, ratio


def debt_cover(surplus: ArrayLike, *, debts: ArrayLike, repayments: ArrayLike) -> Floats:
    """How many times `surplus` pays the existing `debts` and a new loan's `repayments`. NaN if there are neither."""
    return ratio(np.asarray(surplus, dtype=float), np.add(debts, repayments, dtype=float))


def rounded_down(cover: Floats) -> Floats:
    """To two places, so that cover just under the floor is never shown as meeting it."""
    return np.asarray(np.floor(100 * cover + 1e-9) / 100)  # Floats put 100 times 1.15 just under 115.
