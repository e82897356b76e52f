import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from skptg import Layout
from skptg.gtm.annealing import neighbour_penalty, walk
from skptg.gtm.evidence import smoothness_cost, table_covariance
from skptg.gtm.matching import match_rows, r_cost
from skptg.gtm.smoothness import Smoothness
from skptg.gtm.sweep import Prior

LAYOUTS = [Layout.line(12), Layout.square(4), Layout.cone(2)]


def assert_gradient(function, point, *arguments):
    numeric = approx_fprime(point, lambda x: function(x, *arguments)[0], 1e-7)
    np.testing.assert_allclose(function(point, *arguments)[1], numeric, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("layout", LAYOUTS, ids=repr)
def test_gradients_match_finite_differences(layout):
    rng, nodes = np.random.default_rng(0), layout.nodes / layout.unit
    prior, K = Prior.on(nodes), len(nodes)
    assert_gradient(r_cost, rng.normal(size=K) / 2, rng.normal(size=(K, 3)), prior)
    root = prior.field_root[:9, :4]
    assert_gradient(smoothness_cost, rng.normal(size=9), root, nodes[:9], rng.normal(size=(9, 3)))


@pytest.mark.parametrize("layout", LAYOUTS, ids=repr)
def test_annealings_running_cost_is_the_true_change(layout):
    rng, nodes = np.random.default_rng(0), layout.nodes / layout.unit
    X, K = rng.normal(size=(9, 4)), len(nodes)
    smoothness = Smoothness(rng.uniform(0.5, 1.5, K), rng.normal(size=K) / 3, 4.0)
    covariance = table_covariance(smoothness, nodes)
    strangeness, closeness = neighbour_penalty(X, nodes)

    def cost(index):
        row_on = [list(index).index(node) if node in index else 9 for node in range(K)]
        pairs = [(a, b) for a in range(K) for b in range(a)]
        penalty = sum(strangeness[row_on[a], row_on[b]] * closeness[a, b] for a, b in pairs)
        return penalty - multivariate_normal(cov=covariance[np.ix_(index, index)]).logpdf(X.T).sum()

    index, swept = np.arange(9), np.hstack([covariance, np.zeros((K, 4))])
    change = walk(X, swept, index, strangeness, closeness, 3.0, 2000, rng)
    assert len(set(index)) == 9
    assert index.max() >= 9
    assert change == pytest.approx(cost(index) - cost(np.arange(9)))


def test_rows_that_lie_on_prototypes_are_matched_to_them():
    nodes = Layout.square(4).nodes
    prototypes, chosen = np.hstack([nodes, np.sin(nodes)]), np.array([3, 0, 15, 9, 6, 12, 5])
    smoothness = Smoothness(np.ones(16), np.zeros(16), 1.0)
    matching = match_rows(prototypes[chosen], nodes, prototypes, smoothness, 1)
    assert matching.node_index.tolist() == chosen.tolist()
    assert matching.smoothness.g.min() > 0
