"""Converting a regressor that skptg 0.1.0 pickled.

The old classes are gone. Each is read as a plain record of its fields, and its arrays are then put
into today's classes.
"""

import bz2
import gzip
import io
import lzma
import os
import pickle
import zlib
from collections import namedtuple
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib.numpy_pickle import NumpyUnpickler
from scipy.sparse import csr_array

from skptg.chemistry import SYMBOLS
from skptg.descriptors.blocks import POOLS
from skptg.ensemble import Forest, KernelModels, RuleOfMixtures, Stacker
from skptg.ensemble.combiners import Blend
from skptg.ensemble.intervals import NO_TAILS, Intervals
from skptg.ensemble.learners.base import Role
from skptg.ensemble.learners.perceptron import StoredPerceptron
from skptg.ensemble.learners.trees import Trees
from skptg.ensemble.target_transform import TargetTransform

from .conditions import Conditions
from .domain import Domain
from .features import FeatureMap
from .regressor import PeriodicTableRegressor, PropertyModel
from .stack import Stack

_RECORDS = {
    "Inputs": "blocks varies low width",
    "Warp": "centre width low high",
    "Calibration": "scores least_scatter repeat_errors",
    "Committee": "forest mixture kernels networks fraction_forests",
    "Forest": "roots feature number right importance",
    "Mixture": "columns coefficients intercept",
    "Kernels": "weights points coefficients intercepts",
    "Network": "weights biases",
}
_POOLS = {
    "weighted_mean": "mean",
    "extremes": "extremes",
    "contrasts": "contrasts",
    "subset_means": "subset means",
    "_dense": "fractions",
    "_shares": "stoichiometry",
    "_charge_balance": "charge",
    "_mixing": "mixing",
}
_KERNEL_OUTPUTS = ("close kernel ridge", "smooth kernel ridge", "support vectors")
#: joblib's compressors, by the bytes that they begin with.
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x78": zlib,
    b"\x1f\x8b": gzip,
    b"BZh": bz2,
    b"\xfd7zXZ": lzma,
    b"\x5d\x00": lzma,
}


def from_pickle(path: str | os.PathLike[str]) -> Any:
    """Return the regressor that skptg 0.1.0 stored with pickle or joblib, as today's.

    Its predictions and intervals are the same, but for compositions with elements under 2 at.%.
    Call `save` on it, for a file that lasts. Unpickling can run code, so the file must be one that
    you trust.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    PeriodicTableRegressor
        Or the pipeline, search or container that the file holds, with its regressors converted.
    """
    data = Path(path).read_bytes()
    try:
        for magic, module in _DECOMPRESSORS.items():
            data = module.decompress(data) if data.startswith(magic) else data
        unpickler = _Unpickler(str(path), io.BytesIO(data), True)
        result = unpickler.load()
    except (
        pickle.UnpicklingError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        OSError,
        LookupError,
        ValueError,
    ) as error:
        raise ValueError(f"{path} is damaged, or is not a pickle: {error!r}") from None
    if not unpickler.has_regressor:
        raise ValueError(
            f"{path} holds no regressor of skptg 0.1.0. For a saved model, use load_model."
        )
    return result


class _Unpickler(NumpyUnpickler):
    has_regressor = False

    def find_class(self, module: str, name: str) -> Any:
        if module == "skptg.models.regressor.estimator":
            self.has_regressor = True
            return _OldRegressor
        if module.startswith("skptg.models.regressor."):
            return namedtuple(name, _RECORDS[name])
        if module.startswith("skptg.descriptors.blocks.") and name in _POOLS:
            return POOLS[_POOLS[name]]
        return super().find_class(module, name)


class _OldRegressor:
    def __setstate__(self, state: dict[str, Any]) -> None:
        # Whatever holds this object already refers to it, so it becomes the new model in place.
        names = ("amounts", "n_jobs", "verbose", "random_state")
        given = {name: state[name] for name in names}
        vars(self).update(vars(PeriodicTableRegressor(pretrained=False, **given)))
        if "_committee" in state:
            vars(self).update(
                models_=[_property_model(state)], formula_=None, skptg_version_="0.1.0"
            )
        self.__class__ = PeriodicTableRegressor


