"""Cross-validating several descriptors on the same folds."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Literal
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from skptg._support.targets import beside_compositions, check_target
from skptg._support.types import Seed
from skptg.chemistry.compositions import Compositions, read_batch
from skptg.chemistry.formula import Amounts

from .featurizing import fresh, ignores_the_sample, is_matminer, refuse_seen_targets
from .folds import Fold, make_folds
from .jobs import Described, Failure, Tested, default_model, describe, run_fold
from .names import resolve
from .result import Comparison

# matminer takes milliseconds a row, so its rows are shared among the workers.
_MATMINER_ROWS_PER_JOB = 500


def compare_descriptors(
    formulas: Compositions,
    y: Any,
    descriptors: Any = None,
    estimator: Any = None,
    cv: Any = 5,
    *,
    groups: Any = None,
    task: Literal["auto", "regression", "classification"] = "auto",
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
    formulas : list, array, Series or one-column DataFrame
        Formulas, dicts of amounts, or pymatgen Compositions or Structures.
    y : array-like of shape (n_rows,)
        The property or class of each row.
    descriptors : list or dict, optional
        Names from ``skptg.evaluation.DESCRIPTOR_NAMES``, tables, their generators, featurizers of
        skptg or matminer, or transformers of compositions. A dict's keys name them in the result.
        By default, the built-in tables, "pca", "tsne", "fractions", "magpie", "supervised" and
        "full".
    estimator : regressor or classifier, optional
        By default, extra trees.
    cv : int, splitter or iterable of (train, test), default=5
        A number gives shuffled folds that keep rows of equal reduced composition together, and
        that share out each class evenly.
    groups : array-like of shape (n_rows,), optional
        Labels of rows that must stay in one fold, in place of equal compositions.
    task : {"auto", "regression", "classification"}, default="auto"
        "auto" follows `estimator`. Without one, text, categories, booleans and exactly two whole
        numbers are classes, and any other numbers are quantities.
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
    batch = read_batch(formulas, amounts=amounts)
    batch.report("raise")
    entries = batch.in_atoms()
    target, kind = check_target(y, batch.labels, task, estimator)
    if groups is not None:
        groups = beside_compositions(groups, "groups", batch.labels).to_numpy()
    values, seed = target.to_numpy(), int(check_random_state(random_state).randint(2**31 - 1))
    folds = make_folds(
        cv, batch.fractions, values, groups, stratify=kind == "classification", seed=seed
    )
    featurizers = {name: fresh(item, seed, amounts) for name, item in resolve(descriptors).items()}
    for featurizer in featurizers.values():
        refuse_seen_targets(featurizer)
        # A supervised table must not make a different guess from a fold's share of y.
        if getattr(getattr(featurizer, "table", None), "task", None) == "auto":
            featurizer.set_params(table__task=kind)

    def run(title: str, job: Callable[..., Any], calls: dict[str, list[tuple]]) -> dict[str, Any]:
        return _run_all(job, calls, n_jobs, title if verbose else None)

    fixed = {
        name: [(featurizer, rows) for rows in _shares(featurizer, entries)]
        for name, featurizer in featurizers.items()
        if ignores_the_sample(featurizer)
    }
    outcomes = run("Describing", describe, fixed)
    sources = {name: item for name, item in featurizers.items() if name not in fixed}
    described = {
        name: Described.join(outcomes.pop(name), n_uses=len(folds))
        for name in fixed
        if not isinstance(outcomes[name], Failure)
    }
    # The slowest go first, so that no worker is left alone with one at the end.
    sources |= dict(sorted(described.items(), key=lambda item: -item[1].values.size))

    model = default_model(kind) if estimator is None else estimator
    calls = {
        name: [
            (source, () if name in fixed else entries, values, fold, model, seed) for fold in folds
        ]
        for name, source in sources.items()
    }
    outcomes |= run("Cross-validating", run_fold, calls)
    in_order = {name: outcomes[name] for name in featurizers}
    return _gather(in_order, target, folds, kind, model, confidence)


def _shares(featurizer: Any, entries: Sequence[Any]) -> list[Sequence[Any]]:
    size = _MATMINER_ROWS_PER_JOB if is_matminer(featurizer) else len(entries)
    return [entries[start : start + size] for start in range(0, len(entries), size)]


def _run_all(
    job: Callable[..., Any], calls: dict[str, list[tuple]], n_jobs: int | None, title: str | None
) -> dict[str, Any]:
    """Return, for each descriptor, the results of its calls or else its first failure."""
    names = [name for name in calls for _ in calls[name]]
    results = Parallel(n_jobs, return_as="generator", batch_size=1)(
        delayed(job)(*arguments) for name in calls for arguments in calls[name]
    )
    gathered: dict[str, list[Any]] = {name: [] for name in calls}
    progress = tqdm(results, title, len(names), leave=False, disable=title is None)
    for result, name in zip(progress, names, strict=True):
        gathered[name].append(result)
    return {
        name: next((part for part in parts if isinstance(part, Failure)), parts)
        for name, parts in gathered.items()
    }


def _gather(
    outcomes: dict[str, list[Tested] | Failure],
    target: pd.Series,
    folds: list[Fold],
    task: str,
    model: Any,
    confidence: float,
) -> Comparison:
    errors = {name: item.reason for name, item in outcomes.items() if isinstance(item, Failure)}
    worked = {name: item for name, item in outcomes.items() if not isinstance(item, Failure)}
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
    predictions = predictions.reindex(range(len(target))).set_axis(target.index)
    name = type(model).__name__
    return Comparison(scores, predictions, target, folds, errors, task, name, confidence)
