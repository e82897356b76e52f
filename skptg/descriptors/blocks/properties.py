"""Blocks that describe the properties of a composition's elements."""

import numpy as np
import pandas as pd

from skptg.datasets.properties import element_properties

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
    return Block.of(frame, pooling.MEAN, (f"mean {name}" for name in frame))


def extremes(elements: pd.DataFrame | None) -> Block:
    """Return the least and greatest value of each key property."""
    frame = _key_properties(elements)
    labels = (f"{end} {name}" for end in ("min", "max") for name in frame)
    return Block.of(frame, pooling.EXTREMES, labels)


def contrasts(elements: pd.DataFrame | None) -> Block:
    """Return the contrast in each key property between pairs of atoms."""
    frame = _key_properties(elements)
    return Block.of(frame, pooling.CONTRASTS, (f"contrast {name}" for name in frame))


def distributions(elements: pd.DataFrame | None) -> Block:
    """Return a smooth histogram of each key property: Kusaba's kernel mean descriptor."""
    frame, shipped = _key_properties(elements), element_properties(None)
    bins = {}
    for name, values in frame.items():
        # An edit of the shipped data keeps its bins, so that a label keeps its meaning.
        reference = shipped[name] if name in shipped and _is_edit_of_shipped(frame) else values
        n_bins = min(_N_BINS, reference.nunique())
        same_unit = np.isclose(values, reference.reindex(values.index)).mean() > 0.5
        span = pd.concat([values, reference]) if same_unit else values
        in_bins = (n_bins - 1) * ((values - span.min()) / (np.ptp(span) or 1)).to_numpy()
        for step in range(n_bins):
            bins[f"{name} bin {step + 1} of {n_bins}"] = gaussian(in_bins - step)
    return Block.of(pd.DataFrame(bins, frame.index), pooling.MEAN, bins)


def _key_properties(elements: pd.DataFrame | None) -> pd.DataFrame:
    """Return all the columns, or of an edit of the shipped data, the key ones and any new ones."""
    frame = element_properties(elements)
    if not _is_edit_of_shipped(frame):
        return frame
    own = frame.columns.difference(element_properties(None).columns, sort=False)
    return frame[[*(name for name in KEY_PROPERTIES if name in frame), *own]]


def _is_edit_of_shipped(frame: pd.DataFrame) -> bool:
    return frame.columns.isin(KEY_PROPERTIES).sum() > len(KEY_PROPERTIES) / 2
