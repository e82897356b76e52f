"""Deadlock tests: examples vote on the irreducible sets of attributes that tell classes apart."""

from collections.abc import Iterator
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_random_state, check_scalar, gen_batches

from skptg._support.types import Array, Indices, Mask, Seed

from .matching import matches, nearness
from .voting import VotingLearner

_TESTS_PER_SAMPLE = 10
_ROWS_AT_ONCE = 256


class DeadlockTestClassifier(VotingLearner):
    """Dmitriev, Zhuravlev and Krendelev's voting on deadlock tests.

    A test is a set of attributes in which every two examples of different classes differ, by more
    than a tolerance. It is a deadlock test if no attribute can be spared. Pairs that no attribute
    tells apart are passed over. An example votes once for each test on which it matches the row,
    and a class's score is the mean vote of its examples.

    Parameters
    ----------
    n_tests : int, default=200
        How many tests to draw, each by deleting attributes in a random order. Repeats count once.
    epsilon : float, default=0.4
        The tolerance, in standard deviations of each attribute.
    max_samples : int, default=60
        With more examples, each test is that of a sample, with the classes as even as they can be.
        That keeps tests short enough for new rows to match. All the examples vote.
    random_state : int, RandomState or None, default=None
        Seeds the orders and the samples.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    tests_ : ndarray of shape (n_distinct_tests, n_features_in_)
        Whether each test holds each attribute.
    tolerances_ : ndarray of shape (n_features_in_,)
        Each attribute's tolerance, in its own unit.

    Examples
    --------
    >>> X, y = [[0.5, 1], [0.6, 2], [1.4, 1], [1.45, 2]], ["no", "no", "yes", "yes"]
    >>> model = DeadlockTestClassifier(random_state=0).fit(X, y)
    >>> model.explain([[1.3, 2]], ["radius", "charge"])["reason"].item()
    'radius = 1.3 ± 0.176 [covers 2 of 2, and 0 of other classes]'
    """

    def __init__(
        self,
        *,
        n_tests: int = 200,
        epsilon: float = 0.4,
        max_samples: int = 60,
        random_state: Seed = None,
    ) -> None:
        self.n_tests = n_tests
        self.epsilon = epsilon
        self.max_samples = max_samples
        self.random_state = random_state

    def _fit(self, X: Array, codes: Indices) -> None:
        check_scalar(self.n_tests, "n_tests", Integral, min_val=1)
        check_scalar(self.epsilon, "epsilon", Real, min_val=0)
        check_scalar(self.max_samples, "max_samples", Integral, min_val=2)
        self.examples_ = [X[codes == code] for code in range(len(self.classes_))]
        self.tolerances_ = self.epsilon * X.std(axis=0)
        rng, tests = check_random_state(self.random_state), []
        chances = 1 / self.class_sizes_[codes] / len(self.classes_)
        for batch in gen_batches(self.n_tests, _TESTS_PER_SAMPLE):
            rows = rng.choice(len(X), min(len(X), self.max_samples), replace=False, p=chances)
            close = np.concatenate([*matches(X[rows], X[rows], self.tolerances_)])
            differs = ~close.swapaxes(0, 1)[:, codes[rows, None] < codes[rows]]
            orders = (rng.permutation(X.shape[1]) for _ in range(batch.start, batch.stop))
            tests += [_deadlock_test(differs, order) for order in orders]
        distinct = np.unique(tests, axis=0)
        self.tests_ = distinct[distinct.any(axis=1)]

    def _count_matches(self, X: Array) -> Indices:
        """Count the examples that match, of shape (n_rows, n_classes, n_tests)."""
        counts = np.zeros((len(X), len(self.classes_), len(self.tests_)), dtype=np.intp)
        for code, examples in enumerate(self.examples_):
            batches = matches(X, examples, self.tolerances_)
            close = np.concatenate([np.packbits(batch, axis=2) for batch in batches])
            for number, test in enumerate(self.tests_):
                on_all = np.bitwise_and.reduce(close[:, test], axis=1)
                counts[:, code, number] = np.bitwise_count(on_all).sum(axis=1)
        return counts

    def _votes(self, X: Array) -> Array:
        batches = gen_batches(len(X), _ROWS_AT_ONCE)
        votes = [self._count_matches(X[rows]).sum(axis=2) for rows in batches]
        return np.concatenate(votes) / self.class_sizes_

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        counts = self._count_matches(x[None])[0]
        votes = counts / self.class_sizes_[:, None]
        lead = votes[code] - np.delete(votes, code, axis=0).max(axis=0)
        for test in np.argsort(-lead, kind="stable")[: (lead > 0).sum()]:
            where = nearness(x, np.flatnonzero(self.tests_[test]), self.tolerances_, names)
            yield f"{where} {self._tally(counts[:, test], code)}"


def _deadlock_test(differs: Mask, order: Indices) -> Mask:
    """Delete each attribute in turn, unless it is the last that tells some pair apart.

    `differs` has a row for each attribute, and a column for each pair of examples.
    """
    test, n_left = np.ones(len(differs), dtype=bool), differs.sum(axis=0, dtype=np.int32)
    for attribute in order:
        if not (differs[attribute] & (n_left == 1)).any():
            test[attribute] = False
            n_left -= differs[attribute]
    return test
