"""Revenue's trend and volatility. Months lie along the last axis, so many histories are measured at once."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A month with fewer days covered says more about which days they were than about the business.
LEAST_DAYS = 20


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN, for not known, where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def trend_and_volatility(totals: Floats, days: Floats) -> tuple[Floats, Floats]:
    """The yearly slope of a line through the months' daily takings, and the scatter about it, over their mean."""
    counted = (days >= LEAST_DAYS).astype(float)
    daily = totals / np.maximum(days, 1)

    def mean(values: Floats) -> Floats:
        months = counted.sum(-1, keepdims=True)
        return ratio((values * counted).sum(-1, keepdims=True), np.where(months >= 3, months, 0))

    month = np.arange(days.shape[-1], dtype=float)
    month = month - mean(month)
    level = mean(daily)
    slope = ratio(mean(month * daily), mean(month**2))
    scatter = np.sqrt(mean((daily - level - slope * month) ** 2))
    return ratio(12 * slope, level)[..., 0], ratio(scatter, level)[..., 0]
