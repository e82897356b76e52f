"""The descriptors that can be asked for by name."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.preprocessing import FunctionTransformer

from skptg import descriptors, tables
from skptg.chemistry import fraction_matrix
from skptg.tables import TABLE_NAMES, PeriodicTable
from skptg.tables.builtin import MATERIALS
from skptg.tables.sources import as_table, is_table


def _on_table(table: Any) -> Any:
    return descriptors.PeriodicTableFeaturizer(table)


def _element_property(preset: str) -> Any:
    from matminer.featurizers.composition import ElementProperty  # takes a second to import

    return ElementProperty.from_preset(preset)


_MAKERS: dict[str, Callable[[], Any]] = {
    **{name: partial(_on_table, name) for name in (*TABLE_NAMES, MATERIALS)},
    "pca": lambda: _on_table(PCA(2)),
    "pca3": lambda: _on_table(PCA(3)),
    # The exact method is quick on a hundred points, and does not depend on the number of threads.
    "tsne": lambda: _on_table(TSNE(2, method="exact")),
    "supervised": lambda: _on_table(tables.SupervisedTableGenerator()),
    "full": lambda: descriptors.PeriodicTableFeaturizer.from_preset("full"),
    "pretrained": lambda: descriptors.PeriodicTableFeaturizer.from_preset("pretrained"),
    "fractions": lambda: FunctionTransformer(fraction_matrix),
    **{
        preset: partial(_element_property, preset)
        for preset in ("magpie", "deml", "matminer", "matscholar_el", "megnet_el")
    },
}
#: Every name that `compare_descriptors` knows.
DESCRIPTOR_NAMES = tuple(_MAKERS)
#: What `compare_descriptors` compares by default.
DEFAULT_DESCRIPTORS = (*TABLE_NAMES, "pca", "tsne", "fractions", "magpie", "supervised", "full")


def resolve(wanted: Any) -> dict[str, Any]:
    """Return featurizers by name, from one, a list or a dict of names, tables and featurizers."""
    if wanted is None:
        wanted = DEFAULT_DESCRIPTORS
    if isinstance(wanted, Mapping):
        pairs = [(str(name), item) for name, item in wanted.items()]
    else:
        single = isinstance(wanted, str) or hasattr(wanted, "transform")
        items = [wanted] if single or not isinstance(wanted, Iterable) else wanted
        pairs = [(_name_of(item), item) for item in items]
    if not pairs:
        raise ValueError("There are no descriptors to compare.")
    featurizers: dict[str, Any] = {}
    for name, item in pairs:
        unique, count = name, 1
        while unique in featurizers:
            count += 1
            unique = f"{name} {count}"
        featurizers[unique] = _featurizer(item)
    return featurizers


def _name_of(item: Any) -> str:
    if isinstance(item, descriptors.PeriodicTableFeaturizer) and tuple(item.blocks) == ("mean",):
        item = item.table
    if isinstance(item, PeriodicTable):
        return item.name
    return str(item) if isinstance(item, str | os.PathLike) else type(item).__name__


def _featurizer(item: Any) -> Any:
    if is_table(item):
        return _on_table(as_table(item))
    if isinstance(item, str):
        if (maker := _MAKERS.get(item.lower().replace("-", ""))) is None:
            raise ValueError(
                f"Unknown descriptor {item!r}. Choose from {', '.join(_MAKERS)}, or give a "
                "table's .json file."
            )
        return maker()
    if isinstance(item, tables.PeriodicTableGenerator | tables.SupervisedTableGenerator):
        return _on_table(item)
    if isinstance(item, type) or not (hasattr(item, "fit") and hasattr(item, "transform")):
        raise TypeError(
            "A descriptor must be a name, a table or its generator, or an instance of a "
            f"featurizer or transformer of compositions, not {type(item).__name__}."
        )
    return item
