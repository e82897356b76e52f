"""Running anyone's featurizer on compositions, without hidden errors or process pools."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from matminer.featurizers.base import BaseFeaturizer, MultipleFeaturizer
from pymatgen.core import Composition
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from skptg._support.seeding import seeded_clone
from skptg._support.types import Array
from skptg.chemistry import fraction_matrix, parse_formula
from skptg.chemistry.compositions import reading_atoms
from skptg.chemistry.formula import Amounts
from skptg.chemistry.formula.parsing import shown
from skptg.descriptors import PeriodicTableFeaturizer
from skptg.tables.sources import as_table, is_table_file, needs_targets
from skptg.tables.table import is_supervised


def is_matminer(featurizer: Any) -> bool:
    """Return whether a featurizer takes pymatgen objects one at a time."""
    ours = isinstance(featurizer, PeriodicTableFeaturizer)
    return isinstance(featurizer, BaseFeaturizer) and not ours


def ignores_the_sample(featurizer: Any) -> bool:
    """Return whether `fit` is known to read neither the compositions nor the targets."""
    if isinstance(featurizer, MultipleFeaturizer):
        return all(map(ignores_the_sample, featurizer.featurizers))
    fit = type(featurizer).fit
    if fit is PeriodicTableFeaturizer.fit:
        return not needs_targets(featurizer.table)
    return fit is BaseFeaturizer.fit or getattr(featurizer, "func", None) is fraction_matrix


def refuse_seen_targets(part: Any) -> None:
    """Raise a ValueError if a descriptor holds a table that was already fitted to targets."""
    if isinstance(part, PeriodicTableFeaturizer) and is_table_file(part.table):
        refuse_seen_targets(as_table(part.table))
    if is_supervised(part):
        raise ValueError(
            f"The table {as_table(part).name!r} has seen targets, so its scores on the same rows "
            "would be too good. Compare 'supervised', which is learned inside each fold. If it "
            'came from other data, set table.supervised = False ("supervised": false in its file).'
        )
    if isinstance(part, MultipleFeaturizer):
        inner = part.featurizers
    elif isinstance(part, BaseEstimator) and not is_matminer(part):
        inner = part.get_params().values()
    else:
        inner = ()
    for member in inner:
        refuse_seen_targets(member)


def fresh(estimator: Any, seed: int, amounts: Amounts = "atoms") -> Any:
    """Return an unfitted copy, with `seed` for each random_state that was left unset.

    It reads atoms, into which the comparison turns its `amounts`.
    """
    if isinstance(estimator, MultipleFeaturizer):
        return MultipleFeaturizer(
            [fresh(member, seed, amounts) for member in estimator.featurizers]
        )
    # Several of matminer's featurizers change their arguments, and so cannot be cloned.
    if is_matminer(estimator) or not hasattr(estimator, "get_params"):
        return deepcopy(estimator)
    if type(estimator) is Pipeline:
        steps = [(name, fresh(step, seed, amounts)) for name, step in estimator.steps]
        return Pipeline(steps, memory=estimator.memory)
    return reading_atoms(seeded_clone(estimator, seed), amounts)


def fit_and_describe(
    featurizer: Any, train: Sequence[Any], y: np.ndarray | None, test: Sequence[Any]
) -> Array:
    """Fit to `train`, and return the finite descriptors of `train` followed by those of `test`."""
    reader = featurizer
    while isinstance(reader, Pipeline):
        reader = reader[0]
    parts = [train, test] if test else [train]
    if is_matminer(reader):
        reader.set_n_jobs(1)
        parts = [[_for_matminer(reader, entry) for entry in part] for part in parts]

    if is_matminer(featurizer):
        featurizer.fit(parts[0], y)
        blocks = [[_one_row(featurizer, entry) for entry in part] for part in parts]
    elif hasattr(featurizer, "fit_transform"):
        # An encoder of targets describes its own training rows differently, to avoid a leak.
        blocks = [featurizer.fit_transform(parts[0], y), *map(featurizer.transform, parts[1:])]
    else:
        featurizer.fit(parts[0], y)
        blocks = [featurizer.transform(part) for part in parts]
    return np.concatenate(list(map(_checked, blocks, [train, test])))


def _reads_structures(featurizer: Any) -> bool:
    if isinstance(featurizer, MultipleFeaturizer):
        return any(map(_reads_structures, featurizer.featurizers))
    modules = (kind.__module__ for kind in type(featurizer).__mro__)
    return any(module.startswith("matminer.featurizers.structure") for module in modules)


def _for_matminer(featurizer: Any, entry: Any) -> Any:
    if isinstance(entry, list | tuple | np.ndarray):
        (entry,) = entry
    if isinstance(entry, str):
        # pymatgen's own parser would misread hydrates and much else.
        return Composition(parse_formula(entry))
    if hasattr(entry, "composition") and not isinstance(entry, Composition):
        return entry if _reads_structures(featurizer) else entry.composition
    return entry if isinstance(entry, Composition) else Composition(entry)


def _one_row(featurizer: Any, entry: Any) -> Any:
    try:
        return featurizer.featurize(entry)
    except Exception as error:
        raise ValueError(f"{entry.formula} raised {type(error).__name__}: {error}") from error


def _checked(block: Any, entries: Sequence[Any]) -> Array:
    values = np.asarray(block.toarray() if issparse(block) else block, dtype=float)
    if values.ndim != 2 or len(values) != len(entries) or not values.size:
        raise ValueError(f"it gave shape {values.shape} for {len(entries):,} compositions")
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise ValueError(f"it gave NaN or infinity for {shown(entries[bad.argmax()])}")
    return values
