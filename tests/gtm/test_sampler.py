import numpy as np
import pytest
from numpy.linalg import slogdet
from scipy import stats
from scipy.special import logsumexp
from sklearn.manifold import trustworthiness

from skptg import GTMLDLVTransformer, Layout
from skptg.gtm.assignments import decay, draw_nodes
from skptg.gtm.chain import split_rhat
from skptg.gtm.elimination import back_substitute, eliminate, invert
from skptg.gtm.kernels import Prior, field_covariance, h_covariance, h_kernel, squared_distances
from skptg.gtm.normals import normal_excess, standard_normals
from skptg.gtm.settling import left_out_logits
from skptg.gtm.sweep import State, sweep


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


def test_normal_draws_match_scipy_in_the_middle_and_in_both_tails():
    draws = standard_normals(2_000_000, np.random.default_rng(0))
    edges = stats.norm.ppf([0, 2e-5, 1e-4, 1e-3, *np.linspace(0.005, 0.5, 100)])
    edges = np.concatenate([edges, -edges[-2::-1]])
    expected = len(draws) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 0.001


def test_decay_is_the_exponential():
    for x in np.float32([0, *np.geomspace(1e-4, 1e30, 400)]):
        assert decay(x) == pytest.approx(np.exp(-x), abs=2e-6)


def test_nodes_are_drawn_in_proportion_however_large_the_logits():
    shares = np.array([0.1, 1e-30, 0.6, 0.3, 1e-30])
    logits = np.tile(np.log(shares)[:, None] + 1000, 20_000).astype(np.float32)
    nodes, log_probability = draw_nodes(logits, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(nodes) / 20_000, shares[:4], atol=0.01)
    assert log_probability == pytest.approx(np.log(shares[nodes]).sum(), rel=1e-3)


@pytest.mark.parametrize(("K", "D"), [(1, 1), (3, 9), (13, 2), (30, 17)])
def test_elimination_matches_numpy(K, D):
    rng = np.random.default_rng(K)
    A, B = np.atleast_2d(np.cov(rng.normal(size=(K, 40)))), rng.normal(size=(K, D))
    system, solution, log_determinant = np.hstack([A, B]), np.linalg.solve(A, B), slogdet(A)[1]
    assert eliminate(system) == pytest.approx((log_determinant, np.vdot(B, solution)))
    back_substitute(system)
    np.testing.assert_allclose(system[:, K:], solution)
    np.testing.assert_allclose(invert(A)[0] @ B, solution)
    assert invert(A)[1] == pytest.approx(log_determinant)


def test_settling_judges_a_row_by_the_other_rows():
    """With independent prototypes of unit variance, the prediction has a closed form."""
    X, own, beta = np.random.default_rng(0).normal(size=(6, 3)), np.array([0, 0, 0, 1, 1, 2]), 2.0

    def posterior(rows, nodes):
        leverage = beta / (1 + beta * np.bincount(nodes, minlength=4))
        return leverage[:, None] * (np.eye(4)[nodes].T @ rows), leverage

    logits = left_out_logits(X, own, *posterior(X, own), beta, 1.0)
    for row in range(6):
        Y, leverage = posterior(np.delete(X, row, axis=0), np.delete(own, row))
        spread = np.sqrt((1 + leverage[:, None]) / beta)
        densities = stats.norm(Y, spread).logpdf(X[row]).sum(axis=1)
        np.testing.assert_allclose(logits[:, row] - logits[0, row], densities - densities[0])


def draw_parameters(prior, n_features, rate, rng):
    K = len(prior.squared)
    while (g := prior.field_root @ rng.normal(size=K)).min() <= 0:
        pass
    r = prior.field_root @ rng.normal(size=K)
    root = np.linalg.cholesky(h_covariance(prior.squared, r, prior.n_dimensions))
    return State.at(prior, root @ rng.normal(size=(K, n_features)), g, r, rng.exponential(1 / rate))


def draw_rows(state, n_rows, rng):
    means = (state.g[:, None] * state.H)[rng.integers(len(state.g), size=n_rows)]
    return np.float32(means + rng.normal(size=means.shape) / np.sqrt(state.beta))


def geweke_scores(n_runs, assumed_rate):
    """Start from the joint distribution; an exact sweep must leave every statistic's mean alone."""
    rng, prior = np.random.default_rng(0), Prior.on(Layout.square(2).nodes / 2)

    def statistics(state, X):
        g, r, H, beta = state.g, state.r, state.H, state.beta[0]
        fit = beta * squared_distances(X, g[:, None] * H).min(axis=1).mean()
        whitened = np.linalg.solve(np.linalg.cholesky(h_covariance(prior.squared, r, 2)), H)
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

    gtm = GTMLDLVTransformer(layout, standardize=False, n_chains=2, n_sweeps=200, random_state=0)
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
