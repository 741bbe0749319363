import numpy as np
import pytest

from core.errors import InputError
from lending.scoring.fit_scorecard import fit_scorecard
from lending.scoring.peers import find_clusters, nearest, project_2d
from lending.scoring.scorecard import Scorecard, default_probability


@pytest.fixture(scope="module")
def book():
    random = np.random.default_rng(0)
    features = {name: random.random(1500) for name in ("cover", "dishonours", "margin")}
    # Higher margins default more here, which a scorecard must refuse to learn.
    risk = 1 / (1 + np.exp(1.5 + 4 * features["cover"] - 2 * features["dishonours"] - features["margin"]))
    features["buffer"] = np.full(1500, np.nan)
    return features, random.random(1500) < risk


@pytest.fixture(scope="module")
def scorecard(book):
    return fit_scorecard(*book).scorecard


def test_curves_only_move_the_way_that_makes_sense(scorecard):
    cover, dishonours = (np.diff(scorecard.curves[name].points) for name in ("cover", "dishonours"))
    assert cover.min() >= 0 < cover.sum()
    assert dishonours.max() <= 0 > dishonours.sum()
    assert "buffer" not in scorecard.curves
    assert "margin" not in scorecard.curves or np.diff(scorecard.curves["margin"].points).min() >= 0


def test_probabilities_average_to_the_default_rate(book, scorecard):
    features, defaulted = book
    assert default_probability(scorecard.score(features)).mean() == pytest.approx(defaulted.mean(), abs=0.002)


def test_a_scorecard_survives_being_stored(scorecard):
    assert Scorecard.from_bytes(scorecard.to_bytes()) == scorecard


def test_too_few_defaults_are_refused(book):
    with pytest.raises(InputError, match="There are 2 and 1498"):
        fit_scorecard(book[0], np.arange(1500) < 2)


def test_cases_cluster_by_where_they_lost_points():
    reasons = np.repeat([[0, 10, 10], [10, 0, 10], [10, 10, 0]], [9, 6, 3], axis=0)
    points = reasons + np.random.default_rng(0).normal(0, 0.3, reasons.shape)
    assert [(len(cluster.members), cluster.deviation.argmin()) for cluster in find_clusters(points)] == [
        (9, 0),
        (6, 1),
        (3, 2),
    ]
    assert {index for index, _ in nearest(points, np.array([10, 10, 0]), most=3)} == {15, 16, 17}


def test_one_case_is_one_cluster():
    points = np.array([[1.0, 2.0]])
    assert (len(find_clusters(points)), project_2d(points).shape) == (1, (1, 2))
