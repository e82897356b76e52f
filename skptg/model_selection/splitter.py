"""Cross-validation that keeps related compositions together."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_scalar

from skptg._support.seeding import draw_seed
from skptg._support.targets import beside_compositions, columns_beside, holds_classes
from skptg._support.types import Fold, Indices, Seed
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import read_inputs

from . import groups as grouping
from .folds import deal

KINDS = ("composition", "family", "system", "cluster", "element")


class CompositionKFold(BaseCrossValidator):
    """Shuffled folds that keep related compositions on one side of every split.

    Parameters
    ----------
    n_splits : int, default=5
    by : {"family", "composition", "system", "cluster", "element"}, default="family"
        The rows that stay together:

        - "composition": those of equal reduced composition, whatever their conditions.
        - "family": those within 0.12, in summed atomic fractions, of one central composition, as
          in a doping series. Where that leaves too few families, the distance shrinks.
        - "system": those with the same elements.
        - "cluster": those in one of `n_splits` clusters of similar chemistry.
        - "element": a fold holds out some elements, and tests every row that has one. A row can
          be tested in several folds. An element that over half of the rows hold is never held out.
    stratify : bool or "auto", default="auto"
        Whether to share out the classes in y evenly, and refuse one that is too small for that.
        "auto" takes text, categories, booleans and two whole numbers for classes. Clusters and
        elements are never stratified.
    formula : str, optional
        The column of formulas in a frame, if it is not called "formula" or "composition".
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in a composition count atoms or are shares by weight.
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> formulas = ["SnSe", "Sn0.98Na0.02Se", "PbTe", "Pb0.99Tl0.01Te"]
    >>> sorted(test.tolist() for _, test in CompositionKFold(2).split(formulas))
    [[0, 1], [2, 3]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        by: str = "family",
        *,
        stratify: bool | Literal["auto"] = "auto",
        formula: str | None = None,
        amounts: Amounts = "atoms",
        random_state: Seed = 0,
    ) -> None:
        check_scalar(n_splits, "n_splits", Integral, min_val=2)
        if by not in KINDS:
            raise ValueError(f"by must be one of {', '.join(KINDS)}, not {by!r}.")
        self.n_splits = n_splits
        self.by = by
        self.stratify = stratify
        self.formula = formula
        self.amounts = amounts
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """Yield the positions of each fold's training and test rows.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Compositions, or a frame with a column of them.
        y : array-like of shape (n_rows,), optional
            Only classes are used, to stratify.
        groups : array-like of shape (n_rows,), optional
            Labels of further rows that must stay together, such as those from one paper.
        """
        batch = read_inputs(X, self.formula, self.amounts).batch
        fractions, seed = batch.fractions, draw_seed(self.random_state)
        labels = None if y is None else self._classes(columns_beside(y, "y", batch.labels))
        given = np.arange(len(batch))
        if groups is not None:
            given = pd.factorize(beside_compositions(groups, "groups", batch.labels))[0]
        if self.by == "element":
            yield from _element_folds(fractions, given, self.n_splits, seed)
            return
        if self.by == "family":
            related = grouping.families(fractions, self.n_splits, labels)
        elif self.by == "cluster":
            related, labels = grouping.clusters(fractions, self.n_splits, seed), None
        else:
            related = (grouping.systems if self.by == "system" else grouping.compositions)(
                fractions
            )
        together = related if groups is None else grouping.joined(related, given)
        yield from deal(together, self.n_splits, seed, labels)

    def _classes(self, y: pd.DataFrame) -> np.ndarray | None:
        column = y.iloc[:, 0]
        wanted = holds_classes(column) if self.stratify == "auto" else self.stratify
        return column.to_numpy() if wanted and y.shape[1] == 1 and column.notna().all() else None


def _element_folds(fractions: csr_array, groups: Indices, n_folds: int, seed: int) -> list[Fold]:
    counts = np.bincount(fractions.indices)
    elements = np.flatnonzero((counts > 0) & (counts <= fractions.shape[0] / 2))
    if len(elements) < n_folds:
        raise ValueError(
            f"Cannot make {n_folds} folds by element: only {len(elements)} element(s) can be held "
            "out and leave half of the rows for training."
        )
    # Each element is a group of as many entries as it has rows, so the folds come out even.
    entries, folds = np.repeat(elements, counts[elements]), []
    for _, held in deal(entries, n_folds, seed):
        has_one = fractions[:, np.unique(entries[held])].sum(axis=1) > 0
        is_related = np.isin(groups, groups[has_one])
        if is_related.all():
            raise ValueError("A fold by element leaves no rows for training. Use more folds.")
        folds.append((np.flatnonzero(~is_related), np.flatnonzero(has_one)))
    return folds
