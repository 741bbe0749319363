import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

from explanations.layout import lay_out


def test_near_points_stay_near():
    digits = load_digits().data[:300]
    assert trustworthiness(digits, lay_out(digits)) > 0.98


@pytest.mark.parametrize("points", [np.ones((4, 3)), np.repeat(np.eye(3), 100, axis=0)])
def test_points_that_are_all_alike_still_get_places(points):
    assert np.isfinite(lay_out(points)).all()
