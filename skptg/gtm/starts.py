"""Where a chain starts."""

import numpy as np
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd

from skptg._support.types import Array

from .kernels import Prior, h_covariance
from .sweep import State


def from_prior(prior: Prior, n_features: int, rng: Generator) -> State:
    """Draw g, r and H from their Gaussian processes, folding g to make it positive."""
    K = len(prior.squared)
    g, r = rng.normal(size=(2, K)) @ prior.field_root.T
    root = np.linalg.cholesky(h_covariance(prior.squared, r, prior.n_dimensions))
    return State.at(prior, root @ rng.normal(size=(K, n_features)), np.abs(g), r, 1.0)


def on_components(X: Array, prior: Prior) -> State:
    """Lay the nodes, widest axis first, on the leading principal components."""
    nodes = prior.nodes
    n_axes = min(*X.shape, nodes.shape[1])
    _, singular_values, components = randomized_svd(X, n_axes, random_state=0)
    spread = nodes.std(axis=0)
    widest = np.argsort(-spread.round(9), kind="stable")[:n_axes]
    axes = ((nodes - nodes.mean(axis=0)) / np.where(spread > 0, spread, 1))[:, widest]
    H = axes * singular_values / np.sqrt(len(X)) @ components
    return State.at(prior, H, np.ones(len(nodes)), np.zeros(len(nodes)), 1.0)
