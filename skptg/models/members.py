"""The members that the ready models choose from."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skptg._support.targets import Task
from skptg._support.types import Array
from skptg.chemistry.elements import SYMBOLS
from skptg.datasets.properties import element_properties, standardized
from skptg.ensemble import (
    BoostedTrees,
    Forest,
    KernelModels,
    PairNetwork,
    RuleOfMixtures,
    TransferForest,
)
from skptg.tables import load_table

Effort = Literal["quick", "normal", "thorough"]


class _Sizes(NamedTuple):
    #: The fewest compositions that repay the pair network's time, and a factor on its epochs.
    network_from: int
    epoch_factor: float
    #: The trees of a forest without the network and beside it, and of boosting. None adapts.
    n_trees: int | None
    n_trees_beside: int | None
    n_boosted: int | None
    #: The most rows that the kernels take, since their cost is cubic.
    kernel_rows: int
    #: Whether the networks are distilled into one, which predicts faster.
    distil: bool


_EFFORTS = {
    "quick": _Sizes(5000, 0.2, 32, 16, 40, 1500, True),
    "normal": _Sizes(2000, 1, None, 96, None, 4000, True),
    "thorough": _Sizes(200, 3, None, None, None, 8000, False),
}

# With more compositions, one network errs up to 4% more than the mean that it was taught.
_MOST_DISTILLED = 5000


def check_effort(effort: Effort) -> Effort:
    """Return `effort`, if it is one."""
    if not isinstance(effort, str) or effort not in _EFFORTS:
        raise ValueError(f"effort must be 'quick', 'normal' or 'thorough', not {effort!r}.")
    return effort


def default_members(
    task: Task = "regression", n_compositions: int = 0, effort: Effort = "normal"
) -> list[tuple[str, BaseEstimator]]:
    """Return the ready models' members, as a list to extend or cut.

    Parameters
    ----------
    task : {"regression", "classification"}, default="regression"
    n_compositions : int, default=0
        The number of different compositions in training. From 2,000 the pair network joins, and
        the forests shrink to make time for it.
    effort : {"quick", "normal", "thorough"}, default="normal"
        With "quick" every member is smaller, and the network joins from 5,000. With "thorough"
        it joins from 200, and trains three times as long.

    Returns
    -------
    list of (str, estimator)
    """
    sizes = _EFFORTS[check_effort(effort)]
    members: dict[str, BaseEstimator] = {}
    n_trees = sizes.n_trees
    if n_compositions >= sizes.network_from:
        # It is the slowest, so it starts first and the others fill the idle cores.
        distil = sizes.distil and n_compositions <= _MOST_DISTILLED
        members["pairs"] = PairNetwork(
            element_priors(), epoch_factor=sizes.epoch_factor, distil=bool(distil)
        )
        n_trees = sizes.n_trees_beside
    members |= {
        "trees": Forest(n_trees),
        "kernels": KernelModels(sizes.kernel_rows),
        "amount_trees": Forest(n_trees, columns="amounts"),
        "boosting": BoostedTrees(sizes.n_boosted, loss="huber" if task == "regression" else "log"),
    }
    if task == "regression":
        members["mixture"] = RuleOfMixtures()
    # A stacker leaves it out where the featurizer gives no estimates.
    members["pretrained"] = TransferForest(n_trees // 2 if n_trees else 96)
    return list(members.items())


@cache
def element_priors() -> Array:
    """Return what the pair network first knows of each element: its properties and positions."""
    positions = [load_table(name).coordinates for name in ("standard", "cone", "square")]
    known = pd.concat([element_properties(None), *positions], axis=1, ignore_index=True).dropna()
    # The heaviest elements have no properties, and start as an average element.
    values = standardized(known).clip(-3, 3).reindex(SYMBOLS, fill_value=0).to_numpy()
    # Many properties say the same. Half whitened, they leave room for the others.
    directions, lengths, _ = np.linalg.svd(values, full_matrices=False)
    return directions * np.sqrt(len(values) * lengths / lengths.sum())
