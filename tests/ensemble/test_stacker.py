import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from skptg.ensemble import Stacker
from skptg.ensemble.combiners import Blend, Evidence
from skptg.ensemble.held_out import HeldOut, Prediction
from skptg.ensemble.intervals import NO_TAILS, Intervals, repeat_errors
from skptg.ensemble.learners.base import PoolingLearner
from skptg.ensemble.members import Examples
from skptg.ensemble.target_transform import TargetTransform, resolve_scale

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
FOLDS = list(KFold(3).split(X))


def test_the_blend_cancels_opposite_errors():
    y, error, other = np.random.default_rng(0).normal(size=(3, 50, 1))
    members = np.stack([y + error, y - 3 * error, y + 9 * other], axis=1)
    assert Blend.of(Evidence(members, X, y, np.ones(50), 0)).weights.tolist() == [0.75, 0.25, 0]


def test_held_out_predictions_are_scikit_learns_and_a_useless_member_is_dropped():
    y = X @ [1, 2, 3]
    stacker = Stacker([("mean", DummyRegressor()), ("line", LinearRegression())])
    combined = stacker.cross_fit(Examples(X, y[:, None]), FOLDS)
    expected = cross_val_predict(LinearRegression(), X, y, cv=FOLDS)
    assert_allclose(np.vstack([one.predicted for one in combined])[:, 0], expected)
    assert list(stacker.members_) == ["line"]


class AlwaysOne(PoolingLearner):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def _fit(self, X, y, weights, roles, random):
        pass

    def _predict(self, X):
        return {"": np.ones((len(X), 1))}

    def _pool(self, others, X, y, weights, random):
        self.n_pooled_ = len(others)


@pytest.mark.parametrize(("offset", "weights"), [(-3, [15 / 17, 2 / 17]), (-19, [1])])
def test_a_member_that_pools_gains_weight_and_a_light_one_is_left_out(offset, weights):
    members = [
        ("pooled", AlwaysOne()),
        ("low", DummyRegressor(strategy="constant", constant=offset)),
    ]
    stacker = Stacker(members)
    stacker.cross_fit(Examples(X, np.zeros((90, 1))), FOLDS)
    assert_allclose(stacker.rule_.weights, weights)
    assert len(stacker.members_) == len(weights)
    assert stacker.members_["pooled"].n_pooled_ == len(FOLDS) + 1


def test_a_folds_blend_is_chosen_without_it():
    y = np.repeat([0.0, 0, 1], 30)
    members = [(f"always {n}", DummyRegressor(strategy="constant", constant=n)) for n in (0, 1)]
    combined = Stacker(members).cross_fit(Examples(X, y[:, None]), FOLDS, fold_weights=[1, 1, 9])
    assert [one.predicted.mean() for one in combined] == [1, 1, 0]


def test_members_and_their_parameters_are_reached_by_name():
    stacker = Stacker([("near", KNeighborsRegressor()), ("mean", DummyRegressor())])
    stacker.set_params(near__n_neighbors=2, mean=LinearRegression())
    assert stacker.get_params()["near__n_neighbors"] == 2
    assert stacker.get_params()["mean__fit_intercept"]
    with pytest.raises(ValueError, match="KNeighborsRegressor takes no sample_weight"):
        stacker.cross_fit(Examples(X, X[:, :1], np.ones(90)), FOLDS)


def test_intervals_cover_each_level_of_spread():
    random = np.random.default_rng(0)
    spread = random.choice([1.0, 5], 6000)
    truth = random.normal(size=6000) * spread
    prediction = Prediction(np.zeros((6000, 1)), spread, np.zeros(6000))
    held = HeldOut(np.full(6000, "composition"), np.arange(6000), prediction)
    half_widths = Intervals.of(held, truth, np.empty(0)).half_widths(prediction, False, 0.9)
    assert_allclose(half_widths, 1.645 * spread, rtol=0.06)


def test_the_highest_predictions_are_covered_though_the_trees_agree_on_them():
    random = np.random.default_rng(0)
    predicted = random.random(8000)
    errors = random.normal(size=8000) * np.where(predicted > 0.75, 0.02, 0.01)
    prediction = Prediction(predicted[:, None], np.zeros(8000), np.zeros(8000))
    held = HeldOut(np.full(8000, "composition"), np.arange(8000), prediction)
    half_widths = Intervals.of(held, predicted + errors, np.empty(0)).half_widths(
        prediction, False, 0.9
    )
    assert np.mean((np.abs(errors) < half_widths)[predicted > 0.9]) > 0.82


def test_the_conformal_rank_allows_for_a_finite_sample():
    intervals = Intervals(
        np.eye(3)[0], NO_TAILS, 1, 1, [np.arange(1.0, 20)], np.zeros(1), np.array([30.0])
    )
    prediction = Prediction(np.zeros((2, 1)), np.zeros(2), np.zeros(2))
    assert intervals.half_widths(prediction, np.array([False, True]), 0.9).tolist() == [18, 30]
    assert repeat_errors(np.array([1.0, 9, 2, 6]), np.array([0, 1, 0, 0])).tolist() == [3, 1.5, 4.5]


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.logspace(-8, -2, 99), "log"),
        (np.logspace(0, 3, 99), "log"),
        (np.logspace(0, 1.5, 99), "linear"),
        (np.r_[1e-10, np.linspace(0.001, 2, 99)], "linear"),
        (np.r_[0, np.logspace(-8, -2, 99)], "linear"),
    ],
)
def test_only_a_positive_target_over_many_decades_is_fitted_by_its_logarithm(values, scale):
    assert resolve_scale(pd.Series(values), "auto") == scale


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_transform_is_undone_and_never_caps(scale):
    y = np.random.default_rng(0).lognormal(size=50)
    transform = TargetTransform.of(pd.Series(y), scale, None, y)
    assert_allclose(transform.invert(transform.apply(y)), y)
    assert (np.diff(transform.invert(np.linspace(-5, 5, 99))) > 0).all()
