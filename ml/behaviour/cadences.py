"""How often a series of payments comes round."""

from typing import NamedTuple


class Cadence(NamedTuple):
    """`longest_wait` is the most days after a repayment that a running loan goes without another."""

    name: str
    days: float
    a_year: int
    longest_wait: int


CADENCES = (
    Cadence("each business day", 1, 261, 7),
    Cadence("weekly", 7, 52, 12),
    Cadence("fortnightly", 14, 26, 20),
    Cadence("monthly", 30.4, 12, 38),
    Cadence("quarterly", 91.3, 4, 100),
    Cadence("half-yearly", 182.6, 2, 195),
    Cadence("yearly", 365, 1, 380),
)
DAILY, WEEKLY, FORTNIGHTLY, MONTHLY, QUARTERLY, HALF_YEARLY, YEARLY = CADENCES
# A weekend and a holiday together make a daily series wait this many days.
LONGEST_DAILY_WAIT = 4


def nearest_cadence(wait: float) -> Cadence:
    if wait <= LONGEST_DAILY_WAIT:
        return DAILY
    return min(CADENCES[1:], key=lambda cadence: max(wait / cadence.days, cadence.days / wait))
