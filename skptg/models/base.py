"""What the ready regressor and classifier share: reading, fitting target by target, and saving."""

import os
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from skptg._support.seeding import draw_seed
from skptg._support.targets import Task, naming_target
from skptg._support.types import Seed
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs, read_inputs
from skptg.descriptors import PeriodicTableFeaturizer
from skptg.descriptors.any_featurizer import fresh, known_elements, refuse_seen_targets
from skptg.ensemble.members import NamedMembersMixin
from skptg.ensemble.stacker import Stacker

from . import evidence
from .members import Effort, check_effort, default_members
from .refits import Refits
from .shapley import explain_rows
from .stack import Recipe
from .substitutions import substituted
from .training import TrainingRows, rows_by_target
from .unseen import elements_outside, warn_of_the_unseen


class ReadyModel(NamedMembersMixin, BaseEstimator):
    """The base of `PeriodicTableRegressor` and `PeriodicTableClassifier`."""

    _task: ClassVar[Task]
    featurizer: Any
    formula: Any
    pretrained: bool
    allow_codes: bool
    amounts: Amounts
    effort: Effort
    n_jobs: int | None
    verbose: bool
    random_state: Seed
    #: A fitted model for each target.
    models_: list[Any]
    #: How ``skptg fit`` read its file, as plain values. None after a fit in Python.
    reading_: dict[str, Any] | None = None

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit the members, their blend and its calibration.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            Formulas, dicts of amounts, or pymatgen Compositions or Structures. In a frame, the
            other columns are conditions: numbers or categories, which may have gaps.
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            What was measured. Several targets may have gaps, if every row has one value.
        groups : array-like of shape (n_rows,), optional
            Labels of rows that validation must keep together, such as those from one paper.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts. A row of weight zero is left out.
        """
        recipe = self._recipe(draw_seed(self.random_state))
        inputs = read_inputs(X, self.formula, self.amounts, known_elements(recipe.featurizer))
        by_target = rows_by_target(inputs, y, groups, sample_weight)
        # Every target is checked before the first is fitted, since that takes a while.
        fitters = []
        for rows in by_target:
            with naming_target(rows.target.name, len(by_target)):
                fitters.append(self._fitter(rows))
        models = []
        for rows, fit in zip(by_target, fitters, strict=True):
            with naming_target(rows.target.name, len(by_target)):
                models.append(fit(recipe))
        self.models_ = models
        self.formula_, self.reading_ = inputs.formula, None
        self.skptg_version_ = version("skptg")
        return self

    @property
    def targets_(self) -> list[Any]:
        """The targets' names. One that came without a name is None."""
        return [model.name for model in self.models_]

    @property
    def conditions_(self) -> list[Any]:
        """The conditions' names."""
        return self.models_[0].stack.features.conditions.names

    @property
    def elements_(self) -> list[str]:
        """The elements in the training data of every target."""
        first, *others = (model.stack.domain.elements for model in self.models_)
        return [symbol for symbol in first if all(symbol in other for other in others)]

    @property
    def weights_(self) -> dict[str, Any]:
        """The weight in the blend of each member's output; with several targets, for each."""
        return self._by_target([model.stack.weights for model in self.models_], dict)

    @property
    def validation_(self) -> pd.DataFrame:
        """The "observed" and "predicted" values of training rows, held out with their families."""
        return self._rows_by_target([model.validation for model in self.models_])

    @property
    def validation_summary_(self) -> pd.DataFrame:
        """Held-out scores by kind of split: family, composition, cluster and element."""
        return self._rows_by_target([model.summary for model in self.models_])

    def assess(self, X: Any, coverage: float = 0.9) -> pd.DataFrame:
        """Return each row's prediction with the evidence for it, in one pass.

        Parameters
        ----------
        X : list, array, Series or DataFrame
            The compositions, and any conditions.
        coverage : float, default=0.9
            The share of true values that a regressor's intervals should hold.

        Returns
        -------
        DataFrame
            On the index of X. With several targets, each one's columns start with its name.

            - "predicted", then "lower" and "upper" or, for a class, its "probability".
            - "in_domain", and the "reason" if the row is not.
            - "in_training": whether the composition was measured under these conditions.
            - "nearest" and "nearest_value": the most similar training compound, and its value.
        """
        frames = []
        for model, inputs in self._each(X, warn=False):
            answer, distance = model.answer(inputs, coverage)
            columns = answer | evidence.evidence(model.stack, inputs, distance)
            frames.append(pd.DataFrame(columns, inputs.conditions.index))
        return self._columns_by_target(frames)

    def neighbors(self, X: Any, k: int = 3) -> pd.DataFrame:
        """Return the training rows that are most similar to each row.

        Similar elements stand in for each other, so KCl is near NaCl. The distance is 0 for the
        same composition, and about 1 for one with nothing in common. Among the measurements of
        one composition, those under the nearest conditions come first.

        Parameters
        ----------
        X : list, array, Series or DataFrame
        k : int, default=3

        Returns
        -------
        DataFrame
            `k` rows under each index label of X: the "rank", the "formula", its "distance", the
            measured "value", the label of that "training_row", and its conditions. With several
            targets, the index has the target as a first level.
        """
        pairs = self._each(X, warn=False)
        return self._rows_by_target([evidence.neighbors(one.stack, read, k) for one, read in pairs])

    def explain(self, X: Any = None, *, of_class: Any = None) -> pd.DataFrame:
        """Return the parts of each row's prediction or, without X, what the model relies on.

        Parameters
        ----------
        X : list, array, Series or DataFrame, optional
        of_class : label, optional
            The class whose probability is explained, by default each row's predicted one. With
            several targets, a dict by target.

        Returns
        -------
        DataFrame
            With X, it is on the index of X, and each row adds up to its prediction. "baseline" is
            the mean prediction for a sample of the training rows, and each element and condition
            has its Shapley value. With several targets, each one's columns start with its name.

            Without X, it has a row for each group of properties and each condition, and takes a few
            refits. With several targets, the index has the target as a first level.

            - "importance": how much the held-out error rises when the group is shuffled, with its
              "standard_error". The error is the MAE (of log10, on a log scale) or the Brier score.
            - "alone": the share of a constant guess's error that the group removes by itself. It
              shows a group that tells much, but that others stand in for.
        """
        check_is_fitted(self)
        if X is None:
            if of_class is not None:
                raise ValueError("of_class is for explaining rows, so give X too.")
            return self._rows_by_target([self._refits(one).importances() for one in self.models_])
        labels = of_class if isinstance(of_class, dict) else dict.fromkeys(self.targets_, of_class)
        if unknown := [name for name in labels if name not in self.targets_]:
            raise ValueError(f"of_class names {unknown}, but the targets are {self.targets_}.")
        parts = [explain_rows(one, read, labels.get(one.name)) for one, read in self._each(X)]
        return self._columns_by_target(parts)

    def substitutions(self, compound: Any, element: str, *, share: float = 1) -> pd.DataFrame:
        """Assess a compound with one of its elements replaced by every other.

        Parameters
        ----------
        compound : str, dict, Composition or DataFrame
            One composition or, if the model has conditions, a frame of one row.
        element : str
            The element to replace, atom for atom.
        share : float, default=1
            How much of it is replaced, such as 0.05 for a dopant.

        Returns
        -------
        DataFrame
            By the new element's symbol: the "formula", in atoms, and the columns of `assess`.
        """
        is_column = hasattr(compound, "shape") or isinstance(compound, list)
        given = self._read(compound if is_column else [compound])
        rows = substituted(self.models_[0].stack, given, element, share)
        frame = self.assess(rows)
        frame.insert(0, "formula", list(rows.batch.entries))
        return frame

    def plot_substitutions(self, compound: Any, element: str, **options: Any) -> Any:
        """Draw `substitutions` on a periodic table: see `skptg.plotting.plot_substitutions`."""
        from skptg.plotting import plot_substitutions

        return plot_substitutions(self, compound, element, **options)

    def report(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Return one self-contained page on how well the model validates, and why.

        It takes about as long as a fit, and displays itself in a notebook.

        Parameters
        ----------
        path : str or path, optional
            An HTML file to write it to.

        Returns
        -------
        skptg.plotting.Report
        """
        from skptg.plotting.report import make_report

        check_is_fitted(self)
        report = make_report(self)
        if path is not None:
            report.save(path)
        return report

    def unseen_elements(self, X: Any) -> list[list[str]]:
        """Return, for each composition, its elements that no training row had."""
        batch = self._read(X).batch
        outside = elements_outside(batch.fractions, self.elements_)
        return [outside.get(row, []) for row in range(len(batch))]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `skptg.load_model` reads, whole or not at all.

        The file holds the training compositions and their values.
        """
        from .storage import save_model

        check_is_fitted(self)
        save_model(self, path)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_skptg_version": version("skptg")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (written := state.pop("_skptg_version", None)) != version("skptg"):
            raise ValueError(
                f"This model was pickled by skptg {written}, and might predict differently in "
                f"{version('skptg')}. Open it in that release and use save, whose file lasts."
            )
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.one_d_array = True
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def _check_loaded(self) -> None:
        """Predict one row, so that parts which do not fit together fail now."""
        for model in self.models_:
            for member in model.stack.stacker.members_.values():
                if hasattr(member, "trees_"):
                    member.trees_.check(len(model.stack.features.columns))
        batch = read_inputs(self.models_[0].stack.domain.elements[:1]).batch
        with warnings.catch_warnings(action="ignore"):
            self.assess(Inputs(batch, pd.DataFrame(np.nan, [0], self.conditions_)), coverage=0.5)

    def _fitter(self, rows: TrainingRows) -> Callable[[Recipe], Any]:
        """Check one target, and return the function that fits its model."""
        raise NotImplementedError

    def _default_members(self) -> list[tuple[str, BaseEstimator]]:
        return default_members(self._task, effort=self.effort)

    def _recipe(self, seed: int) -> Recipe:
        stacker = Stacker(
            self.estimators, n_jobs=self.n_jobs, verbose=self.verbose, random_state=seed
        )
        return Recipe(
            self._featurizer(seed), stacker, self.allow_codes, seed, check_effort(self.effort)
        )

    def _refits(self, model: Any) -> Refits:
        return Refits(model, self._recipe(0))

    def _featurizer(self, seed: int) -> Any:
        check_scalar(self.pretrained, "pretrained", (bool, np.bool_))
        if self.featurizer is None:
            return PeriodicTableFeaturizer.from_preset("pretrained" if self.pretrained else "full")
        if isinstance(self.featurizer, type) or not hasattr(self.featurizer, "transform"):
            raise ValueError(
                f"featurizer must be an instance of a featurizer, not {self.featurizer!r}. For a "
                'table, give PeriodicTableFeaturizer.from_preset("full", table=...).'
            )
        refuse_seen_targets(self.featurizer)
        return fresh(self.featurizer, seed, self.amounts)

    def _read(self, X: Any) -> Inputs:
        check_is_fitted(self)
        formula = self.formula_ if self.formula_ in getattr(X, "columns", ()) else self.formula
        return read_inputs(X, formula, self.amounts, self.models_[0].stack.features.elements)

    def _each(self, X: Any, *, warn: bool = True) -> list[tuple[Any, Inputs]]:
        """Return each target's model with the inputs as it reads them."""
        inputs = self._read(X)
        pairs = [(one, one.stack.features.conditions.read(inputs)) for one in self.models_]
        for model, read in pairs if warn else ():
            warn_of_the_unseen(model.stack, read)
        return pairs

    def _mean_score(self, metric: Callable[..., float], X: Any, y: Any, weights: Any) -> float:
        """Return a metric's mean over the targets, each on the rows that have it."""
        inputs = self._read(X)
        by_target = rows_by_target(inputs, y, None, weights)
        if len(by_target) != len(self.models_):
            raise ValueError(f"y has {len(by_target)} targets, and the model {len(self.models_)}.")
        by_name = {rows.target.name: rows for rows in by_target}
        if by_name.keys() == set(self.targets_):
            by_target = [by_name[name] for name in self.targets_]
        scores = []
        for model, rows in zip(self.models_, by_target, strict=True):
            predicted = model.predict(model.stack.features.conditions.read(rows.inputs))
            scores.append(metric(rows.target, predicted, sample_weight=rows.weights))
        return float(np.mean(scores))

    def _by_target(self, values: Sequence[Any], container: Callable[[Any], Any]) -> Any:
        """Return the only target's value, or else all of them by name."""
        if len(values) == 1:
            return values[0]
        return container(dict(zip(self.targets_, values, strict=True)))

    def _columns_by_target(self, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        if len(frames) == 1:
            return frames[0]
        named = zip(self.targets_, frames, strict=True)
        return pd.concat([frame.add_prefix(f"{name} ") for name, frame in named], axis=1)

    def _rows_by_target(self, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return self._by_target(frames, lambda by_name: pd.concat(by_name, names=["target"]))
