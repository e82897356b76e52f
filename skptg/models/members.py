"""The members that the ready models choose from."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skptg._support.targets import Task
from skptg._support.types import Array
from skptg.chemistry.elements import SYMBOLS
from skptg.datasets.properties import element_properties, standardized
from skptg.ensemble import BoostedTrees, Forest, KernelModels, PairNetwork, RuleOfMixtures
from skptg.tables import load_table

# Up to here a kernel can take every row, and there are too few for a network.
_KERNEL_ROWS = 6000
# Beyond this, the kernel's sample is too small a share to help.
_NETWORK_ALONE = 20_000


def default_members(task: Task = "regression", n_rows: int = 0) -> list[tuple[str, BaseEstimator]]:
    """Return the ready models' members, as a list to extend or cut.

    Parameters
    ----------
    task : {"regression", "classification"}, default="regression"
    n_rows : int, default=0
        The number of training rows. Above 6,000 a network takes the place of the trees on amounts,
        and above 20,000 of the kernels too.

    Returns
    -------
    list of (str, estimator)
    """
    members: dict[str, BaseEstimator] = {"trees": Forest()}
    if n_rows <= _NETWORK_ALONE:
        members["kernels"] = KernelModels(_KERNEL_ROWS)
    if n_rows <= _KERNEL_ROWS:
        members["amount_trees"] = Forest(columns="amounts")
    else:
        members["pairs"] = PairNetwork(element_vectors(), n_rounds=3)
    members["boosting"] = BoostedTrees(loss="huber" if task == "regression" else "log")
    if task == "regression":
        members["mixture"] = RuleOfMixtures()
    return list(members.items())


@cache
def element_vectors() -> Array:
    """Return what the pair network first knows of each element: its properties and its places."""
    places = [load_table(name).coordinates for name in ("standard", "cone", "square")]
    known = pd.concat([element_properties(None), *places], axis=1, ignore_index=True).dropna()
    # The heaviest elements have no properties, and start as an average element.
    values = standardized(known).clip(-3, 3).reindex(SYMBOLS, fill_value=0).to_numpy()
    # Many properties say the same. Half whitened, they leave room for the others.
    directions, lengths, _ = np.linalg.svd(values, full_matrices=False)
    return directions * np.sqrt(len(values) * lengths / lengths.sum())
