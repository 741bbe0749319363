"""Random draws that the whole simulator shares."""

import math
from collections.abc import Mapping
from random import Random
from string import ascii_uppercase
from typing import TypeVar

T = TypeVar("T")

# The multiples of cents in which a price is quoted: exact, whole dollars, fives, and fives or fifties plus GST.
PRICE_STEPS = (1, 1, 1, 100, 500, 550, 5500)


def digits(rng: Random, count: int) -> str:
    return str(rng.randrange(10 ** (count - 1), 10**count))


def letters(rng: Random) -> str:
    return "".join(rng.choices(ascii_uppercase, k=rng.choice((2, 3, 3))))


def weighted(rng: Random, weights: Mapping[T, float]) -> T:
    return rng.choices(list(weights), list(weights.values()))[0]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def noise(rng: Random, spread: float) -> float:
    """Return a log-normal factor whose mean is 1."""
    return math.exp(rng.gauss(-(spread**2) / 2, spread)) if spread else 1.0


def price_step(rng: Random, rounding: str) -> int:
    """Return the multiple of cents that one party's amounts keep to. 0 stands for round figures."""
    return (
        rng.choice(PRICE_STEPS)
        if rounding == "price"
        else {"cents": 1, "dollars": 100, "notes": 500, "round": 0}[rounding]
    )


def rounded(cents: float, step: int = 0) -> int:
    """Round to a multiple of `step`, or to a round figure such as $350 or $12,000. Small amounts stay exact."""
    if not step:
        step = max(10 ** (len(str(int(cents))) - 2), 1000 if cents >= 2000 else 100)
    elif cents < 4 * step:
        step = 1
    return max(round(cents / step), 1) * step
