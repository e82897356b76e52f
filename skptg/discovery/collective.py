"""Collective rules: ways to turn several members' outputs into one decision.

A rule is built from `Evidence`, and called with the members' probabilities, of shape
(n_samples, n_members, n_classes), and the standardised attributes. It returns class
probabilities. Members come most accurate first, so the first wins a tie.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from skptg._support.types import Array, Indices

N_NEIGHBORS = 15
ROWS_PER_CLUSTER = 50
MAX_CLUSTERS = 8

Rule = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Evidence:
    """The members' out-of-fold probabilities, with the training rows that they are about."""

    outputs: Array
    attributes: Array
    codes: Indices
    weights: Array
    seed: int

    @property
    def is_right(self) -> Array:
        """Each row's weight where a member is right, else zero: (n_samples, n_members)."""
        return self.weights[:, None] * (self.outputs.argmax(axis=2) == self.codes[:, None])

    @property
    def membership(self) -> Array:
        """Each row's weight in the column of its class, else zero: (n_samples, n_classes)."""
        return self.weights[:, None] * np.eye(self.outputs.shape[2])[self.codes]


def _ballots(outputs: Array) -> Array:
    return np.eye(outputs.shape[2])[outputs.argmax(axis=2)]


def _shares(support: Array) -> Array:
    return support / support.sum(axis=-1, keepdims=True)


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
        residuals = evidence.outputs - self.templates[evidence.codes]
        self.spread = max(np.square(residuals).sum(axis=(1, 2)).mean(), 1e-12)

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        distances = np.square(outputs[:, None] - self.templates).sum(axis=(2, 3))
        return softmax(-distances / (2 * self.spread), axis=1)


class _ClusteringAndSelection:
    """The member that is most accurate in the sample's k-means cluster."""

    def __init__(self, evidence: Evidence) -> None:
        n_distinct = len(np.unique(evidence.attributes, axis=0))
        n_clusters = np.clip(n_distinct // ROWS_PER_CLUSTER, 1, MAX_CLUSTERS)
        self.clusters = KMeans(n_clusters, random_state=evidence.seed).fit(evidence.attributes)
        self.best = (np.eye(n_clusters)[self.clusters.labels_].T @ evidence.is_right).argmax(axis=1)

    def __call__(self, outputs: Array, attributes: Array) -> Array:
        return outputs[np.arange(len(outputs)), self.best[self.clusters.predict(attributes)]]


class _LocalRule:
    def __init__(self, evidence: Evidence) -> None:
        n_neighbors = min(N_NEIGHBORS, len(evidence.codes))
        self.neighbors = NearestNeighbors(n_neighbors=n_neighbors).fit(evidence.attributes)
        self.is_right = evidence.is_right
        self.weights = evidence.weights

    def local_accuracy(self, attributes: Array) -> Array:
        nearest = self.neighbors.kneighbors(attributes, return_distance=False)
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


#: The collective rules by name. "mean" and "vote" are the two forms of the committee rule.
RULES: dict[str, Callable[[Evidence], Rule]] = {
    "mean": _Mean,
    "vote": _Vote,
    "bayes": _Bayes,
    "templates": _DecisionTemplates,
    "clustering": _ClusteringAndSelection,
    "woods": _Woods,
    "correction": _LogicalCorrection,
    "stabilizer": _ConvexStabilizer,
}
