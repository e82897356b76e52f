"""The table that best predicts a property."""

from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_scalar

from skptg._support.parallel import seeded_runs
from skptg._support.targets import check_target, naming_target, targets_beside
from skptg._support.types import Seed
from skptg.chemistry.compositions import Compositions, read_batch
from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.chemistry.formula import Amounts
from skptg.datasets.properties import element_properties, standardized
from skptg.gtm.layouts import Layout

from .builtin import LEARNED_NAMES, load_table
from .generator import PeriodicTableGenerator, layout_for_elements
from .placement import Target, place_elements
from .table import PeriodicTable
from .target_surface import Levels

MAX_CLASSES = 100


class SupervisedTableGenerator(BaseEstimator):
    """Learn the periodic table on which a compound's mean position best predicts a property.

    It starts from the unsupervised table, and anneals swaps and moves of elements against the
    held-out error of a smoother on φ(S). With few rows the table stays near its start, and an
    element that is rare or absent follows the elements that are most like it. With several targets
    it lowers the sum of their errors, each relative to that of a guess.

    Parameters
    ----------
    layout : str, Layout or array-like of shape (n_nodes, n_dimensions), default="square"
        As for :class:`~skptg.PeriodicTableGenerator`, in at most three dimensions.
    elements : DataFrame, optional
        The properties of the elements to place, indexed by symbol. By default, the shipped H–Lr.
    task : {"auto", "regression", "classification"}, default="auto"
        With "auto", text, categories, booleans and exactly two whole numbers are classes, and any
        other numbers are quantities. Each target is judged apart.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in the formulas count atoms or are shares by weight.
    n_stages : int, default=500
        Steps of the cooling schedule. More give a slightly better table, in proportionate time.
    verbose : bool, default=False
        Whether to show a progress bar on standard error.
    random_state : int or RandomState, optional
        Seeds the annealing.

    Attributes
    ----------
    table_ : PeriodicTable
        The learned table, marked as `supervised`.
    initial_table_ : PeriodicTable
        The unsupervised table that it started from.
    element_counts_ : Series
        How many training rows hold each element.

    Examples
    --------
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    >>> SupervisedTableGenerator(n_stages=50, random_state=0).fit(formulas, enthalpies).table_
    <PeriodicTable 'supervised square': 103 elements in 2-D>
    """

    def __init__(
        self,
        layout: str | Layout | ArrayLike = "square",
        elements: pd.DataFrame | None = None,
        *,
        task: str = "auto",
        amounts: Amounts = "atoms",
        n_stages: int = 500,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.layout = layout
        self.elements = elements
        self.task = task
        self.amounts = amounts
        self.n_stages = n_stages
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Compositions, y: ArrayLike) -> Self:
        """Learn the table.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame
            Formulas, dicts of amounts, or pymatgen Compositions or Structures.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Numbers, or class labels. Several targets may have gaps, if every row has one value.

        Returns
        -------
        self
        """
        check_scalar(self.n_stages, "n_stages", Integral, min_val=1)
        properties = element_properties(self.elements)
        layout = layout_for_elements(self.layout, len(properties))
        if layout.nodes.shape[1] > 3:
            raise ValueError("A supervised table's layout can have at most three dimensions.")
        batch = read_batch(X, amounts=self.amounts, allowed=list(properties.index))
        batch.report("raise")
        fractions = batch.fractions[:, [ATOMIC_NUMBER[symbol] - 1 for symbol in properties.index]]
        targets = _targets(fractions, targets_beside(y, batch.labels), self.task)

        seed = check_random_state(self.random_state)
        is_shipped = properties.equals(element_properties(None))
        if is_shipped and isinstance(self.layout, str) and self.layout in LEARNED_NAMES:
            start = load_table(self.layout)
        else:
            quick = PeriodicTableGenerator(layout, n_swaps=10_000, n_restarts=1, random_state=seed)
            start = quick.fit(properties).table_
        scaled = np.ascontiguousarray(standardized(properties))
        problem = (targets, start.layout.nodes, start.node_index, scaled)
        [node_index] = seeded_runs(
            lambda rng: place_elements(*problem, self.n_stages, self.verbose, rng), 1, 1, seed
        )
        self.initial_table_ = start
        self.element_counts_ = pd.Series((fractions > 0).sum(axis=0), properties.index)
        self.table_ = PeriodicTable.from_nodes(
            start.layout, node_index, properties, name=f"supervised {layout.kind}"
        )
        self.table_.supervised = True
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.string = True
        tags.target_tags.multi_output = True
        tags.input_tags.two_d_array = False
        return tags


def _targets(fractions: csr_array, columns: pd.DataFrame, task: str) -> list[Target]:
    targets = []
    for name, column in columns.items():
        rows = np.flatnonzero(column.notna())
        with naming_target(name, columns.shape[1]):
            levels = _levels(*check_target(column.iloc[rows], column.index[rows], task))
        targets.append(Target(fractions[rows], levels))
    return targets


def _levels(target: pd.Series, task: str) -> Levels:
    if task == "regression":
        return Levels.of_numbers(target.to_numpy())
    codes, classes = pd.factorize(target)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes)} classes, and the limit is {MAX_CLASSES}.")
    return Levels.of_classes(codes)
