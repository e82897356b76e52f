"""The regressor's learners: fitted by scikit-learn, and kept as plain arrays.

Arrays pickle at a fraction of the estimators' size, and predict the same in any release.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from sklearn.tree import ExtraTreeRegressor

from skptg._support.types import Array, Indices

from .scales import Features

#: The most rows that one tree or one linear model is fitted to.
SAMPLE_ROWS = 30_000
_ROWS_PER_PASS = 4096


class Forest(NamedTuple):
    """Extremely randomised trees, with their nodes in shared arrays.

    A row goes to the next node if its `feature` is at most `number`, and else `right` nodes on.
    A leaf's feature is negative, and its number is the prediction.
    """

    roots: Indices
    feature: NDArray[np.int16]
    number: NDArray[np.float32]
    right: NDArray[np.int32]
    importance: Array

    @classmethod
    def fit(cls, X: Features, y: Array, rows: Indices, n_trees: int, seed: int) -> Self:
        """Grow trees on the given rows, or on a sample of them for each tree if they are many."""
        random = np.random.RandomState(seed)
        # With few rows, the best of many candidate splits is often best by chance.
        share = np.clip(len(rows) / 5000, 0.07, 0.2)
        n_tried = min(max(int(share * X.shape[1]), 6), X.shape[1])
        learner = ExtraTreeRegressor(max_features=n_tried, random_state=random)
        trees = []
        for _ in range(n_trees):
            sample = np.sort(random.permutation(rows)[:SAMPLE_ROWS])
            nodes = learner.fit(X[sample], y[sample]).tree_
            # Trees are built depth first, so the left child is always the next node.
            number = np.where(nodes.feature < 0, nodes.value.ravel(), nodes.threshold)
            arrays = nodes.feature.astype(np.int16), number.astype(np.float32)
            steps = (nodes.children_right - np.arange(nodes.node_count)).astype(np.int32)
            importance = learner.feature_importances_.clip(0)  # rounding can take it below zero
            trees.append(cls(np.zeros(1, np.intp), *arrays, steps, importance))
        return cls.join(trees)

    @classmethod
    def join(cls, forests: list[Self]) -> Self:
        """Return one forest that holds the trees of all."""
        roots, feature, number, right, importance = zip(*forests, strict=True)
        starts = np.cumsum([0, *map(len, feature[:-1])])
        return cls(
            np.concatenate([start + own for start, own in zip(starts, roots, strict=True)]),
            np.concatenate(feature),
            np.concatenate(number),
            np.concatenate(right),
            np.mean(importance, axis=0),
        )

    def predict(self, X: Features) -> Array:
        """Return each tree's prediction, of shape (n_rows, n_trees)."""
        # Every row walks down every tree at once. A walk is dropped when it reaches a leaf.
        leaves = np.repeat(self.roots, len(X))
        walks: Indices = np.arange(len(leaves))
        node, row_start = leaves.copy(), walks % len(X) * X.shape[1]
        while len(walks):
            feature = self.feature.take(node)
            if (arrived := feature < 0).any():
                leaves[walks[arrived]] = node[arrived]
                going = np.flatnonzero(~arrived)
                walks, node = walks[going], node[going]
                row_start, feature = row_start[going], feature[going]
            goes_left = X.take(row_start + feature) <= self.number.take(node)
            node += np.where(goes_left, 1, self.right.take(node))
        return self.number[leaves].reshape(-1, len(X)).T.astype(float, order="C")


class Mixture(NamedTuple):
    """The rule of mixtures: a ridge model of the unwarped target, on the atomic fractions alone."""

    columns: Indices
    coefficients: Array
    intercept: float

    @classmethod
    def fit(cls, X: Features, y: Array, rows: Indices, columns: Indices) -> Self:
        """Fit to the given rows, which come in no order. `columns` holds the fractions."""
        fractions = X[np.ix_(rows[:SAMPLE_ROWS], columns)].astype(float)
        ridge = RidgeCV(np.logspace(-6, 4, 11)).fit(fractions, np.sinh(y[rows[:SAMPLE_ROWS]]))
        return cls(columns, ridge.coef_, ridge.intercept_)

    def predict(self, X: Features) -> Array:
        """Return the warped predictions, of shape (n_rows,)."""
        return np.arcsinh(X[:, self.columns] @ self.coefficients + self.intercept)


