import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from skptg.networks.optimizers import AdamW, orthogonalized
from skptg.networks.pairs import initial_pair_network, pair_network, pair_outputs
from skptg.networks.perceptron import backward, forward, initial_perceptron, steady_product
from skptg.networks.training import train


def mixtures(random, n_rows, n_components=7):
    shares = random.random((n_rows, n_components)) * (random.random((n_rows, n_components)) < 0.4)
    shares[np.arange(n_rows), random.integers(n_components, size=n_rows)] += 0.5
    return shares / shares.sum(axis=1, keepdims=True)


def random_pair_network(random, n_context=2, n_rounds=2):
    properties = random.normal(size=(7, 3)) / 2
    layers = initial_pair_network(properties, n_context, 2, random, width=5, n_rounds=n_rounds)
    return [part + random.normal(0, 0.2, part.shape) for part in layers], properties


def assert_gradients_are_finite_differences(layers, network, random):
    outputs, backward = network()
    slope = random.normal(size=outputs.shape)
    for part, gradient in zip(layers, backward(slope), strict=True):
        step = 1e-7 * random.normal(size=part.shape)
        part += step
        change = (slope * (network()[0] - outputs)).sum()
        part -= step
        assert gradient.shape == part.shape
        assert_allclose((gradient * step).sum(), change, rtol=1e-4, atol=1e-13)


def perceptron(layers, X):
    signals = forward(layers, X)
    return signals[-1], lambda slope: backward(layers, signals, slope)[0]


def test_the_gradients_of_a_perceptron():
    random = np.random.default_rng(0)
    layers = [
        part + random.normal(0, 0.1, part.shape)
        for part in initial_perceptron([4, 6, 5, 2], random)
    ]
    X = random.normal(size=(9, 4))
    assert_gradients_are_finite_differences(layers, lambda: perceptron(layers, X), random)


@pytest.mark.parametrize(("n_context", "n_rounds"), [(0, 1), (2, 0), (2, 3)])
def test_the_gradients_of_a_pair_network(n_context, n_rounds):
    random = np.random.default_rng(0)
    layers, properties = random_pair_network(random, n_context, n_rounds)
    inputs = properties, csr_array(mixtures(random, 9)), random.normal(size=(9, n_context))
    assert_gradients_are_finite_differences(layers, lambda: pair_network(layers, *inputs), random)


def test_a_row_does_not_depend_on_its_batch():
    random = np.random.default_rng(1)
    layers, properties = random_pair_network(random)
    shares, context = csr_array(mixtures(random, 300)), random.normal(size=(300, 2))
    together = pair_outputs(layers, properties, shares, context)
    for row in 0, 17, 299:
        alone = pair_outputs(layers, properties, shares[[row]], context[[row]])
        assert_allclose(alone[0], together[row])


def test_a_steady_product_rounds_a_row_alike_in_any_batch():
    random = np.random.default_rng(0)
    X, weights = (random.normal(size=shape).astype(np.float32) for shape in [(99, 192), (192, 96)])
    together = steady_product(X, weights)
    assert_allclose(together, X.astype(float) @ weights, atol=1e-4)
    for rows in slice(1), slice(5, 21), slice(7, None):
        np.testing.assert_array_equal(steady_product(X[rows], weights), together[rows])


def test_the_output_is_continuous_as_a_share_vanishes():
    layers, properties = random_pair_network(np.random.default_rng(2), n_context=0)
    traces = np.array([1e-2, 1e-6, 1e-12, 0])
    shares = np.zeros((4, 7))
    shares[:, :3] = np.column_stack([0.4 - traces, np.full(4, 0.6), traces])
    outputs = pair_outputs(layers, properties, csr_array(shares), np.empty((4, 0)))
    assert (np.abs(outputs[:3] - outputs[3]).max(axis=1) < 10 * np.sqrt(traces[:3])).all()
    assert np.abs(outputs[0] - outputs[3]).max() > 1e-3


def test_training_learns_pair_energies_from_targets_with_gaps():
    random = np.random.default_rng(3)
    shares, energies = mixtures(random, 700), random.normal(size=(2, 7, 7))
    truth = np.einsum("ni,kij,nj->nk", shares, energies, shares)
    truth /= truth.std(axis=0)
    targets = np.where(random.random((600, 2)) < 0.3, np.nan, truth[:600])
    # Rows without weight must teach nothing.
    targets[:200], weights = 5, (np.arange(600) >= 200)[:, None]
    shares, context, properties = csr_array(shares), np.empty((700, 0)), np.eye(7)
    layers = initial_pair_network(properties, 0, 2, random, width=32, n_rounds=1)

    def network(rows):
        return pair_network(layers, properties, shares[rows], context[rows])

    train(layers, network, targets, weights, random, n_epochs=30, batch_size=64, rate=0.01)
    assert np.abs(network(np.arange(600, 700))[0] - truth[600:]).mean() < 0.15


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalizing_keeps_the_singular_vectors_and_evens_the_values(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(4).normal(size=shape), full_matrices=False)
    result = left.T @ orthogonalized(left * np.geomspace(1e-3, 5e-5, 8) @ right) @ right.T
    assert_allclose(result, np.diag(result.diagonal()), atol=1e-9)
    assert_allclose(result.diagonal(), 1, atol=0.35)


def test_adamw_moves_by_its_rate_under_a_steady_gradient():
    values = np.zeros(2, np.float32)
    optimizer = AdamW(values, decay=0)
    for _ in range(1000):
        optimizer.step(np.array([1e-3, -50], np.float32), 0.001)
    assert_allclose(values, [-1, 1], rtol=0.02)
