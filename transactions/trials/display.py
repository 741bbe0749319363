"""A finished trial's results, in words."""

from math import exp, expm1
from typing import Any, NamedTuple

from core.web.templatetags.web import percent
from transactions.trials.models import Arm, Trial

TITLES = dict(Trial.Measure.choices) | {"misled": "Wrong suggestions followed"}


class ResultLine(NamedTuple):
    arm: Arm
    decisions: int
    level: str
    change: str
    interval: str


def result_tables(trial: Trial) -> list[tuple[str, str, list[ResultLine]]]:
    """Each measure's name, title and lines. The measure that the trial is judged by comes first."""
    return [
        (
            name,
            str(TITLES[name]),
            [_line(Arm(arm), one, name) for arm, one in zip(trial.arms, trial.results[name], strict=True)],
        )
        for name in sorted(TITLES, key=lambda name: name != trial.measure)
        if name in trial.results
    ]


def _line(arm: Arm, outcome: dict[str, Any], measure: str) -> ResultLine:
    is_time, mean = measure == "time", outcome["mean"]
    level = "—" if mean is None else f"{exp(mean):,.1f} s" if is_time else percent(mean, 1)
    if outcome["effect"] is None:
        return ResultLine(arm, outcome["decisions"], level, "", "")
    value, low, high = (f"{expm1(end):+z.0%}" if is_time else f"{end * 100:+z.1f}" for end in outcome["effect"])
    return ResultLine(arm, outcome["decisions"], level, value if is_time else f"{value} points", f"{low} to {high}")
