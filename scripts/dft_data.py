"""The open DFT data that the "materials" table and the pretrained networks are learned from.

It is the Materials Project's and OQMD's (both CC BY 4.0), in the files that CrabNet lists.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from skptg.chemistry.compositions import composition_keys, read_batch
from skptg.descriptors.blocks.traces import FULL


class Source(NamedTuple):
    files: str
    #: Values beyond these are failed calculations, or structures that could never exist.
    low: float
    high: float


SOURCES = {
    "formation energy": Source("formation/bartel_*.csv", -5, 1),
    "decomposition energy": Source("dft/mp_decomposition.csv.gz", -1.5, 1.5),
    "band gap": Source("dft/mp_gap.csv.gz", 0, 12),
    "log10 bulk modulus": Source("dft/mp_bulk_modulus.csv.gz", 1, 500),
    "log10 shear modulus": Source("dft/mp_shear_modulus.csv.gz", 1, 500),
    "magnetism": Source("dft/mp_moment.csv.gz", -np.inf, np.inf),
    "volume": Source("dft/oqmd_volume.csv.gz", 4, 110),
    "OQMD formation energy": Source("dft/oqmd_formation.csv.gz", -5, 2.5),
    "OQMD total energy": Source("dft/oqmd_energy.csv.gz", -15, 0),
    "OQMD band gap": Source("dft/oqmd_gap.csv.gz", 0, 12),
}
# In Bohr magnetons. The moments are per cell, of unknown size, so only their presence is used.
LEAST_MOMENT = 0.5
ANIONS = r"(?:H|C|N|O|F|P|S|Cl|As|Se|Br|Te|I)(?![a-z])"


def load_dft(shared):
    """Return a frame of properties with gaps, indexed by a formula for each composition."""
    parts = {name: _read(Path(shared) / "data", source) for name, source in SOURCES.items()}
    # A composition with several structures gets their median.
    frame = pd.DataFrame(
        {name: one.groupby("key")["target"].median() for name, one in parts.items()}
    )
    formulas = pd.concat(parts.values()).groupby("key")["formula"].first()
    frame = frame.sort_index().rename(index=formulas).rename_axis("formula")

    for name in "log10 bulk modulus", "log10 shear modulus":
        frame[name] = np.log10(frame[name])
    moment = frame["magnetism"]
    frame["magnetism"] = (moment.abs() > LEAST_MOMENT).astype(float).where(moment.notna())
    # Most of OQMD is made-up alloys, of which the files say no more than that they have no gap.
    says_more = frame.drop(columns="OQMD band gap").notna().any(axis=1)
    return frame[says_more | frame.index.str.contains(ANIONS)]


def _read(folder, source):
    if not (paths := sorted(folder.glob(source.files))):
        raise FileNotFoundError(folder / source.files)
    rows = pd.concat(
        [pd.read_csv(path, keep_default_na=False) for path in paths], ignore_index=True
    )
    batch = read_batch(rows["formula"])
    rows, fractions = rows.iloc[batch.good_rows()], batch.fractions[batch.good_rows()]
    # A composition with traces is shared among networks, so it could meet one that had seen it.
    has_traces = np.minimum.reduceat(fractions.data, fractions.indptr[:-1]) < FULL
    is_sound = rows["target"].between(source.low, source.high)
    return rows.assign(key=composition_keys(fractions))[is_sound & ~has_traces]
