import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.manifold import trustworthiness

from skptg import Layout
from skptg.gtm.annealing import Nodes, Rows, process_covariance, walk
from skptg.gtm.evidence import NodeMeans, smoothness_cost
from skptg.gtm.kernels import Prior
from skptg.gtm.matching import match_rows, r_cost
from skptg.gtm.regression import left_out_residuals, swept_matrix
from skptg.gtm.smoothness import Smoothness

LAYOUTS = [Layout.line(12), Layout.square(4), Layout.cone(2)]


def assert_gradient(function, point, *arguments):
    numeric = approx_fprime(point, lambda x: function(x, *arguments)[0], 1e-7)
    np.testing.assert_allclose(function(point, *arguments)[1], numeric, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("layout", LAYOUTS, ids=repr)
def test_gradients_match_finite_differences(layout):
    rng, nodes = np.random.default_rng(0), layout.nodes / layout.unit
    prior, K = Prior.on(nodes), len(nodes)
    assert_gradient(r_cost, rng.normal(size=K) / 2, rng.normal(size=(K, 3)), prior)
    data = NodeMeans(rng.permutation(K)[:9], rng.normal(size=(9, 3)), rng.integers(1, 5, 9))

    def cost(point):
        smoothness = Smoothness(point[:K], point[K:-1], np.exp(point[-1]))
        value, by_fields, by_log_beta = smoothness_cost(smoothness, prior, data)
        return value, np.append(by_fields, by_log_beta)

    assert_gradient(cost, np.append(rng.normal(size=(2, K)) @ prior.field_root.T, 1.0))


def walked(X, points, start, n_proposals):
    rows, index = Rows.of(X), start.copy()
    swept = swept_matrix(process_covariance(points, len(X)), rows.X, index)
    rng = np.random.default_rng(0)
    return index, swept, *walk(rows, Nodes.of(points), swept, index, 30.0, n_proposals, rng)


@pytest.mark.parametrize("layout", LAYOUTS, ids=repr)
def test_annealings_running_figures_are_those_computed_afresh(layout):
    X, start = np.random.default_rng(0).normal(size=(9, 4)), np.arange(9)
    covariance = process_covariance(layout.nodes, 9)

    def cost(index):
        likelihood = multivariate_normal(cov=covariance[np.ix_(index, index)]).logpdf(X.T).sum()
        return walked(X, layout.nodes, index, 0)[-1] - likelihood

    index, swept, change, _ = walked(X, layout.nodes, start, 500)
    assert len(set(index)) == 9
    assert index.max() >= 9
    assert change == pytest.approx(cost(index) - cost(start), abs=0.1)
    among_others = covariance[np.ix_(index[1:], index[1:])]
    predicted = covariance[index[0], index[1:]] @ np.linalg.solve(among_others, X[1:])
    np.testing.assert_allclose(left_out_residuals(swept, index)[0, :4], X[0] - predicted, atol=1e-3)


def test_the_neighbour_penalty_is_in_proportion_to_the_loss_of_trustworthiness():
    rng, nodes, ratios = np.random.default_rng(0), Layout.square(6).nodes, []
    for noise in (0.1, 0.5, 5):
        index = rng.permutation(36)[:24]
        X = nodes[index] + noise * rng.normal(size=(24, 2))
        jittered = nodes[index] + 1e-6 * rng.normal(size=(60, 24, 2))  # to share out the ties
        trust = np.mean([trustworthiness(X, points) for points in jittered])
        ratios.append(walked(X, nodes, index, 0)[-1] / (1 - trust))
    np.testing.assert_allclose(ratios, ratios[0], rtol=0.05)


def test_rows_that_lie_on_prototypes_are_matched_to_them():
    nodes = Layout.square(4).nodes
    prototypes, chosen = np.hstack([nodes, np.sin(nodes)]), np.array([3, 0, 15, 9, 6, 12, 5])
    smoothness = Smoothness(np.ones(16), np.zeros(16), 1.0)
    matching = match_rows(prototypes[chosen], nodes, prototypes, smoothness, 1)
    assert matching.node_index.tolist() == chosen.tolist()
    assert matching.smoothness.g.min() > 0
