"""A classifier that votes by logical regularities."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.class_weight import compute_sample_weight

from skptg._support.types import Array, Indices, Seed

from .binning import Grid
from .boxes import find_boxes
from .voting import VotingLearner


class LogicalRegularityClassifier(VotingLearner):
    """Vote by boxes that each cover many examples of one class and almost none of the others.

    A box is a few conditions ``a ≤ x ≤ b`` on the attributes as they were given. It votes for its
    class with the share of that class which it covers, and each class's votes are scaled to a
    total of one. A sample in no box gets equal probabilities.

    Parameters
    ----------
    max_conditions : int, default=3
        The most attributes in a rule.
    n_searches : int, default=30
        The searches for each class, each of which gives a rule at most.
    min_purity : float, default=0.95
        The least share of a box's examples that are of its class, with the classes weighted to
        count equally.
    min_coverage : float, default=0.05
        The least share of its class that a box covers.
    random_state : int, RandomState or None, default=None
        Seeds the searches.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    boxes_ : list
        The rules. :meth:`rules` and :meth:`describe` make them readable.
    counts_ : ndarray of shape (n_rules, n_classes)
        The training rows of each class in each box.
    n_features_in_ : int
        The number of attributes.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had them.

    Examples
    --------
    >>> X = pd.DataFrame({"radius (Å)": [0.3, 0.4, 0.62, 0.7, 0.77, 1.1]})
    >>> y = ["no", "no", "yes", "yes", "yes", "no"]
    >>> print(LogicalRegularityClassifier(random_state=0).fit(X, y).describe())
    no if radius (Å) ≤ 0.5  [covers 2 of 3, and 0 of other classes]
    no if radius (Å) ≥ 0.9  [covers 1 of 3, and 0 of other classes]
    yes if 0.5 ≤ radius (Å) ≤ 0.9  [covers 3 of 3, and 0 of other classes]
    """

    def __init__(
        self,
        *,
        max_conditions: int = 3,
        n_searches: int = 30,
        min_purity: float = 0.95,
        min_coverage: float = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.max_conditions = max_conditions
        self.n_searches = n_searches
        self.min_purity = min_purity
        self.min_coverage = min_coverage
        self.random_state = random_state

    def _fit(self, X: Array, codes: Indices) -> None:
        check_scalar(self.max_conditions, "max_conditions", Integral, min_val=1)
        check_scalar(self.n_searches, "n_searches", Integral, min_val=1)
        check_scalar(self.min_purity, "min_purity", Real, min_val=0.5, max_val=1)
        check_scalar(self.min_coverage, "min_coverage", Real, min_val=0, max_val=1)
        rng = check_random_state(self.random_state)
        grid, weights = Grid(X), compute_sample_weight("balanced", codes)
        limits = self.max_conditions, self.n_searches, self.min_purity, self.min_coverage
        found = [
            (code, box)
            for code in range(len(self.classes_))
            for box in find_boxes(grid, codes == code, weights, *limits, rng)
        ]
        self.boxes_ = [box for _, box in found]
        self.box_classes_ = np.array([code for code, _ in found], dtype=np.intp)
        self.counts_ = self._inside(X).T @ np.eye(len(self.classes_), dtype=int)[codes]

    def _votes(self, X: Array) -> Array:
        own_counts = self.counts_ * np.eye(len(self.classes_))[self.box_classes_]
        # A trace of support for every class keeps one small box from giving certainty.
        return self._inside(X) @ (own_counts / np.maximum(own_counts.sum(axis=0), 1)) + 1e-3

    def _reasons(self, x: Array, code: int, names: list[str]) -> Iterator[str]:
        for box in np.flatnonzero(self._inside(x[None])[0] & (self.box_classes_ == code)):
            yield f"{self.boxes_[box].text(names)} {self._tally(self.counts_[box], code)}"

    def rules(self, feature_names: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the rules by class. Each covers the most rows that those before it leave.

        Parameters
        ----------
        feature_names : sequence of str, default=None
            The attributes' names. None means those seen in `fit`, or x0, x1 and so on.

        Returns
        -------
        pandas.DataFrame
            The columns are "class", "rule", "covered" (training rows of the class in the box),
            "class_size", "coverage" (their ratio) and "exceptions" (other rows in the box).
        """
        names = self._names(feature_names)
        covered = self.counts_[np.arange(len(self.boxes_)), self.box_classes_]
        rules = {
            "class": self.classes_[self.box_classes_],
            "rule": [box.text(names) for box in self.boxes_],
            "covered": covered,
            "class_size": self.class_sizes_[self.box_classes_],
            "coverage": covered / self.class_sizes_[self.box_classes_],
            "exceptions": self.counts_.sum(axis=1) - covered,
        }
        return pd.DataFrame(rules)

    def describe(self, feature_names: Sequence[str] | None = None, *, top: int = 5) -> str:
        """Return the `top` first :meth:`rules` of each class as text, one to a line."""
        lines = [
            "{class} if {rule}  [covers {covered} of {class_size}, and {exceptions} of other "
            "classes]".format(**rule)
            for rule in self.rules(feature_names).groupby("class").head(top).to_dict("records")
        ]
        return "\n".join(lines) or "No box reaches min_purity and min_coverage."

    def _inside(self, X: Array) -> np.ndarray:
        inside = [box.contains(X) for box in self.boxes_]
        return np.array(inside, dtype=bool).reshape(-1, len(X)).T
