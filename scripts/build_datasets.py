"""Write the element and energy files of skptg/datasets/data from installed packages.

Run `python scripts/build_datasets.py` with the "data" extra installed. Users' stored descriptors
depend on these values, so read the diff before you commit it, and list it in the changelog.
"""

import argparse
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from element_corrections import corrected_values
from element_sources import COLUMNS, FALSE_VALUES
from monty.serialization import loadfn
from pymatgen.core import Composition

from skptg import PeriodicImputer
from skptg._support.atomic import whole_file
from skptg.chemistry.elements import GROUP

SOURCE_PACKAGES = ("mendeleev", "matminer", "pymatgen")
# Regression does not suit these: a label, an energy whose zero depends on the pseudopotential,
# and two that are exactly zero for most elements.
LIKE_THE_ELEMENT_ABOVE = ["space_group", "gs_energy", "gs_bandgap", "gs_mag_moment"]
# The source names each gas by its reduced formula, but gives the energy of the molecule.
MOLECULES = {"H4C": "CH4", "H3CF": "CH3F", "C(ClF)2": "CCl2F2", "H3N": "NH3", "HC": "C2H2"}


def read_elements() -> pd.DataFrame:
    """Return every column as its source has it, with NaN where the source is silent or false."""
    frame = pd.DataFrame({column.name: column.values for column in COLUMNS}, dtype=float)
    for names, symbols in FALSE_VALUES:
        frame.loc[symbols.split(), names] = np.nan
    return frame.rename_axis("symbol")


def fill_gaps(known: pd.DataFrame) -> pd.DataFrame:
    from_above = known[LIKE_THE_ELEMENT_ABOVE].groupby(GROUP).ffill()
    imputer = PeriodicImputer().set_output(transform="pandas")
    estimates = imputer.fit_transform(known.drop(columns="space_group"))
    # Four figures are more than an estimate deserves, and hide the rounding of one BLAS.
    estimates = estimates.map(lambda value: float(f"{value:.4g}"))
    return known.fillna(from_above).fillna(estimates)


def read_enthalpies() -> pd.DataFrame:
    path = files("pymatgen.analysis.compatibility") / "exp_compounds.json.gz"
    records = pd.DataFrame(loadfn(path))
    n_atoms = records["formula"].map(lambda formula: Composition(formula).num_atoms)
    return pd.DataFrame(
        {
            # Without its 1, this compound would be taken for the name of a bronze.
            "formula": records["formula"].replace("CuNi14Sn5", "Cu1Ni14Sn5"),
            "formation_enthalpy": (records["exp energy"] / n_atoms).round(6),
            # No measurement is exact: zero stands for an uncertainty that was not reported.
            "uncertainty": (records["uncertainty"].replace(0, np.nan) / n_atoms).round(6),
        }
    ).set_index("formula")


def read_gibbs_energies() -> pd.DataFrame:
    by_gas = loadfn(files("pymatgen.core") / "data" / "nist_gas_gf.json")
    rows = [
        (formula, kelvin, round(energies[str(kelvin)] / Composition(formula).num_atoms, 6))
        for gas, energies in by_gas.items()
        for formula in [MOLECULES.get(gas, gas)]
        for kelvin in range(300, 2000, 300)
    ]
    return pd.DataFrame(rows, columns=["formula", "T", "gibbs_energy"]).set_index("formula")


def collect_licences() -> str:
    sections = ["The element, enthalpy and ion files hold data from these packages.\n"]
    for package in map(distribution, [*SOURCE_PACKAGES, "SMACT"]):
        licence = package.read_text("licenses/LICENSE").strip()
        sections.append(f"=== {package.name} {package.version} ===\n\n{licence}\n")
    return "\n".join(sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    shipped = Path(__file__).parents[1] / "skptg" / "datasets" / "data"
    parser.add_argument("folder", nargs="?", type=Path, default=shipped)
    folder = parser.parse_args().folder

    known = read_elements()
    corrected = corrected_values().reindex_like(known)
    imputed = known.isna() & corrected.isna()
    frames = {
        # Correcting last keeps one mended value from moving the estimates in every other column.
        "elements.csv": corrected.fillna(fill_gaps(known)),
        "elements_imputed.csv": imputed.astype(int),
        "elements_columns.csv": pd.DataFrame(COLUMNS).drop(columns="values").set_index("name"),
        "formation_enthalpies.csv": read_enthalpies(),
        "gibbs_energies.csv": read_gibbs_energies(),
    }
    texts = {name: frame.to_csv(float_format="%.8g") for name, frame in frames.items()}
    for name, text in (texts | {"LICENSES.txt": collect_licences()}).items():
        with whole_file(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")
    print(f"{known.shape[0]} elements × {known.shape[1]}; {imputed.sum().sum()} imputed")


if __name__ == "__main__":
    main()
