"""Properties as estimated by networks that were trained on open DFT data.

The chemical systems fall into a few classes, and each class has a network that was trained on the
other classes alone. So an estimate is never a recalled value, and it is no better for a compound
that is in the DFT data than for one that is not.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices
from skptg.chemistry.elements import SYMBOLS
from skptg.networks.pairs import pair_outputs

from .base import Block
from .traces import fading

FILE = Path(__file__).parents[1] / "data" / "pretrained.npz"
_N_ELEMENTS = 103
_DECIMALS = 6


@cache
def pretrained(path: str | os.PathLike[str] = FILE) -> Block:
    """Return the estimates of the networks that `scripts/pretrain.py` wrote."""
    with np.load(path) as file:
        # The first array holds the names, and the others are what `estimates` takes.
        names, *values = (file[name] for name in file.files)
    for array in values:
        array.setflags(write=False)
    labels = [f"estimated {name}" for name in names]
    return Block(labels, SYMBOLS[:_N_ELEMENTS], values, estimates)


def system_classes(fractions: csr_array, keys: Indices, n_classes: int) -> Indices:
    """Return each row's class: the sum of its elements' keys, modulo the number of classes."""
    return ((fractions > 0) @ keys) % n_classes


@fading
def estimates(fractions: csr_array, values: list[np.ndarray]) -> Array:
    """Return the outputs of each row's own network.

    `values` has the elements' keys, each output's least and greatest value, and then the layers,
    each with a first axis that runs over the networks.
    """
    keys, (low, high), *stacked_layers = values
    classes = system_classes(fractions, keys, len(stacked_layers[0]))
    columns = np.empty((len(classes), len(low)))
    for own in np.unique(classes):
        rows = np.flatnonzero(classes == own)
        layers = [layer[own].astype(float) for layer in stacked_layers]
        no_properties, no_context = np.empty((len(keys), 0)), np.empty((len(rows), 0))
        columns[rows] = pair_outputs(layers, no_properties, fractions[rows], no_context)
    # The last digits of a product of matrices depend on the other rows in it.
    return columns.clip(low, high).round(_DECIMALS)
