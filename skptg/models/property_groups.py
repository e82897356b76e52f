"""The columns of a model's features, gathered in groups that a chemist would name."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from skptg._support.types import Indices

from .features import FeatureMap
from .shapley import told_apart

# A column goes to the first group that its label matches. The patterns know matminer's labels too.
_PATTERNS = {
    "pretrained estimates": r"^estimated ",
    "charge balance": r"charge|imbalance|anion|oxidation",
    "amounts": r"fraction|number of elements|mixing entropy|\d-norm",
    "mixing enthalpy": r"miedema|work function|electron density",
    "electronegativity": r"negativity|\ben_|ionic(ity| char)",
    "ionisation and band energies": r"ion_en|ionization|affinity|homo|lumo|bandgap",
    "size": r"radi(us|i)|volume|latcnt|polarizability|c6_gb",
    "valence electrons": r"val[ae]nce|unfilled|mag_?mom",
    "cohesion": r"melting|boiling|_heat|cohesive|gs_energy|modulus",
    "position in the tables": r"density near|\bu\d+\b|(?<!space_)group\b|period|mendeleev|is_metal"
    r"|\b(atomic_)?number\b|\b(row|column)\b",
    "mass and density": r"weight|mass|density",
    "other properties": r"conductivity|space_?group",
}
# Up to this many columns of no known kind are each a group of their own.
_MOST_SINGLES = 12
_OTHERS = "other properties"


def column_groups(features: FeatureMap) -> dict[Any, Indices]:
    """Return the positions of each group's columns. Each condition is a group too."""
    labels = _descriptor_labels(features)
    names: list[Any] = [_group_of(label) for label in labels]
    are_few = names.count(None) <= _MOST_SINGLES
    names = [name or (own if are_few else _OTHERS) for name, own in zip(names, labels, strict=True)]
    taken = set(names)
    for condition in features.conditions.columns:
        names += [told_apart(condition.name, taken)] * len(condition.labels)
    codes, groups = pd.factorize(pd.Series(names, dtype=object).iloc[features.columns])
    return {group: np.flatnonzero(codes == code) for code, group in enumerate(groups)}


def _group_of(label: str) -> str | None:
    matches = (name for name, pattern in _PATTERNS.items() if re.search(pattern, label, re.I))
    return next(matches, None)


def _descriptor_labels(features: FeatureMap) -> list[str]:
    source = features.featurizer
    if isinstance(source, list):
        return [label for block in source for label in block.labels]
    for method in ("feature_labels", "get_feature_names_out"):
        with suppress(AttributeError):
            return list(map(str, getattr(source, method)()))
    return [f"descriptor {number}" for number in range(features.n_descriptors)]
