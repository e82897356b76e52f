"""Errors in the sources of the element data, with the right value and the reason for each.

tests/datasets/test_cross_checks.py holds the checks that find them.
"""

from typing import NamedTuple

import pandas as pd

from skptg.chemistry.oxidation import common_states

CM3_PER_MOL_IN_ANGSTROM3 = 1.66054


class Correction(NamedTuple):
    symbol: str
    values: dict[str, float]
    reason: str


def condensed(molar_volume: float, atomic_weight: float) -> dict[str, float]:
    """Return the three columns that follow from one volume."""
    density = round(atomic_weight / molar_volume, 3)
    return {"molar_volume": molar_volume, "atomic_volume": molar_volume, "density": density}


def per_atom(molar_volume: float) -> float:
    return round(molar_volume * CM3_PER_MOL_IN_ANGSTROM3, 2)


# fmt: off
CORRECTIONS = [
    Correction("O", condensed(10.45, 15.999),
               "The listed molar volume, 17.36, is the crystal's volume in Å³ per atom."),
    Correction("Tm", {"molar_volume": 18.12},
               "19.1 is a slip: the density and the crystal's volume both give 18.1."),
    Correction("Ra", condensed(41.09, 226),
               "The density, 5, is rounded. The molar volume is that of the crystal."),
    Correction("Am", condensed(17.63, 243),
               "The density, 12, contradicts the molar volume and the crystal's, which agree."),
    Correction("H", {"icsd_volume": per_atom(11.42)},
               "32.02 is nearer to a molecule's volume than to an atom's. From the molar volume."),
    Correction("Br", {"icsd_volume": 32.57},
               "65.14 is the volume of a molecule. Half of it agrees with the molar volume."),
    Correction("Rh", {"icsd_volume": per_atom(8.28)},
               "11.58 contradicts the molar volume, the density and the DFT volume."),
    Correction("Bi", {"space_group": 166},
               "12 is a phase under pressure. Bismuth is rhombohedral, like As and Sb."),
    Correction("Se", {"space_group": 152},
               "14 is a metastable red form. Grey selenium is trigonal, like Te."),
    Correction("P", {"fusion_heat": 0.63},
               "18.54 is for red phosphorus, but the melting point is the white form's. "
               "A quarter of mendeleev's value for P4."),
    Correction("Kr", {"fusion_heat": 1.64},
               "1.164 is a slip: 1.64 gives the entropy of fusion of Ar and Xe, 14.1 J/(mol·K)."),
    Correction("Ne", {"fusion_heat": 0.328},
               "0.164 was halved as if for a diatomic gas, and gives half the entropy of Ar's."),
    Correction("Ru", {"bulk_modulus": 321},
               "Miedema's tables give 321, and Young's modulus implies more than 220 too."),
    Correction("Rh", {"bulk_modulus": 271},
               "Miedema's tables give 271, and Young's modulus implies less than 380 too."),
    Correction("Yb", {"bulk_modulus": 13.3},
               "Miedema's tables give 13.3, and Young's modulus implies 13.8, against 31."),
    Correction("Ga", {"bulk_modulus": 56.9}, "A gap, whose estimate was far from Miedema's value."),
    Correction("Ge", {"bulk_modulus": 77.2}, "A gap, whose estimate was far from Miedema's value."),
    Correction("Sr", {"bulk_modulus": 11.6}, "A gap, whose estimate was far from Miedema's value."),
]
# fmt: on


def corrected_values() -> pd.DataFrame:
    """Return the values that replace the sources', with NaN everywhere else."""
    # pymatgen's common states leave out those of Cu2O and V2O3, and even the usual one of Ru.
    frame = common_states().astype(float)
    frame.columns = ["oxidation_state_min", "oxidation_state", "oxidation_state_max"]
    for symbol, values, _ in CORRECTIONS:
        for name, value in values.items():
            frame.loc[symbol, name] = value
    return frame
