"""A committee for a numeric property, with intervals."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, is_regressor
from sklearn.cluster import KMeans
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from skptg._support.parallel import one_thread
from skptg._support.seeding import draw_seed
from skptg._support.targets import check_same_rows
from skptg._support.types import Array, Fold, Seed
from skptg.ensemble import BoostedTrees, Forest, KernelModels
from skptg.ensemble.held_out import HeldOut, Prediction
from skptg.ensemble.intervals import Intervals, repeat_errors
from skptg.ensemble.members import Examples, named_members
from skptg.ensemble.novelty import Novelty
from skptg.ensemble.stacker import Stacker
from skptg.ensemble.target_transform import Bounds, Scale, TargetTransform
from skptg.model_selection.folds import deal, identical_rows, make_folds

from .committee import fold_groups
from .pipelines import last_step

COVERAGE = 0.9
_N_CLUSTERS, _N_CLUSTER_FOLDS = 10, 5


class CommitteeRegressor(RegressorMixin, Stacker):
    """Blend regressors by their out-of-fold predictions, and give intervals.

    The intervals are calibrated on the same folds, and on held-out clusters of similar rows, so
    they widen for a row that is unlike the examples.

    Parameters
    ----------
    estimators : list of regressors or of (name, regressor), default=None
        They get each attribute scaled to run from 0 to 1. None means extra trees, kernel models
        and boosted trees. ``name__parameter`` reaches them.
    rule : {"blend", "mean"}, default="blend"
        A weighted mean with the weights of least absolute error, or a plain one.
    scale : {"auto", "linear", "log"}, default="auto"
        "auto" fits the logarithm of a positive property that spans many decades.
    bounds : (float or None, float or None), default=None
        The property's limits. None takes a least or greatest value on which the data pile up.
    cv : int or cross-validation splitter, default=5
        The folds that the members are judged on. A number keeps identical rows in one fold.
    n_jobs : int, default=None
        How many fits run at once.
    random_state : int, RandomState or None, default=None
        Seeds the folds, and each member that has no seed of its own.

    Attributes
    ----------
    members_ : dict
        The fitted members by name.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each attribute's importance to a forest.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)[:, None]
    >>> model = CommitteeRegressor(random_state=0).fit(X, 300 + 100 * X[:, 0])
    >>> model.predict([[0.5]]).round().tolist()
    [350.0]
    """

    def __init__(
        self,
        estimators: Sequence[Any] | None = None,
        *,
        rule: str = "blend",
        scale: Scale = "auto",
        bounds: Bounds | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.rule = rule
        self.scale = scale
        self.bounds = bounds
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the members, their blend and the intervals.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The attributes.
        y : array-like of shape (n_samples,)
            The property.

        Returns
        -------
        self
        """
        if self.rule not in ("blend", "mean"):
            raise ValueError(f"For numbers, the rule is 'blend' or 'mean', not {self.rule!r}.")
        check_same_rows(X, y)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        target, seed = pd.Series(y, dtype=float), draw_seed(self.random_state)
        copies = identical_rows(pd.DataFrame(X))
        distinct = target.groupby(copies).median().to_numpy()
        self.transform_ = TargetTransform.of(target, self.scale, self.bounds, distinct)
        self.scaler_ = MinMaxScaler().set_output(transform="default").fit(X)
        scaled, truth = self.scaler_.transform(X), self.transform_.apply(target.to_numpy())
        examples = Examples(scaled, truth[:, None])

        row_folds = make_folds(
            self.cv, scaled, truth, fold_groups(scaled), stratify=False, seed=seed
        )
        with one_thread():
            self.novelty_ = Novelty.of(examples, seed)
            cluster_folds = _cluster_folds(scaled @ self.novelty_.projection, seed)
            distances = [
                self.novelty_.of_held_out(scaled, *fold) for fold in row_folds + cluster_folds
            ]
        results = self.cross_fit(examples, row_folds) + self.cross_predict(examples, cluster_folds)
        predicted, spread = map(np.concatenate, zip(*results, strict=True))
        tested = [test for _, test in row_folds + cluster_folds]
        kinds = np.repeat(
            ["row"] * len(row_folds) + ["cluster"] * len(cluster_folds), list(map(len, tested))
        )
        prediction = Prediction(self.transform_.clip(predicted), spread, np.concatenate(distances))
        held = HeldOut(kinds, np.concatenate(tested), prediction)
        self.intervals_ = Intervals.of(held, truth, repeat_errors(truth, copies))
        self.row_hashes_ = np.unique(_row_hashes(scaled))
        self.feature_importances_ = self.novelty_.importance
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the predictions."""
        predicted = self.predict_blend(self._scaled(X))[:, 0]
        return self.transform_.invert(self.transform_.clip(predicted))

    def predict_interval(self, X: ArrayLike, coverage: float = COVERAGE) -> Array:
        """Return the lower and upper bounds, of shape (n_samples, 2), for that coverage."""
        scaled = self._scaled(X)
        predicted, spread = self.combine(scaled)
        with one_thread():
            distance = self.novelty_.of_new(scaled)
        prediction = Prediction(self.transform_.clip(predicted), spread, distance)
        in_training = np.isin(_row_hashes(scaled), self.row_hashes_)
        half_widths = self.intervals_.half_widths(prediction, in_training, coverage)
        return self.transform_.invert(prediction.predicted + np.outer(half_widths, [-1, 1]))

    def _scaled(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "intervals_")
        return self.scaler_.transform(validate_data(self, X, dtype=np.float64, reset=False))

    def _default_members(self) -> list[tuple[str, BaseEstimator]]:
        return [("trees", Forest()), ("kernels", KernelModels()), ("boosting", BoostedTrees())]

    def _members(self, examples: Examples) -> dict[str, BaseEstimator]:
        given = self._default_members() if self.estimators is None else self.estimators
        members = named_members(given)
        if others := [name for name, member in members.items() if not is_regressor(member)]:
            raise ValueError(f"The member {others[0]!r} is not a regressor.")
        return members


def _row_hashes(X: Array) -> np.ndarray:
    return pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()


def _cluster_folds(points: Array, seed: int) -> list[Fold]:
    """Return folds that hold out whole clusters, or none if there are too few rows for that."""
    if len(np.unique(points, axis=0)) < 2 * _N_CLUSTERS:
        return []
    clusters = KMeans(_N_CLUSTERS, random_state=seed).fit_predict(points)
    return deal(clusters, _N_CLUSTER_FOLDS, seed)


def predict_with_intervals(model: BaseEstimator, X: ArrayLike) -> tuple[Array, Array, Array]:
    """Return a fitted regressor's predictions, and the bounds of its 90% intervals."""
    model, X = last_step(model, X)
    if not hasattr(model, "predict_interval"):
        raise ValueError("A regressor needs predict_interval, as CommitteeRegressor has.")
    lower, upper = np.transpose(model.predict_interval(X, coverage=COVERAGE))
    return model.predict(X), lower, upper
