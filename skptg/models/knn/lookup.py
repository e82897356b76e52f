"""Turning element symbols into rows of properties for the k-NN classifier."""

from typing import Any

import numpy as np
import pandas as pd

from skptg.chemistry.elements import check_symbols
from skptg.datasets import load_main_group
from skptg.datasets.properties import element_properties

_EV_IN_KJ_PER_MOL = 96.485


def as_symbols(X: Any) -> list[str] | None:
    """Return the symbols in `X` if it is one symbol or one column of words, and otherwise None."""
    array = np.asarray(X)
    if array.dtype.kind not in "OU" or array.shape[1:] not in ((), (1,)):
        return None
    items = array.ravel().tolist()
    has_words = any(isinstance(item, str) and item[:1].isalpha() for item in items)
    return check_symbols(items, unique=False) if has_words else None


def look_up(
    symbols: list[str], elements: pd.DataFrame | None, columns: list[str] | None = None
) -> pd.DataFrame:
    """Return properties of `symbols`: the named `columns`, or all of `elements` or the paper's."""
    source = element_properties(elements)
    if elements is None:
        paper = _paper_properties(source)
        source = paper if columns is None else paper.join(source)
    if absent := [symbol for symbol in dict.fromkeys(symbols) if symbol not in source.index]:
        raise ValueError(f"The element properties have no row for {', '.join(absent)}.")
    if absent := [column for column in columns or () if column not in source]:
        raise ValueError(
            f"The element properties have no column {absent[0]!r}, which the classifier was "
            "fitted to. Pass a frame that has it as elements=."
        )
    return source.loc[symbols, columns or source.columns]


def _paper_properties(shipped: pd.DataFrame) -> pd.DataFrame:
    """Return the paper's Table 1, extended to H–Lr with the shipped values in the same units."""
    equivalents = pd.DataFrame(
        {
            "atomic_radius_pm": shipped["covalent_radius_cordero"],
            "ionization_energy_kj_mol": shipped["first_ion_en"] * _EV_IN_KJ_PER_MOL,
            "electron_affinity_kj_mol": shipped["electron_affinity"] * _EV_IN_KJ_PER_MOL,
            "electronegativity": shipped["electron_negativity"],
        }
    )
    return load_main_group(as_frame=True).data.reindex(shipped.index).fillna(equivalents)
