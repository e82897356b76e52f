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
from skptg.networks.perceptron import Layers, steady_product

from .base import Block
from .pooling import Pool, fading
from .rows import Rows

FILE = Path(__file__).parents[1] / "data" / "pretrained.npz"
_N_ELEMENTS = 103


@cache
def pretrained(path: str | os.PathLike[str] = FILE) -> Block:
    """Return the estimates of the networks that `scripts/pretrain.py` wrote."""
    with np.load(path) as file:
        # The first array holds the names, and the others are the block's values.
        names, *values = (file[name] for name in file.files)
    for array in values:
        array.setflags(write=False)
    labels = [f"estimated {name}" for name in names]
    return Block(labels, SYMBOLS[:_N_ELEMENTS], values, ESTIMATES)


def system_classes(fractions: csr_array, keys: Indices, n_classes: int) -> Indices:
    """Return each row's class: the sum of its elements' keys, modulo the number of classes."""
    return ((fractions > 0) @ keys) % n_classes


def _networks(values: list[np.ndarray]) -> tuple[Indices, Array, list[Layers]]:
    """Return the elements' keys, each output's least and greatest value, and the networks.

    After the keys and the limits, `values` has the layers, with a first axis over the networks.
    """
    keys, limits, *layers = values
    by_network = zip(*(layer.astype(np.float32) for layer in layers), strict=True)
    return keys, limits, list(map(list, by_network))


@fading
def _estimates(rows: Rows, prepared: tuple[Indices, Array, list[Layers]]) -> Array:
    """Return the outputs of each row's own network."""
    keys, (low, high), networks = prepared
    fractions = rows.fractions
    classes = system_classes(fractions, keys, len(networks))
    columns = np.empty((len(classes), len(low)))
    for own in np.unique(classes):
        chosen = np.flatnonzero(classes == own)
        no_properties, no_context = np.empty((len(keys), 0)), np.empty((len(chosen), 0))
        columns[chosen] = pair_outputs(
            networks[own], no_properties, fractions[chosen], no_context, steady_product
        )
    return columns.clip(low, high)


ESTIMATES = Pool(_estimates, _networks)
