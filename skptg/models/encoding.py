"""A fitted model as JSON and arrays, and back.

Decoding builds only the types that are listed here, by filling in their fields. So nothing in a
file is ever run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from skptg.descriptors import PeriodicTableFeaturizer
from skptg.descriptors.blocks import POOLS, Block
from skptg.ensemble import (
    BoostedTrees,
    Forest,
    KernelModels,
    PairNetwork,
    RuleOfMixtures,
    Stacker,
    TransferForest,
)
from skptg.ensemble.combiners import Blend
from skptg.ensemble.intervals import Intervals
from skptg.ensemble.learners.perceptron import StoredPerceptron
from skptg.ensemble.learners.trees import Trees
from skptg.ensemble.novelty import Novelty
from skptg.ensemble.probabilities import Calibrator, Shrinkage
from skptg.ensemble.target_transform import TargetTransform

from .classifier import ClassModel, PeriodicTableClassifier
from .conditions import CategoricalCondition, Conditions, NumericCondition
from .domain import Domain
from .features import FeatureMap
from .regressor import PeriodicTableRegressor, PropertyModel
from .stack import Stack

#: The types that a file may hold, by their names there. Each is a named tuple or an estimator.
TYPES: dict[str, Any] = {
    "regressor": PeriodicTableRegressor,
    "classifier": PeriodicTableClassifier,
    "featurizer": PeriodicTableFeaturizer,
    "property model": PropertyModel,
    "class model": ClassModel,
    "stack": Stack,
    "feature map": FeatureMap,
    "conditions": Conditions,
    "numeric condition": NumericCondition,
    "categorical condition": CategoricalCondition,
    "domain": Domain,
    "stacker": Stacker,
    "blend": Blend,
    "calibrator": Calibrator,
    "shrinkage": Shrinkage,
    "novelty": Novelty,
    "intervals": Intervals,
    "target transform": TargetTransform,
    "forest": Forest,
    "transfer forest": TransferForest,
    "boosted trees": BoostedTrees,
    "trees": Trees,
    "kernel models": KernelModels,
    "perceptron": StoredPerceptron,
    "pair network": PairNetwork,
    "rule of mixtures": RuleOfMixtures,
}
_NAMES = {kind: name for name, kind in TYPES.items()}
_POOL_NAMES = {pool: name for name, pool in POOLS.items()}


def encode(value: Any, store: Callable[[np.ndarray], str]) -> Any:
    """Return `value` as JSON data. `store` keeps an array, and returns its name."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) is list:
        return [encode(item, store) for item in value]
    if isinstance(value, np.ndarray) and value.dtype != object:
        return {"type": "array", "name": store(value)}
    kind, fields = _fields(value)
    return {"type": kind, "fields": {name: encode(one, store) for name, one in fields.items()}}


def _fields(value: Any) -> tuple[str, dict[str, Any]]:
    if type(value) in _NAMES:
        return _NAMES[type(value)], value._asdict() if hasattr(value, "_asdict") else vars(value)
    match value:
        case tuple():
            return "tuple", {"items": list(value)}
        case dict():
            return "dict", {"items": [list(item) for item in value.items()]}
        case np.ndarray():
            return "objects", {"items": value.tolist()}
        case Block(labels, symbols, values, pool):
            fields = {"labels": labels, "symbols": symbols, "values": values}
            return "block", fields | {"pool": _POOL_NAMES[pool]}
        case csr_array():
            return "sparse", {
                "arrays": (value.data, value.indices, value.indptr),
                "shape": value.shape,
            }
        case pd.Index():
            # Dates and the like only name rows, so their text will do.
            is_plain = value.inferred_type in (
                "integer",
                "floating",
                "string",
                "boolean",
                "mixed-integer",
            )
            entries = value.to_numpy() if is_plain else np.array(list(map(str, value)), object)
            return "index", {"labels": entries, "name": value.name}
        case pd.DataFrame():
            columns = {name: column.to_numpy() for name, column in value.items()}
            return "frame", {"columns": columns, "index": value.index}
    raise ValueError(
        f"A model file cannot hold a {type(value).__name__}, since loading it would mean running "
        "its code. It holds skptg's own featurizer and members. Pickle this model instead; a "
        "pickle serves one release."
    )


_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda items: tuple(items),
    "dict": lambda items: dict(items),
    "objects": lambda items: np.fromiter(items, object),
    "block": lambda labels, symbols, values, pool: Block(labels, symbols, values, POOLS[pool]),
    "sparse": lambda arrays, shape: _checked_sparse(csr_array(arrays, shape)),
    "index": lambda labels, name: pd.Index(labels, name=name),
    "frame": lambda columns, index: pd.DataFrame(columns, index),
}


def decode(data: Any, fetch: Callable[[str], np.ndarray]) -> Any:
    """Return what `encode` was given. `fetch` returns an array by its name."""
    if isinstance(data, list):
        return [decode(item, fetch) for item in data]
    if not isinstance(data, dict):
        return data
    if data["type"] == "array":
        return fetch(data["name"])
    fields = {name: decode(one, fetch) for name, one in data["fields"].items()}
    if data["type"] in _BUILDERS:
        return _BUILDERS[data["type"]](**fields)
    if issubclass(kind := TYPES[data["type"]], tuple):
        return kind(**fields)
    estimator = kind()
    vars(estimator).update(fields)
    return estimator


def _checked_sparse(matrix: csr_array) -> csr_array:
    # SciPy's compiled code trusts the indices.
    matrix.check_format()
    return matrix