class Kernels(NamedTuple):
    """Two kernel ridge models and a support vector machine, on one Matérn kernel.

    The kernel weighs each feature by its importance to a forest.
    """

    weights: Array
    points: Features
    coefficients: Array
    intercepts: Array

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each column of `predict`."""
        return ("close kernel ridge", "smooth kernel ridge", "support vectors")

    @classmethod
    def fit(cls, X: Features, y: Array, importance: Array) -> Self:
        """Fit to all the rows of `X`."""
        # On this scale, two rows are a distance of about 1 apart.
        weights = np.sqrt(importance / (2 * importance @ X.var(axis=0) or 1))
        kernel = _matern(X * weights)
        centre, unit = y.mean(), y.std() or 1
        y = (y - centre) / unit
        ridge = KernelRidge(np.array([1e-4, 1e-1]), kernel="precomputed")
        ridge.fit(kernel, np.column_stack([y, y]))
        machine = SVR(kernel="precomputed", C=8, epsilon=0.02, tol=0.01).fit(kernel, y)
        coefficients = np.column_stack([ridge.dual_coef_, np.zeros(len(y))])
        coefficients[machine.support_, -1] = machine.dual_coef_[0]
        intercepts = np.array([0, 0, machine.intercept_[0]])
        return cls(weights, X, unit * coefficients, centre + unit * intercepts)

    def predict(self, X: Features) -> Array:
        """Return the three models' predictions, of shape (n_rows, 3)."""
        kernel = _matern(X * self.weights, self.points * self.weights)
        return kernel @ self.coefficients + self.intercepts


def _matern(first: Array, second: Array | None = None) -> Array:
    distances = euclidean_distances(first, second)
    kernel = np.exp(-distances)
    distances += 1
    kernel *= distances
    return kernel


class Network(NamedTuple):
    """A perceptron with three hidden layers, fitted under Huber's loss."""

    weights: list[Array]
    biases: list[Array]

    @property
    def names(self) -> tuple[str, ...]:
        """A name for the one column of `predict`."""
        return ("network",)

    @classmethod
    def fit(cls, X: Features, y: Array, rows: Indices, seed: int) -> Self:
        """Fit to the given rows."""
        random = np.random.RandomState(seed)
        sample = X[random.choice(rows, _ROWS_PER_PASS)]
        # Halfway between range and standard deviation: the latter would blow up rare elements.
        centre, scale = sample.mean(axis=0), np.sqrt(sample.std(axis=0) + 0.01) / 2
        mean, unit = y[rows].mean(), y[rows].std() or 1
        learner = MLPRegressor(
            hidden_layer_sizes=(256, 128, 64), shuffle=False, random_state=random
        )
        n_passes = int(np.clip(40 * len(rows) // _ROWS_PER_PASS, 80, 1000))
        late = []
        for done in np.arange(n_passes) / n_passes:
            batch = random.choice(rows, _ROWS_PER_PASS)
            inputs, targets = (X[batch] - centre) / scale, (y[batch] - mean) / unit
            if done > 0.05:
                targets = _winsorised(targets, learner.predict(inputs))
            # Growing batches calm the descent as a falling rate would, and are faster.
            learner.set_params(batch_size=128 * 2 ** round(3 * done))
            learner.partial_fit(inputs, targets.astype(np.float32))
            if not learner.n_iter_:
                raise KeyboardInterrupt  # which MLPRegressor caught, and made a mere warning
            if done >= 0.8:
                late.append([part.copy() for part in (*learner.coefs_, *learner.intercepts_)])
        parts = [np.mean(part, axis=0, dtype=float) for part in zip(*late, strict=True)]
        weights, biases = parts[: len(parts) // 2], parts[len(parts) // 2 :]
        # The first and last layers take over the scaling of the inputs and the output.
        weights[0], weights[-1] = weights[0] / scale[:, None], weights[-1] * unit
        biases[0], biases[-1] = biases[0] - centre @ weights[0], biases[-1] * unit + mean
        return cls(weights, biases)

    def predict(self, X: Features) -> Array:
        """Return the predictions, of shape (n_rows, 1)."""
        signal = X @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = np.maximum(signal, 0) @ weights + biases
        return signal


def _winsorised(y: Array, fitted: Array) -> Array:
    """Pull far targets towards the fit, so that squared errors have the gradient of Huber's."""
    limit = np.abs(y - fitted).mean()
    return y.clip(fitted - limit, fitted + limit)
