import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from skptg.ensemble import BoostedTrees, Forest, KernelModels, RuleOfMixtures, TransferForest
from skptg.ensemble.learners.base import Role
from skptg.ensemble.learners.kernels import _likelihood_gradient
from skptg.ensemble.learners.trees import TreeGrower

X, Y = make_friedman1(700, random_state=0)
X, Y = X.astype(np.float32), Y / 30
RANDOM_WEIGHTS = {"check_sample_weight_equivalence_on_dense_data": "a weight is no repeated draw"}


@parametrize_with_checks(
    [Forest(8), TransferForest(8), BoostedTrees(20), KernelModels()],
    expected_failed_checks=lambda _: RANDOM_WEIGHTS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("max_depth", [1, 3, 99])
def test_a_leaf_holds_the_weighted_mean_of_the_rows_that_a_plain_walk_brings(max_depth):
    random = np.random.default_rng(0)
    weights, y, rounded = random.random(len(Y)) + 0.1, np.column_stack([Y, -(Y**2)]), X.round(1)
    tree = TreeGrower(rounded, np.arange(10), 4, random).grow(y, weights, np.arange(700), max_depth)
    tree.check(10)

    def leaf(row, node=0):
        while tree.column[node] >= 0:
            node += 1 if row[tree.column[node]] <= tree.value[node, 0] else tree.right[node]
        return node

    leaves = np.array([leaf(row) for row in rounded])
    means = [np.average(y[leaves == one], axis=0, weights=weights[leaves == one]) for one in leaves]
    assert_allclose(tree.predict(rounded)[:, 0], means, rtol=1e-5)
    assert len(set(leaves)) == min(2**max_depth, 700)


def test_the_forest_is_as_good_as_scikit_learns_and_finds_the_same_columns():
    ours = Forest(100, random_state=0).fit(X[:400], Y[:400])
    theirs = ExtraTreesRegressor(100, random_state=0).fit(X[:400], Y[:400])
    assert ours.score(X[400:], Y[400:]) == pytest.approx(theirs.score(X[400:], Y[400:]), abs=0.02)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.03)


def test_one_condition_is_not_lost_among_hundreds_of_descriptors():
    wide = np.random.default_rng(0).random((300, 600))
    roles, y = np.r_[np.full(599, Role.DESCRIPTOR), Role.CONDITION], np.sin(6 * wide[:, -1])
    told, untold = (
        Forest(32, random_state=0).fit(wide[:200], y[:200], None, r) for r in (roles, None)
    )
    assert told.score(wide[200:], y[200:]) > 0.97 > 0.8 > untold.score(wide[200:], y[200:])


@pytest.mark.parametrize("learner", [BoostedTrees(random_state=0), KernelModels(random_state=0)])
def test_every_output_learns_a_smooth_function(learner):
    for predicted in learner.fit(X[:400], Y[:400]).predict_outputs(X[400:]).values():
        assert np.std(predicted[:, 0] - Y[400:]) < 0.3 * Y.std()


def test_boosting_under_the_log_loss_gives_probabilities():
    is_high = 1.0 * (np.median(Y) < Y)
    model = BoostedTrees(loss="log", random_state=0).fit(X[:400], is_high[:400])
    assert log_loss(is_high[400:], model.predict(X[400:])) < 0.3


def test_the_likelihood_gradient_is_scikit_learns():
    kernel = ConstantKernel(0.7) * Matern([2.0] * 3, nu=0.5) + WhiteKernel(0.2)
    process = GaussianProcessRegressor(
        kernel + ConstantKernel(1, "fixed"), alpha=7e-4, optimizer=None
    )
    process.fit(X[:40, :3], Y[:40])
    signal, *lengths, noise = process.log_marginal_likelihood(kernel.theta, eval_gradient=True)[1]
    # Ours is of twice the likelihood, by the logarithms of the inverse squared lengths.
    expected = [*-np.array(lengths), -sum(lengths), 2 * signal, 2 * noise]
    assert_allclose(_likelihood_gradient(X[:40, :3], Y[:40, None], 0.7, 0.2), expected, rtol=1e-3)


def test_the_rule_of_mixtures_reads_only_amounts_and_conditions():
    roles = np.array([Role.AMOUNT, Role.CONDITION, *[Role.DESCRIPTOR] * 8])
    model = RuleOfMixtures().fit(X, np.arcsinh(X[:, 0] - 2 * X[:, 1]), roles=roles)
    assert_allclose(model.coef_.ravel(), [1, -2], atol=1e-5)
