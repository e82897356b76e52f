"""Combiners: ways to turn several members' outputs into one.

A combiner is built from `Evidence`, and called with the members' outputs, of shape
(n_samples, n_members, n_classes), and the attributes. It returns class probabilities. `Blend` also
combines numbers, as if there were one class. The others are the collective rules of Kiselyova et
al.; their members come most accurate first, so the first wins a tie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from skptg._support.types import Array

N_NEIGHBORS = 15
ROWS_PER_CLUSTER = 50
MAX_CLUSTERS = 8
BLEND_STEPS = 20


@dataclass(frozen=True)
class Evidence:
    """The members' out-of-fold outputs, with the training rows that they are about.

    `truth` is what a perfect member would give: the target, or 1 in the column of the row's class.
    """

    outputs: Array
    attributes: Array
    truth: Array
    weights: Array
    seed: int

    @property
    def is_right(self) -> Array:
        """Each row's weight where a member is right, else zero: (n_samples, n_members)."""
        return np.einsum("nmk,nk->nm", _ballots(self.outputs), self.membership)

    @property
    def membership(self) -> Array:
        """Each row's weight in the column of its class, else zero: (n_samples, n_classes)."""
        return self.weights[:, None] * self.truth


def _ballots(outputs: Array) -> Array:
    return np.eye(outputs.shape[2])[outputs.argmax(axis=2)]


def _shares(support: Array) -> Array:
    return support / support.sum(axis=-1, keepdims=True)


def _scaler(evidence: Evidence) -> StandardScaler:
    return StandardScaler().set_output(transform="default").fit(evidence.attributes)


class Blend(NamedTuple):
    """A weighted mean of the members."""

    weights: Array

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        """Keep adding whichever member most lowers the error (Caruana et al., 2004).

        The error is absolute for numbers, and squared for probabilities.
        """
        errors = evidence.outputs - evidence.truth[:, None]
        loss = np.abs if errors.shape[2] == 1 else np.square
        counts, summed = np.zeros(errors.shape[1]), np.zeros_like(errors[:, :1])
        for _ in range(BLEND_STEPS):
            best = np.einsum("n,nmk->m", evidence.weights, loss(summed + errors)).argmin()
            counts[best] += 1
            summed += errors[:, [best]]
        return cls(counts / BLEND_STEPS)

    def __call__(self, outputs: Array, attributes: Array | None = None) -> Array:
        """Return the blend."""
        return (outputs * self.weights[:, None]).sum(axis=1)


class _Mean:
    """The mean of the members' probabilities."""

    def __init__(self, evidence: Evidence) -> None:
        pass

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        return outputs.mean(axis=1)


class _Vote(_Mean):
    """The majority vote. The mean probability counts as one more vote, which only breaks ties."""

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        return _shares(_ballots(outputs).sum(axis=1) + super().__call__(outputs, attributes))


class _Bayes:
    """The class prior times each member's likelihood of its vote, from its confusion matrix."""

    def __init__(self, evidence: Evidence) -> None:
        in_class = evidence.membership > 0
        confusion = np.einsum("nc,nmv->cmv", in_class, _ballots(evidence.outputs))
        # One more of each vote keeps a mistake never seen from vetoing a class.
        self.log_likelihood = np.log(_shares(confusion + 1))
        self.log_prior = np.log(evidence.membership.sum(axis=0))

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        log_likelihood = np.einsum("nmv,cmv->nc", _ballots(outputs), self.log_likelihood)
        return softmax(self.log_prior + log_likelihood, axis=1)


class _DecisionTemplates:
    """The class whose mean profile of member outputs is nearest."""

    def __init__(self, evidence: Evidence) -> None:
        self.templates = np.einsum("cn,nmk->cmk", _shares(evidence.membership.T), evidence.outputs)
        residuals = evidence.outputs - self.templates[evidence.truth.argmax(axis=1)]
        self.spread = max(np.square(residuals).sum(axis=(1, 2)).mean(), 1e-12)

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        distances = np.square(outputs[:, None] - self.templates).sum(axis=(2, 3))
        return softmax(-distances / (2 * self.spread), axis=1)


class _ClusteringAndSelection:
    """The member that is most accurate in the sample's k-means cluster."""

    def __init__(self, evidence: Evidence) -> None:
        n_distinct = len(np.unique(evidence.attributes, axis=0))
        n_clusters = np.clip(n_distinct // ROWS_PER_CLUSTER, 1, MAX_CLUSTERS)
        self.scale = _scaler(evidence).transform
        self.clusters = KMeans(n_clusters, random_state=evidence.seed)
        self.clusters.fit(self.scale(evidence.attributes))
        self.best = (np.eye(n_clusters)[self.clusters.labels_].T @ evidence.is_right).argmax(axis=1)

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        best = self.best[self.clusters.predict(self.scale(attributes))]
        return outputs[np.arange(len(outputs)), best]


class _LocalRule:
    def __init__(self, evidence: Evidence) -> None:
        n_neighbors = min(N_NEIGHBORS, len(evidence.truth))
        self.scale = _scaler(evidence).transform
        self.neighbors = NearestNeighbors(n_neighbors=n_neighbors)
        self.neighbors.fit(self.scale(evidence.attributes))
        self.is_right = evidence.is_right
        self.weights = evidence.weights

    def local_accuracy(self, attributes: Array) -> Array:
        nearest = self.neighbors.kneighbors(self.scale(attributes), return_distance=False)
        return self.is_right[nearest].sum(axis=1) / self.weights[nearest].sum(axis=1)[:, None]


class _Woods(_LocalRule):
    """The member that is most accurate among the sample's nearest neighbours."""

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        return outputs[np.arange(len(outputs)), self.local_accuracy(attributes).argmax(axis=1)]


class _ConvexStabilizer(_LocalRule):
    """A convex blend, in which a member's weight grows e-fold with 10% of accuracy nearby."""

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        blend = softmax(10 * self.local_accuracy(attributes), axis=1)
        return np.einsum("nm,nmk->nk", blend, outputs)


class _LogicalCorrection:
    """A table from the members' joint votes to the classes of the rows that drew those votes."""

    def __init__(self, evidence: Evidence) -> None:
        self.table: dict[tuple[int, ...], Array] = {}
        for votes, row in zip(self._votes(evidence.outputs), evidence.membership, strict=True):
            self.table[votes] = self.table.get(votes, 0) + row

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        unseen = np.zeros(outputs.shape[2])
        counts = np.array([self.table.get(votes, unseen) for votes in self._votes(outputs)])
        # The mean probability counts as one more row, and so decides votes never seen.
        return _shares(counts + outputs.mean(axis=1))

    @staticmethod
    def _votes(outputs: Array) -> list[tuple[int, ...]]:
        return list(map(tuple, outputs.argmax(axis=2).tolist()))


#: The combiners by name. "mean" and "vote" are the two forms of the committee rule.
RULES: dict[str, Callable[[Evidence], Any]] = {
    "blend": Blend.of,
    "mean": _Mean,
    "vote": _Vote,
    "bayes": _Bayes,
    "templates": _DecisionTemplates,
    "clustering": _ClusteringAndSelection,
    "woods": _Woods,
    "correction": _LogicalCorrection,
    "stabilizer": _ConvexStabilizer,
}
