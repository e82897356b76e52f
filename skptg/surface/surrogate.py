"""A learned map from a rule to the physics of its surface."""

import warnings
from functools import partial
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.parallel import seeded_runs
from skptg._support.targets import check_same_rows
from skptg._support.types import Array, Seed

from .rules import MIRRORED, check_rules


class SurfaceSurrogate(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predict what :func:`simulate` would measure, with one regressor for each quantity.

    A prediction is the mean of those for the rule and for its mirror image, whose physics is the
    same.

    Parameters
    ----------
    estimator : regressor, optional
        Cloned for each quantity, and fitted on 32 inputs made from the rule and on standardised
        values. The default is the 33-10-1 tanh network of Gurney et al. (1998), trained by L-BFGS.
    n_init : int, default=3
        Starts of the default network, of which the one that fits best is kept. With ten hidden
        units, some starts end in a poor local minimum.
    max_iter : int, default=1000
        Training steps from each start.
    n_jobs : int, optional
        Number of starts to train at once.
    random_state : int or RandomState, optional
        Seed of the default network's first weights.

    Attributes
    ----------
    estimators_ : list of regressors
        One for each quantity.
    quantities_ : list of str or None
        The columns of `y`, if it was a DataFrame.
    mean_, scale_ : ndarray of shape (n_quantities,)
        Each quantity's mean and standard deviation in training.

    Examples
    --------
    >>> from skptg.surface import simulate
    >>> rules = np.random.default_rng(0).random((600, 32))
    >>> rate = simulate(rules, width=256, random_state=0)["rate"]
    >>> surrogate = SurfaceSurrogate(max_iter=15, random_state=0).fit(rules[:500], rate[:500])
    >>> surrogate.score(rules[500:], rate[500:]) > 0.8
    True
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_init: int = 3,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rules, of shape (n, 32), and their physics, of shape (n,) or (n, k)."""
        check_same_rows(X, y)
        self.quantities_ = list(y.columns) if isinstance(y, pd.DataFrame) else None
        rules, physics = validate_data(
            self, X, y, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        inputs = _inputs(rules)
        self._one_quantity = physics.ndim == 1
        columns = physics.astype(float).reshape(len(physics), -1)
        scaler = StandardScaler().fit(columns)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        standardised = (columns - self.mean_) / self.scale_
        self.estimators_ = [self._fit_one(inputs, values) for values in standardised.T]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predict the physics of rules, in the shape and the column order of the training `y`."""
        check_is_fitted(self, "estimators_")
        inputs = _inputs(validate_data(self, X, reset=False))
        both = np.concatenate([inputs, inputs[:, MIRRORED]])
        scores = [model.predict(both).reshape(2, -1).mean(axis=0) for model in self.estimators_]
        physics = self.mean_ + self.scale_ * np.column_stack(scores)
        return physics[:, 0] if self._one_quantity else physics

    def _fit_one(self, inputs: Array, values: Array) -> BaseEstimator:
        if self.estimator is not None:
            return clone(self.estimator).fit(inputs, values)
        check_scalar(self.n_init, "n_init", Integral, min_val=1)
        train = partial(_trained_network, inputs, values, self.max_iter)
        # max_iter is a budget, which the networks are meant to use up.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            networks = seeded_runs(train, self.n_init, self.n_jobs, self.random_state)
        return min(networks, key=lambda network: network.loss_)


def _inputs(rules: Array) -> Array:
    """Centre the rules, and replace the two unused entries by measures of staying flat."""
    rules = check_rules(rules)
    inputs = rules - 0.5
    # A flat surface meets these two entries only. Roughness drops sharply as they near the values
    # that keep it flat for good, by stripping a layer a step or by changing nothing.
    lands, stays = rules[:, 0b00100], rules[:, 0b10111]
    inputs[:, 0] = np.log(0.01 + lands + stays) / 2
    inputs[:, -1] = np.log(0.01 + lands + 1 - stays) / 2
    return inputs


def _trained_network(
    inputs: Array, values: Array, max_iter: int, generator: np.random.Generator
) -> MLPRegressor:
    return MLPRegressor(
        hidden_layer_sizes=(10,),
        activation="tanh",
        solver="lbfgs",
        alpha=0.01,
        tol=1e-7,
        max_iter=max_iter,
        random_state=generator.integers(2**31 - 1),
    ).fit(inputs, values)
