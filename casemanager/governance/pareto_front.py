"""The Pareto front of recent model versions: those that no other version beats on every goal."""

from typing import NamedTuple

from casemanager.governance.model_kinds import rival_kinds
from casemanager.governance.validation import latest_validation
from ml.pareto import is_pareto_optimal
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion

MAX_VERSIONS = 8


class Goal(NamedTuple):
    """Figures are compared in `unit`s, to this many `places`. Accuracy takes its title from the kind of model."""

    title: str
    more_is_better: bool
    unit: float = 1
    places: int = 3


GOALS = {
    "accuracy": Goal("", more_is_better=True),
    "calibration": Goal("Calibration error", more_is_better=False),
    "fairness": Goal("Widest odds gap", more_is_better=False),
    "speed": Goal("Rows a millisecond", more_is_better=True, unit=1000, places=0),
    "size": Goal("Size in MB", more_is_better=False, unit=2**20, places=1),
    "complexity": Goal("Parts to read", more_is_better=False, places=0),
}


class MeasuredVersion(NamedTuple):
    version: ModelVersion
    goals: dict[str, float | None]
    on_front: bool


def recent_versions(kind: ModelVersion.Kind, *, sample: bool) -> list[ModelVersion]:
    """Of `kind` and its rivals: the live version, and the latest that could serve the sample or the real customers."""
    found: list[ModelVersion | None] = []
    for rival in rival_kinds(kind):
        latest = ModelVersion.objects.filter(kind=rival, is_sample__in={False, sample}).order_by("-pk")[:MAX_VERSIONS]
        found += [*latest, live_version(rival, sample=sample)]
    return list(dict.fromkeys(filter(None, found)))


def measured_versions(kind: ModelVersion.Kind, *, sample: bool) -> tuple[list[MeasuredVersion], list[str]]:
    """The recent versions as they were last measured together, and the goals that are known for all of them."""
    versions = recent_versions(kind, sample=sample)
    measured = {
        version: {name: _rounded(validation.goals.get(name), goal) for name, goal in GOALS.items()}
        for version in versions
        if (validation := latest_validation(version.kind, version, sample=sample, among=versions))
    }
    known = [name for name in GOALS if all(goals[name] is not None for goals in measured.values())]
    costs = [
        [(goals[name] or 0) * (-1 if GOALS[name].more_is_better else 1) for name in known]
        for goals in measured.values()
    ]
    front = dict(zip(measured, is_pareto_optimal(costs).tolist(), strict=True)) if measured else {}
    return [
        MeasuredVersion(version, measured.get(version, {}), front.get(version, False)) for version in versions
    ], known


def _rounded(value: float | None, goal: Goal) -> float | None:
    return None if value is None else round(value / goal.unit, goal.places)
