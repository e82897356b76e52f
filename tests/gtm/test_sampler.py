import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from sklearn.manifold import trustworthiness

from skptg import GTMLDLVTransformer, Layout
from skptg.gtm.chain import split_rhat
from skptg.gtm.kernels import field_covariance, h_covariance, h_kernel, squared_distances
from skptg.gtm.sweep import Prior, State, normal_excess, sweep


def equation_4(nodes, r):
    def entry(i, j):
        total = np.exp(2 * r[i]) + np.exp(2 * r[j])
        factor = (2 * np.exp(r[i] + r[j]) / total) ** (nodes.shape[1] / 2)
        return factor * np.exp(-np.sum((nodes[i] - nodes[j]) ** 2) / total)

    return np.array([[entry(i, j) for j in range(len(r))] for i in range(len(r))])


@pytest.mark.parametrize("n_dimensions", [1, 2, 3])
def test_kernels_are_equations_3_and_4(n_dimensions):
    rng = np.random.default_rng(0)
    nodes, r = rng.normal(size=(6, n_dimensions)), rng.normal(size=6)
    squared, expected = squared_distances(nodes, nodes), equation_4(nodes, r)
    np.testing.assert_allclose(h_kernel(squared, r, r, n_dimensions), expected)
    np.testing.assert_allclose(h_covariance(squared, r, n_dimensions), expected + 1e-4 * np.eye(6))
    np.testing.assert_allclose(
        field_covariance(nodes), (np.exp(-squared / 6) + np.eye(6) / 100) / 3
    )


@pytest.mark.parametrize("bound", [-3.0, -0.1, 0.0, 1.5, 40.0])
def test_truncated_normal_draws_match_scipy(bound):
    rng = np.random.default_rng(0)
    draws = [bound + normal_excess(bound, rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.truncnorm(bound, np.inf).cdf).pvalue > 0.001


def draw_parameters(prior, n_features, rate, rng):
    K = len(prior.squared)
    while (g := prior.field_root @ rng.normal(size=K)).min() <= 0:
        pass
    r = prior.field_root @ rng.normal(size=K)
    state = State.at(prior, np.zeros((K, n_features)), g, r, rng.exponential(1 / rate))
    state.H[:] = state.root @ rng.normal(size=(K, n_features))
    return state


def draw_rows(state, n_rows, rng):
    means = (state.g[:, None] * state.H)[rng.integers(len(state.g), size=n_rows)]
    return means + rng.normal(size=means.shape) / np.sqrt(state.beta)


def geweke_scores(n_runs, assumed_rate):
    """Start from the joint distribution; an exact sweep must leave every statistic's mean alone."""
    rng, prior = np.random.default_rng(0), Prior.on(Layout.square(2).nodes / 2)

    def statistics(state, X):
        g, r, H, beta = state.g, state.r, state.H, state.beta[0]
        fit = beta * squared_distances(X, g[:, None] * H).min(axis=1).mean()
        whitened = np.linalg.solve(state.root, H)
        roughness = np.mean((H[0] - H[3]) ** 2)
        moments = [g.mean(), g[0] ** 2, g.var(), r.mean(), r[0] ** 2, r.var(), np.mean(H**2)]
        return [*moments, np.log(beta), fit, np.mean(whitened**2), roughness * r.mean()]

    changes = []
    for _ in range(n_runs):
        state = draw_parameters(prior, 3, 0.1, rng)
        before = statistics(state, X := draw_rows(state, 5, rng))
        for _ in range(8):
            sweep(X := draw_rows(state, 5, rng), prior, state, assumed_rate, 0.7, rng)
        changes.append(np.subtract(statistics(state, X), before))
    return np.abs(stats.ttest_1samp(changes, 0).statistic)


def test_a_sweep_keeps_the_joint_distribution():
    assert geweke_scores(3000, assumed_rate=0.1).max() < 3.5


def test_the_joint_distribution_test_notices_a_wrong_prior():
    assert geweke_scores(600, assumed_rate=0.2).max() > 5


def test_a_sweep_reports_the_mixtures_log_likelihood():
    rng, prior = np.random.default_rng(1), Prior.on(Layout.square(3).nodes)
    state = draw_parameters(prior, 4, 0.2, rng)
    X, Y = draw_rows(state, 300, rng), state.g[:, None] * state.H
    densities = [stats.multivariate_normal(y, 1 / state.beta[0]).logpdf(X) for y in Y]
    expected = np.mean(logsumexp(densities, axis=0) - np.log(9))
    assert sweep(X, prior, state, 1.0, 0.1, rng)[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_manifold_drawn_from_the_model_is_recovered(seed):
    rng, layout, noise = np.random.default_rng(seed), Layout.square(7), 0.15
    # Where g nears 0 the nodes share one image, and a very rough map has no order to find.
    draws = (draw_parameters(Prior.on(layout.nodes), 20, 1.0, rng) for _ in range(1000))
    state = next(draw for draw in draws if draw.g.min() > 0.2 and np.exp(draw.r.min()) > 0.8)
    truth, node = state.g[:, None] * state.H, rng.integers(49, size=600)
    X = truth[node] + noise * rng.normal(size=(600, 20))

    gtm = GTMLDLVTransformer(layout, standardize=False, n_chains=2, n_sweeps=600, random_state=0)
    found = gtm.fit_transform(X)
    misses = np.sqrt(squared_distances(truth, gtm.prototypes_).min(axis=1) / 20)
    assert np.median(misses) < noise / 2
    assert np.sqrt(X.var(axis=0).mean() / gtm.beta_) == pytest.approx(noise, rel=0.15)
    # The latent points are identified only up to a smooth warp, which keeps neighbours.
    assert trustworthiness(layout.nodes[node], found, n_neighbors=30) > 0.9


def test_rhat_tells_settled_chains_from_drifting_and_differing_ones():
    draws = np.random.default_rng(0).normal(size=(2, 2000))
    assert split_rhat(draws) == pytest.approx(1, abs=0.01)
    assert split_rhat(draws + np.linspace(0, 4, 2000)) > 1.2
    assert split_rhat(draws + np.array([[0], [2]])) > 1.2
