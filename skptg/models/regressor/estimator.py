"""Formulas in, predictions out."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skptg._support.targets import as_numbers, beside_compositions
from skptg._support.types import Array, Seed
from skptg.chemistry.compositions import Batch, composition_keys, read_batch
from skptg.chemistry.elements import SYMBOLS
from skptg.chemistry.formula import Amounts
from skptg.descriptors.blocks import PRESETS, Block, covered, make_blocks
from skptg.tables import load_table

from .committee import cross_blend, cross_fit, held_out_folds
from .intervals import Calibration, repeat_errors
from .scales import Inputs, Warp

_FEWEST_COMPOSITIONS = 5


class UnseenElementWarning(UserWarning):
    """A composition holds an element that no training row had."""


class PeriodicTableRegressor(RegressorMixin, BaseEstimator):
    """Predict a property from compositions, with intervals and with nothing to tune.

    It blends extra trees, a linear model, kernel models and (above 6,000 compositions) neural
    networks, on the "full" descriptor. The blend and the intervals come from validation inside the
    training data. It aims at the least absolute error, so it predicts a median rather than a mean.

    Parameters
    ----------
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in a composition count atoms or are shares by weight.
    n_jobs : int, optional
        How many folds to fit at once; -1 uses every core. It does not change the result.
    verbose : bool, default=False
        Whether to show the progress of `fit`.
    random_state : int or RandomState, optional
        Fixes the folds and the learners.

    Attributes
    ----------
    validation_mae_ : float
        The mean absolute error of the rows in `validation_`. It estimates the error for new
        compositions, and errs on the high side, since each fold's model has less data.
    validation_ : DataFrame
        The "observed" and "predicted" values of the training rows that were held out, by their
        index labels or positions. These are all the rows, for up to about 2,000 compositions.
    weights_ : dict
        Each learner's weight in the blend.
    elements_ : list of str
        The elements in the training data.

    Examples
    --------
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    >>> model = PeriodicTableRegressor(random_state=0).fit(formulas[::40], enthalpies[::40])
    >>> model.predict_interval(["CaO", "FeS"], coverage=0.9).shape
    (2, 2)
    >>> model.unseen_elements(["CaO", "XeO3"])
    [[], ['Xe']]
    """

    def __init__(
        self,
        *,
        amounts: Amounts = "atoms",
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.amounts = amounts
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Iterable[Any], y: ArrayLike) -> Self:
        """Fit the learners, their blend and the intervals.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame
            Formulas, dicts of amounts, or pymatgen Compositions or Structures. Rows of equal
            reduced composition are learned as one, with the median of their targets.
        y : array-like of shape (n_samples,)
            The property.
        """
        blocks = make_blocks(PRESETS["full"], load_table("cone"))
        batch = self._read(X, blocks)
        observed = as_numbers(beside_compositions(y, "y", batch.labels)).to_numpy()
        keys, first_rows, groups = np.unique(
            composition_keys(batch.fractions), return_index=True, return_inverse=True
        )
        if len(keys) < _FEWEST_COMPOSITIONS:
            raise ValueError(
                f"Training needs at least {_FEWEST_COMPOSITIONS} different compositions, "
                f"but there are {len(keys)}."
            )
        fractions = batch.fractions[first_rows]
        inputs, warp = Inputs.of(blocks, fractions), Warp.of(observed)
        features, warped = np.vstack(list(inputs.parts(fractions))), warp.apply(observed)
        targets = pd.Series(warped).groupby(groups).median().to_numpy()

        random = check_random_state(self.random_state)
        folds = held_out_folds(len(targets), random)
        committee, opinions = cross_fit(
            features, targets, inputs.fraction_columns, folds, random, self.n_jobs, self.verbose
        )
        weights, predicted, scatter = cross_blend(opinions, [targets[fold] for fold in folds])

        # Every row of a held-out composition is scored, and not only their median.
        places = pd.Index(np.concatenate(folds)).get_indexer(groups)
        rows = np.flatnonzero(places >= 0)
        predicted, scatter = warp.clip(predicted[places[rows]]), scatter[places[rows]]
        errors = np.abs(warped[rows] - predicted)
        self._calibration = Calibration.of(errors, scatter, repeat_errors(warped, groups))
        self._keys, self._inputs, self._warp, self._committee = keys, inputs, warp, committee

        columns = {"observed": observed[rows], "predicted": warp.undo(predicted)}
        self.validation_ = pd.DataFrame(columns, pd.Index(batch.labels)[rows])
        self.validation_mae_ = float(np.abs(columns["observed"] - columns["predicted"]).mean())
        self.weights_ = dict(zip(committee.names, weights.tolist(), strict=True))
        self.elements_ = [SYMBOLS[column] for column in np.unique(fractions.indices)]
        return self

    def predict(self, X: Iterable[Any]) -> Array:
        """Return a prediction for each composition, and warn of elements that training lacked."""
        predicted, _ = self._blend(self._fractions(X))
        return self._warp.undo(predicted)

    def predict_interval(self, X: Iterable[Any], coverage: float = 0.9) -> Array:
        """Return conformal intervals, which are wider where the trees disagree.

        Parameters
        ----------
        X : list, array, Series or one-column DataFrame
            The compositions.
        coverage : float, default=0.9
            The share of true values that the intervals should hold, among compositions drawn as
            the training data were.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The lower and upper ends.
        """
        fractions = self._fractions(X)
        predicted, scatter = self._blend(fractions)
        trained_on = np.isin(composition_keys(fractions), self._keys)
        reach = self._calibration.reach(scatter, trained_on, coverage)
        return self._warp.undo(np.column_stack([predicted - reach, predicted + reach]))

    def unseen_elements(self, X: Iterable[Any]) -> list[list[str]]:
        """Return, for each composition, its elements that no training row had."""
        return self._unseen(self._fractions(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _read(self, X: Iterable[Any], blocks: list[Block]) -> Batch:
        batch = read_batch(X, amounts=self.amounts, allowed=covered(blocks))
        batch.report("raise")
        return batch

    def _fractions(self, X: Iterable[Any]) -> csr_array:
        check_is_fitted(self)
        return self._read(X, self._inputs.blocks).fractions

    def _unseen(self, fractions: csr_array) -> list[list[str]]:
        terms = np.flatnonzero(np.isin(SYMBOLS, self.elements_, invert=True)[fractions.indices])
        unseen: list[list[str]] = [[] for _ in range(fractions.shape[0])]
        for term, row in zip(terms, fractions.indptr.searchsorted(terms, "right") - 1, strict=True):
            unseen[row].append(SYMBOLS[fractions.indices[term]])
        return unseen

    def _blend(self, fractions: csr_array) -> Array:
        """Return the warped predictions, and the trees' scatter around them."""
        if not fractions.shape[0]:
            return np.empty((2, 0))
        if unseen := [symbols for symbols in self._unseen(fractions) if symbols]:
            warnings.warn(
                f"{len(unseen):,} of {fractions.shape[0]:,} compositions hold elements that "
                f"training never saw ({', '.join(sorted(set().union(*unseen)))}). Their errors may "
                "be larger than their intervals say. unseen_elements lists them by row.",
                UnseenElementWarning,
                stacklevel=3,
            )
        weights = np.array(list(self.weights_.values()))
        parts = self._inputs.parts(fractions)
        predicted, scatter = np.hstack(
            [self._committee.consult(part).blend(weights) for part in parts]
        )
        return np.array([self._warp.clip(predicted), scatter])
