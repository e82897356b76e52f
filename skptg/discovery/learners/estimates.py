"""Estimate calculation: examples vote once for each set of attributes on which they match."""

from collections.abc import Iterator
from math import ceil
from numbers import Integral, Real

import numpy as np
from scipy.special import comb
from sklearn.utils import check_scalar

from skptg._support.types import Array, Indices

from .matching import matches, nearness
from .voting import VotingLearner, vote_shares

_EPSILONS = (0.15, 0.25, 0.4, 0.6, 0.9, 1.3)
_SET_SIZES = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32)
_MOST_ROWS_LEFT_OUT = 1000
# Beyond this, the number of sets can overflow.
_LARGEST_SET = 64


class EstimateCalculationClassifier(VotingLearner):
    """Zhuravlev and Nikiforov's estimate calculation, over all sets of `k` attributes.

    A row matches an example on a set if they differ by at most a tolerance in each attribute of
    it. So an example that is close in d attributes casts C(d, k) votes. A class's score is the
    mean vote of its examples.

    Parameters
    ----------
    k : int, default=None
        The size of the sets, up to 64. None takes the best by leave-one-out balanced accuracy.
    epsilon : float, default=None
        The tolerance, in standard deviations of each attribute. None chooses it with `k`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    k_ : int
        The size of the sets.
    tolerances_ : ndarray of shape (n_features_in_,)
        Each attribute's tolerance, in its own unit.

    Examples
    --------
    >>> X, y = [[0.5, 1], [0.6, 1], [1.4, 2], [1.5, 2]], ["no", "no", "yes", "yes"]
    >>> model = EstimateCalculationClassifier(k=1, epsilon=0.5).fit(X, y)
    >>> model.explain([[1.3, 2]], ["radius", "charge"], top=1)["reason"].item()
    'radius = 1.3 ± 0.226 [covers 2 of 2, and 0 of other classes]'
    """

    def __init__(self, *, k: int | None = None, epsilon: float | None = None) -> None:
        self.k = k
        self.epsilon = epsilon

    def _fit(self, X: Array, codes: Indices) -> None:
        sizes, epsilons = [k for k in _SET_SIZES if k <= X.shape[1]], list(_EPSILONS)
        if self.k is not None:
            most = min(X.shape[1], _LARGEST_SET)
            sizes = [check_scalar(self.k, "k", Integral, min_val=1, max_val=most)]
        if self.epsilon is not None:
            epsilons = [check_scalar(self.epsilon, "epsilon", Real, min_val=0)]
        self.examples_ = [X[codes == code] for code in range(len(self.classes_))]

        # Each row is judged without its copies, which would vote for it under any setting.
        _, copies = np.unique(X, axis=0, return_inverse=True)
        n_copies = np.zeros((len(X), len(self.classes_)), dtype=int)
        np.add.at(n_copies, (copies.ravel(), codes), 1)
        rows = np.argsort(codes, kind="stable")[:: ceil(len(X) / _MOST_ROWS_LEFT_OUT)]
        truth, left_out = codes[rows], n_copies[copies.ravel()[rows]]
        weights, scores = 1 / np.bincount(truth)[truth], {}
        for epsilon in epsilons:
            counts = self._count_matches(X[rows], epsilon * X.std(axis=0))
            counts[..., -1] -= left_out
            for k in sizes:
                shares = vote_shares(_mean_votes(counts, k), self.class_sizes_)
                accuracy = weights @ (self._winners(shares) == truth)
                truth_share = weights @ shares[np.arange(len(rows)), truth]
                scores[epsilon, k] = round(accuracy, 9), truth_share
        epsilon, self.k_ = max(scores, key=scores.__getitem__)
        self.tolerances_ = epsilon * X.std(axis=0)

    def _count_matches(self, X: Array, tolerances: Array) -> Indices:
        """Count, for each row and class, the examples that match on 0, 1, 2… attributes."""
        by_class = [
            [
                np.bincount(n_close, minlength=X.shape[1] + 1)
                for close in matches(X, examples, tolerances)
                for n_close in close.sum(axis=1, dtype=np.int32)
            ]
            for examples in self.examples_
        ]
        return np.stack(by_class, axis=1)

    def _votes(self, X: Array) -> Array:
        return _mean_votes(self._count_matches(X, self.tolerances_), self.k_)

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        close = [next(matches(x[None], own, self.tolerances_))[0] for own in self.examples_]
        # An example that matches in d attributes gives k / d of its votes through each of them.
        credit = np.array([own @ comb(own.sum(axis=0) - 1, self.k_ - 1) for own in close])
        credit /= self.class_sizes_[:, None]
        lead = credit[code] - np.delete(credit, code, axis=0).max(axis=0)
        counts = np.array([own.sum(axis=1) for own in close])
        # In large sets many attributes lead equally, so weigh each by how well it tells the class.
        rates = counts / self.class_sizes_[:, None]
        for j in np.argsort(-lead * (rates[code] - rates.mean(axis=0)), kind="stable"):
            if lead[j] > 0:
                where = nearness(x, [j], self.tolerances_, names)
                yield f"{where} {self._tally(counts[:, j], code)}"


def _mean_votes(counts: Indices, k: int) -> Array:
    votes = (counts * comb(np.arange(counts.shape[2]), k)).sum(axis=2)
    return votes / np.maximum(counts.sum(axis=2), 1)
