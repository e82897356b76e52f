"""Blocks that describe the properties of a composition's elements."""

import numpy as np
import pandas as pd

from skptg.tables.validation import element_properties

from . import pooling
from .base import Block
from .positions import gaussian

#: The shipped properties that get more than a mean. More of them add time but no accuracy.
KEY_PROPERTIES = (
    "atomic_number",
    "group",
    "mendeleev_number",
    "covalent_radius_cordero",
    "gs_volume_per",
    "dipole_polarizability",
    "electron_negativity",
    "first_ion_en",
    "gs_energy",
    "melting_point",
    "num_valance",
    "num_unfilled",
    "num_p_valence",
    "num_d_valence",
)
_N_BINS = 16


def means(elements: pd.DataFrame | None) -> Block:
    """Return the mean of every property over the atoms."""
    frame = element_properties(elements)
    return Block.of(frame, pooling.weighted_mean, (f"mean {name}" for name in frame))


def extremes(elements: pd.DataFrame | None) -> Block:
    """Return the least and greatest value of each key property."""
    frame = _key_properties(elements)
    labels = (f"{end} {name}" for end in ("min", "max") for name in frame)
    return Block.of(frame, pooling.extremes, labels)


def contrasts(elements: pd.DataFrame | None) -> Block:
    """Return the contrast in each key property between pairs of atoms."""
    frame = _key_properties(elements)
    return Block.of(frame, pooling.contrasts, (f"contrast {name}" for name in frame))


def distributions(elements: pd.DataFrame | None) -> Block:
    """Return a smooth histogram of each key property: Kusaba's kernel mean descriptor."""
    frame = _key_properties(elements)
    bins = {}
    for name, values in frame.items():
        n_bins = min(_N_BINS, values.nunique())
        places = (n_bins - 1) * ((values - values.min()) / (np.ptp(values) or 1)).to_numpy()
        for step in range(n_bins):
            bins[f"{name} bin {step + 1} of {n_bins}"] = gaussian(places - step)
    return Block.of(pd.DataFrame(bins, frame.index), pooling.weighted_mean, bins)


def _key_properties(elements: pd.DataFrame | None) -> pd.DataFrame:
    frame = element_properties(elements)
    return frame[list(KEY_PROPERTIES)] if elements is None else frame
