"""Cross-validating several descriptors on the same folds."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Literal
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar, gen_batches

from skptg._support.parallel import run_all
from skptg._support.seeding import draw_seed
from skptg._support.targets import beside_compositions, check_target, refuse_missing_codes
from skptg._support.types import Fold, Seed
from skptg.chemistry.compositions import Batch
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs, read_inputs
from skptg.descriptors.any_featurizer import (
    fresh,
    ignores_the_sample,
    is_matminer,
    learned_from,
    refuse_seen_targets,
    tell_task,
)
from skptg.ensemble.out_of_fold import out_of_fold
from skptg.ensemble.target_transform import Scale, resolve_scale
from skptg.model_selection import groups as grouping
from skptg.model_selection.folds import make_folds, require_every_class
from skptg.models.conditions import Conditions

from .jobs import Failure, Featurized, Tested, Trial, default_model, featurize, in_any_unit
from .metrics import make_scorers
from .names import resolve
from .result import Comparison

# matminer takes milliseconds a row, so its rows are shared among the workers.
_MATMINER_ROWS_PER_JOB = 500


def compare_descriptors(
    formulas: Any,
    y: Any,
    descriptors: Any = None,
    estimator: Any = None,
    cv: Any = 5,
    *,
    groups: Any = None,
    task: Literal["auto", "regression", "classification"] = "auto",
    scoring: str | Callable[..., float] | None = None,
    scale: Scale = "auto",
    formula: str | None = None,
    allow_codes: bool = False,
    amounts: Amounts = "atoms",
    confidence: float = 0.95,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    verbose: bool = False,
) -> Comparison:
    """Rank descriptors by how well one model predicts `y` from each, on the same folds.

    A featurizer that may learn from the compositions or from `y` is fitted in each training fold.
    One that fails, or gives NaN for any row, gets no scores: its error is in the result and in a
    warning. If all of them fail, a ValueError is raised.

    Parameters
    ----------
    formulas : list, array, Series or DataFrame
        Formulas, dicts of amounts, or pymatgen Compositions or Structures. In a frame, the other
        columns are conditions, which the model gets beside every descriptor.
    y : array-like of shape (n_rows,)
        The property or class of each row.
    descriptors : list or dict, optional
        Names from ``skptg.evaluation.DESCRIPTOR_NAMES``, tables, their .json files or generators,
        featurizers of skptg or matminer, or transformers of compositions. A dict's keys name them
        in the result. By default, the built-in tables, "pca", "tsne", "fractions", "magpie",
        "supervised" and "full".
    estimator : regressor or classifier, optional
        By default, extra trees.
    cv : int, splitter or iterable of (train, test), default=5
        A number gives shuffled folds that keep each family of compositions together, as
        `CompositionKFold` does, and that share out each class evenly.
    groups : array-like of shape (n_rows,), optional
        Labels of rows that must stay in one fold, in place of families.
    task : {"auto", "regression", "classification"}, default="auto"
        "auto" follows `estimator`. Without one, text, categories, booleans and exactly two whole
        numbers are classes, and any other numbers are quantities.
    scoring : str or callable, optional
        What to rank by: "mae", "rmse", "r2", "balanced_accuracy", "accuracy", "f1", "roc_auc", or
        any scikit-learn scorer or its name. By default "mae" or "balanced_accuracy".
    scale : {"auto", "linear", "log"}, default="auto"
        "auto" fits and scores the logarithm of a positive target that spans many decades.
    formula : str, optional
        The column of compositions, if it is not called "formula" or "composition".
    allow_codes : bool, default=False
        Whether an isolated −999, 9999 or the like is a measurement. By default it is refused.
    amounts : {"atoms", "weight"}, default="atoms"
        Whether the numbers in `formulas` count atoms or are shares by weight. Weights reach every
        descriptor as atomic fractions.
    confidence : float, default=0.95
        The level of the intervals.
    n_jobs : int, optional
        The number of processes. It does not change the result.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and each estimator or featurizer whose own `random_state` is None.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, y = load_formation_enthalpies(return_X_y=True)
    >>> result = compare_descriptors(formulas[::10], y[::10], ["standard", "fractions"], cv=3)
    >>> result.summary["n_features"].sort_index().to_dict()
    {'fractions': 118, 'standard': 2}
    """
    check_scalar(confidence, "confidence", Real, min_val=0, max_val=1, include_boundaries="neither")
    inputs = read_inputs(formulas, formula, amounts)
    target, kind = check_target(y, inputs.batch.labels, task, estimator)
    if target.name is not None and target.name in inputs.conditions:
        raise ValueError(f"The target {target.name!r} is among the conditions. Leave it out.")
    conditions = Conditions.of(inputs.conditions, allow_codes=allow_codes).typed(inputs.conditions)
    model = default_model(kind) if estimator is None else estimator
    model_name, values, is_log = type(model).__name__, target.to_numpy(), False
    if kind == "regression":
        if not allow_codes:
            refuse_missing_codes(target)
        if is_log := resolve_scale(target, scale) == "log":
            values = np.log10(values)
        model = in_any_unit(model, values)
    scorers, metric = make_scorers(kind, scoring)
    seed = draw_seed(random_state)
    folds = _folds(cv, inputs, values, groups, stratify=kind == "classification", seed=seed)

    featurizers = {name: fresh(item, seed, amounts) for name, item in resolve(descriptors).items()}
    for featurizer in featurizers.values():
        refuse_seen_targets(featurizer)
        tell_task(featurizer, kind)
    fixed = {name: one for name, one in featurizers.items() if ignores_the_sample(one)}
    ready = _featurize_once(fixed, inputs.batch, len(folds), n_jobs, verbose)
    # The slowest go first, so that no worker is left alone with one at the end.
    sources: list[tuple[str, Any, Batch | None]]
    sources = [(name, one, inputs.batch) for name, one in featurizers.items() if name not in fixed]
    worked = {name: one for name, one in ready.items() if isinstance(one, Featurized)}
    largest_first = sorted(worked, key=lambda name: -worked[name].values.size)
    sources += [(name, worked[name], None) for name in largest_first]
    trials = {
        name: Trial(source, batch, conditions, values, model, scorers, seed)
        for name, source, batch in sources
    }
    title = "Cross-validating" if verbose else None
    by_fold = out_of_fold(trials, folds, n_jobs, title, prefer="processes")
    outcomes: dict[str, Any] = {name: by_fold.get(name) or [ready[name]] for name in featurizers}
    scores, predictions, errors = _gather(outcomes, folds, target.index)
    return Comparison(
        scores=scores,
        predictions=10**predictions if is_log else predictions,
        y=target,
        folds=folds,
        errors=errors,
        learned_from={
            name: text for name, one in featurizers.items() if (text := learned_from(one))
        },
        task=kind,
        estimator=model_name,
        confidence=confidence,
        metric=metric,
        scale="log" if is_log else "linear",
    )


def _folds(
    cv: Any, inputs: Inputs, y: np.ndarray, groups: Any, *, stratify: bool, seed: int
) -> list[Fold]:
    fractions = inputs.batch.fractions
    together = compositions = grouping.compositions(fractions)
    if groups is not None:
        together = pd.factorize(beside_compositions(groups, "groups", inputs.batch.labels))[0]
    elif isinstance(cv, Integral):
        together = grouping.families(fractions, int(cv), y if stratify else None)
    folds = make_folds(cv, inputs, y, together, stratify=stratify, seed=seed)
    leaky = np.zeros(len(y), bool)
    for train, test in folds:
        if stratify:
            # Without a class, a fold's balanced accuracy would reward guessing the majority.
            require_every_class(y, test)
        leaky[test] |= np.isin(compositions[test], compositions[train])
    if leaky.any():
        warn(
            f"{leaky.sum():,} rows are tested while a row of the same composition is in training, "
            "which flatters the scores. With a number as cv and no groups, they stay together.",
            stacklevel=3,
        )
    return folds


def _featurize_once(
    featurizers: dict[str, Any], batch: Batch, n_folds: int, n_jobs: int | None, verbose: bool
) -> dict[str, Featurized | Failure]:
    """Return the descriptors of all the rows, from featurizers that learn nothing from them."""
    calls = [
        (name, (featurizer, batch[rows]))
        for name, featurizer in featurizers.items()
        for rows in gen_batches(
            len(batch), _MATMINER_ROWS_PER_JOB if is_matminer(featurizer) else len(batch)
        )
    ]
    title = "Featurizing" if verbose else None
    results = run_all(featurize, [call for _, call in calls], n_jobs, title, prefer="processes")
    parts: dict[str, list[Any]] = {name: [] for name in featurizers}
    for (name, _), result in zip(calls, results, strict=True):
        parts[name].append(result)
    return {name: _failure(own) or Featurized.join(own, n_folds) for name, own in parts.items()}


def _failure(parts: list[Any]) -> Failure | None:
    return next((part for part in parts if isinstance(part, Failure)), None)


def _gather(
    outcomes: dict[str, list[Any]], folds: list[Fold], index: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """Return the scores, the out-of-fold predictions, and why some descriptors have none."""
    errors = {name: one.reason for name, parts in outcomes.items() if (one := _failure(parts))}
    worked: dict[str, list[Tested]] = {k: v for k, v in outcomes.items() if k not in errors}
    reasons = "".join(f"\n{name}: {reason}" for name, reason in errors.items())
    if not worked:
        raise ValueError(f"Every descriptor failed:{reasons}")
    if errors:
        warn(f"These descriptors failed, and have no scores:{reasons}", stacklevel=3)

    scores = pd.DataFrame(
        {"descriptor": name, "fold": number, **part.scores}
        for name, parts in worked.items()
        for number, part in enumerate(parts)
    )
    tested, first = np.unique(np.concatenate([test for _, test in folds]), return_index=True)
    predictions = pd.DataFrame(
        {
            name: np.concatenate([part.predicted for part in parts])[first]
            for name, parts in worked.items()
        },
        tested,
    )
    return scores, predictions.reindex(range(len(index))).set_axis(index), errors
