import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from skptg.discovery import CommitteeRegressor, ConsensusSelector, discover, examine


def test_intervals_cover_new_rows_though_the_examples_repeat():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    y = 500 + 30 * X[:, 0] + 10 * rng.normal(size=1200)
    model = CommitteeRegressor([KNeighborsRegressor(1), Ridge()], random_state=0)
    model.fit(np.tile(X[:200], (3, 1)), np.tile(y[:200], 3))
    lower, upper = model.predict_interval(X[200:]).T
    assert 0.86 < np.mean((lower <= y[200:]) & (y[200:] <= upper)) < 0.96
    # The noise alone needs 2 × 1.645 × 10.
    assert np.median(upper - lower) == pytest.approx(33, rel=0.25)
    assert np.ptp(model.predict_interval([[12, 0, 0]])) > 66


def test_a_wrong_value_is_the_most_suspect():
    rng = np.random.default_rng(0)
    X = rng.random((80, 2))
    y = X.sum(axis=1) + 0.02 * rng.normal(size=80) + (np.arange(80) == 7)
    found = examine(CommitteeRegressor([Ridge(1e-3)]), X, y, cv=2, random_state=0)
    assert found.suspects.index[0] == 7 and found.suspects["contradicted"].iloc[0]
    assert found.summary["mae"] < 0.06


@pytest.mark.parametrize(
    ("values", "is_numeric"),
    [
        ([0, 1, 2] * 30, False),
        (list(range(200, 215)) * 6, False),
        (["2H", "3R"] * 45, False),
        (list(range(900, 990)), True),
        ([0.5, 1.5, 2] * 30, True),
    ],
)
def test_numbers_that_name_classes_stay_classes(halides, values, is_numeric):
    # Either task refuses these arguments before any fit, each in its own words.
    message = "selector is for classes" if is_numeric else "Class .* is too small for 50 folds"
    with pytest.raises(ValueError, match=message):
        discover(halides[0], values, selector=ConsensusSelector(), cv=50)


def test_a_missing_value_is_named(halides):
    X = halides[0]
    with pytest.raises(ValueError, match="first in row 3"):
        discover(X, np.where(X.index == 3, np.nan, X.index / 7))