def _property_model(state: dict[str, Any]) -> PropertyModel:
    inputs, warp, calibration = state["_inputs"], state["_warp"], state["_calibration"]
    columns = np.flatnonzero(inputs.varies)
    roles = np.full(len(columns), Role.DESCRIPTOR)
    roles[state["_committee"].mixture.columns] = Role.AMOUNT
    by_column = columns, roles, inputs.low, inputs.width, np.ones(len(roles))
    features = FeatureMap(inputs.blocks, len(inputs.varies), Conditions([]), *by_column)
    stacker = _stacker(state["_committee"], state["weights_"], len(columns))
    none = np.empty(0)
    no_rows: Any = (
        none,
        "atoms",
        csr_array((0, len(SYMBOLS))),
        pd.DataFrame(),
        none,
        None,
        None,
        none,
    )
    domain = Domain(state["elements_"], state["_keys"], *no_rows)
    stack = Stack(features, stacker, np.arange(len(columns)), domain, None, np.inf)
    # Its half-widths were a score times the sum of a constant and the trees' spread.
    coefficients = np.array([calibration.least_scatter, 1, 0])
    intervals = Intervals(
        coefficients,
        NO_TAILS,
        0,
        np.inf,
        [calibration.scores],
        np.zeros(1),
        calibration.repeat_errors,
    )
    bounds = np.array([warp.low, warp.high], float)
    ends = np.arcsinh((bounds - warp.centre) / warp.width)
    validation = state["validation_"]
    scores = {
        "n_rows": len(validation),
        "mae": state["validation_mae_"],
        "baseline_mae": (validation["observed"] - validation["observed"].median()).abs().mean(),
    }
    return PropertyModel(
        name=None,
        stack=stack,
        transform=TargetTransform(False, warp.centre, warp.width, ends, bounds, np.zeros(2)),
        intervals=intervals,
        held_out=validation.assign(split="composition"),
        validation=validation,
        summary=pd.DataFrame(scores, pd.Index(["composition"], name="split")),
    )


def _stacker(committee: Any, weights: dict[str, float], n_features: int) -> Stacker:
    """Return the members and their weights. The old model averaged its kernels and its networks."""
    mixture = committee.mixture
    members = {
        "trees": _forest([committee.forest], np.arange(n_features)),
        "mixture": _fitted(
            RuleOfMixtures(),
            columns_=mixture.columns,
            coef_=mixture.coefficients[:, None],
            intercept_=np.array([mixture.intercept]),
        ),
    }
    shares = {
        ("trees", "median"): weights["median of trees"],
        ("trees", "mean"): weights["mean of trees"],
        ("mixture", ""): weights["rule of mixtures"],
    }
    for number, old in enumerate(committee.kernels, 1):
        models = {
            name: ("smooth", old.coefficients[:, [column]], old.intercepts[[column]])
            for column, name in enumerate(_KERNEL_OUTPUTS)
        }
        members[f"kernels {number}"] = _fitted(
            KernelModels(),
            columns_=np.arange(n_features),
            points_=old.points * old.weights.astype(float),
            axes_=None,
            scales_=old.weights,
            models_=models,
        )
        shares |= {
            (f"kernels {number}", one): weights[one] / len(committee.kernels) for one in models
        }
    for number, old in enumerate(committee.networks, 1):
        layers = [part for pair in zip(old.weights, old.biases, strict=True) for part in pair]
        members[f"network {number}"] = _fitted(StoredPerceptron(), layers_=layers)
        shares[f"network {number}", ""] = weights["network"] / len(committee.networks)
    if committee.fraction_forests:
        members["amount_trees"] = _forest(committee.fraction_forests, mixture.columns)
        shares["amount_trees", "mean"] = weights["trees on fractions"]

    shares = {key: share for key, share in shares.items() if share}
    used = {"trees", *(name for name, _ in shares)}
    members = {
        name: _fitted(member, n_features_in_=n_features, target_shape_=())
        for name, member in members.items()
        if name in used
    }
    rule = Blend(np.array(list(shares.values())))
    return _fitted(Stacker(), members_=members, outputs_=list(shares), rule_=rule, calibrators_={})


def _forest(old_forests: list[Any], columns: np.ndarray) -> Forest:
    """Join forests that were grown on the given columns."""
    parts = [
        Trees(
            old.roots,
            np.where(old.feature < 0, -1, columns[old.feature.clip(0)]).astype(np.int32),
            old.number[:, None],
            old.right,
        )
        for old in old_forests
    ]
    return _fitted(Forest(), trees_=Trees.join(parts), levels_={})


def _fitted(estimator: Any, **attributes: Any) -> Any:
    vars(estimator).update(attributes)
    return estimator
