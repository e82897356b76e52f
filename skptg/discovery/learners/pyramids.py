"""Growing pyramidal networks: the most specific concepts that a row fits decide its class."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state, check_scalar

from skptg._support.types import Array, Indices, Mask, Seed

from .binning import N_BINS, Grid, bins_of, box_of
from .network import ANY, grow, has_receptors, mark
from .voting import UNCERTAIN, VotingLearner


class PyramidalNetworkClassifier(VotingLearner):
    """Gladun's growing pyramidal network.

    Each bin of each attribute is a receptor. As examples arrive, any two or more inputs that they
    share become a node. For each example, the node that covers most of its class and least of the
    others becomes a check node. Where that fires for another class, a more specific node above it
    is marked, until no example is wrong. The topmost check nodes that fire for a row decide, each
    with the training rows that it decides as its votes.

    Parameters
    ----------
    n_bins : int, default=5
        The most bins of an attribute. They are cut where they part the classes best.
    max_samples : int, default=5000
        With more examples the network grows from a sample, since its cost grows as their square.
    random_state : int, RandomState or None, default=None
        Seeds the order in which the examples arrive.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    cuts_ : list of ndarray
        The values between each attribute's bins.
    check_nodes_ : ndarray of shape (n_check_nodes, n_features_in_)
        The bin that each check node asks of each attribute, or -1 for any.
    node_classes_ : ndarray of shape (n_check_nodes,)
        Their classes, as indices into `classes_`.
    counts_ : ndarray of shape (n_check_nodes, n_classes)
        The training rows of each class that each one decides.

    Examples
    --------
    >>> X, y = [[0.5], [0.6], [1.4], [1.5]], ["no", "no", "yes", "yes"]
    >>> print(PyramidalNetworkClassifier().fit(X, y).formulas(["radius"])["yes"])
    (radius ≥ 1)
    """

    def __init__(
        self, *, n_bins: int = 5, max_samples: int = 5000, random_state: Seed = None
    ) -> None:
        self.n_bins = n_bins
        self.max_samples = max_samples
        self.random_state = random_state

    def predict(self, X: ArrayLike, *, abstain: bool = False) -> np.ndarray:
        """Return the class with the most votes.

        With `abstain`, it is "uncertain" where no check node fires, or the topmost conflict.
        """
        predicted = super().predict(X)
        if not abstain:
            return predicted
        topmost = self._topmost(self._read(X))
        n_classes = sum(
            topmost[self.node_classes_ == k].any(axis=0) for k in set(self.node_classes_)
        )
        return np.where(n_classes == 1, predicted.astype(object), UNCERTAIN)

    def formulas(self, feature_names: Sequence[str] | None = None) -> dict[Any, str]:
        """Return each class's logical formula: a line for each check node, with its exceptions."""
        names = self._names(feature_names)
        terms: dict[Any, list[str]] = {label: [] for label in self.classes_.tolist()}
        for number in np.argsort(-self.counts_.sum(axis=1), kind="stable"):
            node, code = self.check_nodes_[number], self.node_classes_[number]
            higher = self.check_nodes_[self.above_[number]]
            exceptions = [np.where(node == ANY, one, ANY) for one in higher]
            parts = (f"({self._text(part, names)})" for part in [node, *exceptions])
            terms[self.classes_[code]].append(" and not ".join(parts))
        return {label: "\nor ".join(own) or "never" for label, own in terms.items()}

    def _fit(self, X: Array, codes: Indices) -> None:
        check_scalar(self.n_bins, "n_bins", Integral, min_val=2, max_val=N_BINS)
        check_scalar(self.max_samples, "max_samples", Integral, min_val=2)
        rows = check_random_state(self.random_state).permutation(len(X))[: self.max_samples]
        self.cuts_ = _purest_cuts(Grid(X), codes, self.n_bins)
        bins, truth = bins_of(X[rows], self.cuts_), np.eye(len(self.classes_), dtype=int)[codes]
        # Examples that the bins cannot tell apart count as one, of their commonest class.
        examples, copies = np.unique(bins, axis=0, return_inverse=True)
        sizes = np.zeros((len(examples), len(self.classes_)), dtype=int)
        np.add.at(sizes, copies.ravel(), truth[rows])
        nodes = grow(bins)
        marks = mark(nodes, examples, sizes.argmax(axis=1))
        self.check_nodes_, self.node_classes_ = nodes[marks >= 0], marks[marks >= 0]
        self.above_ = [
            np.setdiff1d(np.flatnonzero(has_receptors(self.check_nodes_, node)), number)
            for number, node in enumerate(self.check_nodes_)
        ]
        self.counts_ = np.array([truth[decided].sum(axis=0) for decided in self._topmost(X)])

    def _topmost(self, X: Array) -> Mask:
        """Return where a check node fires and none above it does: (n_check_nodes, n_rows)."""
        bins = bins_of(X, self.cuts_)
        fires = np.array([has_receptors(bins, node) for node in self.check_nodes_])
        return fires & ~np.array([fires[higher].any(axis=0) for higher in self.above_])

    def _votes(self, X: Array) -> Array:
        return csr_array(self._topmost(X).T) @ self.counts_.astype(float)

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        votes = self._topmost(x[None])[:, 0] * self.counts_[:, code]
        for number in np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]:
            conditions = self._text(self.check_nodes_[number], names)
            yield f"{conditions} {self._tally(self.counts_[number], code)}"

    def _text(self, node: Indices, names: list[str]) -> str:
        spans = {j: (k, k) for j, k in enumerate(node.tolist()) if k != ANY and len(self.cuts_[j])}
        return box_of(spans, self.cuts_).text(names) if spans else "always"


def _purest_cuts(grid: Grid, codes: Indices, n_bins: int) -> list[Array]:
    """Return, for each attribute, those of the grid's cuts that part the classes best."""
    tree, kept = DecisionTreeClassifier(max_leaf_nodes=n_bins, random_state=0), []
    for cuts, bins in zip(grid.cuts, grid.bins.T, strict=True):
        splits = tree.fit(bins[:, None], codes).tree_
        kept.append(np.sort(cuts[splits.threshold[splits.feature == 0].astype(int)]))
    return kept
