"""Running anyone's featurizer on compositions, without hidden errors or process pools."""

from collections.abc import Iterator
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
from skptg.chemistry.compositions import Batch, reading_atoms
from skptg.chemistry.formula import Amounts
from skptg.chemistry.formula.parsing import shown
from skptg.tables.builtin import MATERIALS, is_materials
from skptg.tables.sources import as_table, is_learned, is_table_file, needs_targets
from skptg.tables.table import PeriodicTable, is_supervised

from .blocks import covered
from .featurizer import PeriodicTableFeaturizer

_MATERIALS_SOURCE = (
    "The table was learned from the formation energies, band gaps, shear moduli and volumes of "
    "180,000 compounds in the Materials Project and OQMD."
)
_ESTIMATES_SOURCE = (
    "The estimates were learned from ten properties of 227,000 compounds in the Materials Project "
    "and OQMD, each by a network that never saw that compound's chemical system."
)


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
    return fit is BaseFeaturizer.fit or _gives_fractions(featurizer)


def refuse_seen_targets(featurizer: Any) -> None:
    """Raise a ValueError if a descriptor holds a table that was already fitted to targets.

    "materials" passes: a hundred places cannot recall any one of its 180,000 compounds.
    """
    for table in _supervised_tables(featurizer):
        if not is_materials(table):
            raise ValueError(
                f"The table {table.name!r} has seen targets, so its scores on the same rows would "
                "be too good. Give a SupervisedTableGenerator in its place (to compare, the name "
                "'supervised'), which is learned inside each fold. If the table came from other "
                'data, set table.supervised = False ("supervised": false in its file).'
            )


def learned_from(featurizer: Any) -> str:
    """Say which shipped knowledge of compounds a descriptor holds, if any."""
    ours = [part for part in _parts(featurizer) if isinstance(part, PeriodicTableFeaturizer)]
    holds = {
        _MATERIALS_SOURCE: any(map(is_materials, _supervised_tables(featurizer))),
        _ESTIMATES_SOURCE: any("pretrained" in one.blocks for one in ours),
    }
    return " ".join(source for source, is_held in holds.items() if is_held)


def _supervised_tables(featurizer: Any) -> list[PeriodicTable]:
    return [as_table(part) for part in _parts(featurizer) if is_supervised(part)]


def _parts(part: Any) -> Iterator[Any]:
    """Yield a descriptor and all that it holds, with the tables that names and files stand for."""
    yield part
    if isinstance(part, PeriodicTableFeaturizer) and _names_a_stored_table(part.table):
        yield as_table(part.table)
    if isinstance(part, MultipleFeaturizer):
        inner = part.featurizers
    elif isinstance(part, BaseEstimator) and not is_matminer(part):
        inner = part.get_params().values()
    else:
        inner = ()
    for member in inner:
        yield from _parts(member)


def _names_a_stored_table(source: Any) -> bool:
    return is_table_file(source) or (isinstance(source, str) and source == MATERIALS)


def fresh(estimator: Any, seed: int, amounts: Amounts = "atoms") -> Any:
    """Return an unfitted copy, with `seed` for each random_state that was left unset.

    It reads atoms, into which its holder has turned the `amounts`.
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


def known_elements(featurizer: Any) -> frozenset[str] | None:
    """Return the elements that a featurizer has data for, if that is known before its fit."""
    is_ready = isinstance(featurizer, PeriodicTableFeaturizer) and not is_learned(featurizer.table)
    return covered(featurizer.get_blocks()) if is_ready else None


def tell_task(featurizer: Any, task: str) -> None:
    """Keep a supervised table from making a different guess from each fold's share of y."""
    if getattr(getattr(featurizer, "table", None), "task", None) == "auto":
        featurizer.set_params(table__task=task)


def fit_featurize(featurizer: Any, batch: Batch, y: np.ndarray | None = None) -> Array:
    """Fit a featurizer in place, and return the finite descriptors of its training rows."""
    given = _as_it_reads(featurizer, batch)
    if is_matminer(featurizer) or not hasattr(featurizer, "fit_transform"):
        featurizer.fit(given, y)
        return _checked(_transform(featurizer, given), batch)
    # An encoder of targets treats its own training rows differently, to avoid a leak.
    return _checked(featurizer.fit_transform(given, y), batch)


def featurize_with(featurizer: Any, batch: Batch) -> Array:
    """Return the finite descriptors that a fitted featurizer gives."""
    return _checked(_transform(featurizer, _as_it_reads(featurizer, batch)), batch)


def _as_it_reads(featurizer: Any, batch: Batch) -> Any:
    reader = featurizer
    while isinstance(reader, Pipeline):
        reader = reader[0]
    if isinstance(reader, PeriodicTableFeaturizer) or _gives_fractions(reader):
        return batch
    if not is_matminer(reader):
        return batch.in_atoms()
    reader.set_n_jobs(1)
    return [_for_matminer(reader, entry) for entry in batch.in_atoms()]


def _transform(featurizer: Any, given: Any) -> Any:
    if is_matminer(featurizer):
        return [_one_row(featurizer, entry) for entry in given]
    return featurizer.transform(given)


def _gives_fractions(featurizer: Any) -> bool:
    return getattr(featurizer, "func", None) is fraction_matrix


def reads_structures(featurizer: Any) -> bool:
    """Return whether a featurizer is one of matminer's that need a crystal structure."""
    if isinstance(featurizer, MultipleFeaturizer):
        return any(map(reads_structures, featurizer.featurizers))
    modules = (kind.__module__ for kind in type(featurizer).__mro__)
    return any(module.startswith("matminer.featurizers.structure") for module in modules)


def _for_matminer(featurizer: Any, entry: Any) -> Any:
    if isinstance(entry, list | tuple | np.ndarray):
        (entry,) = entry
    if isinstance(entry, str):
        # pymatgen's own parser would misread hydrates and much else.
        return Composition(parse_formula(entry))
    if hasattr(entry, "composition") and not isinstance(entry, Composition):
        return entry if reads_structures(featurizer) else entry.composition
    return entry if isinstance(entry, Composition) else Composition(entry)


def _one_row(featurizer: Any, entry: Any) -> Any:
    try:
        return featurizer.featurize(entry)
    except Exception as error:
        raise ValueError(f"{entry.formula} raised {type(error).__name__}: {error}") from error


def _checked(block: Any, batch: Batch) -> Array:
    values = np.asarray(block.toarray() if issparse(block) else block, dtype=float)
    if values.ndim != 2 or len(values) != len(batch) or not values.size:
        raise ValueError(
            f"the featurizer gave shape {values.shape} for {len(batch):,} compositions"
        )
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise ValueError(
            f"the featurizer gave NaN or infinity for {shown(batch.entries[bad.argmax()])}"
        )
    return values
