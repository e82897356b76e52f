"""Rebuild skptg/chemistry/oxidation/ions.csv: each ion's frequency in crystals, and its radius.

Both come from pymatgen's data (MIT): counts of oxidation states in the ICSD, and the effective
ionic radii of Shannon, Acta Cryst. A32, 751 (1976). Radii are in Å, for six neighbours and high
spin. `estimated` marks those that Shannon does not list. `common` marks the states that an
ordinary compound may have, and `usual` the commonest of them.

`count_2024` is SMACT's count of the ICSD of 2024 (MIT), which also covers Os, Pt, Au, the actinoids
and the anions of metals. A state that only it has gets no `count`.
"""

import json
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from monty.serialization import loadfn
from pymatgen.analysis.molecule_structure_comparator import CovalentRadius
from pymatgen.core import Element, Species

from skptg._support.atomic import whole_file
from skptg.chemistry.elements import BLOCK, FAMILY, GROUP, SYMBOLS

OUTPUT = Path(__file__).parents[1] / "skptg" / "chemistry" / "oxidation" / "ions.csv"
NUMERALS = "I II III IV V VI VII VIII IX X XI XII XIII XIV".split()  # noqa: SIM905
ANION_FAMILIES = ("other nonmetal", "metalloid", "halogen")
# Typical steps in Shannon's table, in Å.
PER_NEIGHBOUR, PER_CHARGE, ANION_OVER_COVALENT, CATION_UNDER_COVALENT = 0.06, -0.12, 0.77, 0.6
# Shannon's radius of the proton is negative, which no ratio could use.
SMALLEST_RADIUS = 0.1
# Fewer reports of a state than this may be slips in the database.
FEWEST_REPORTS = 3
# A state is common if pymatgen says so, or if it has this share of the element's crystals.
COMMON_SHARE = 0.05
# So are those of these well-known compounds, of which the counts know too little.
ALSO_COMMON = {
    "Ti": [2],  # TiO
    "V": [2],  # VO
    "Nb": [2],  # NbO
    "Os": [8],  # OsO4
    "Au": [1],  # AuCl
    "Pa": [4],  # PaO2
    "Np": [3, 4],  # NpCl3, NpO2
    "Pu": [3],  # Pu2O3
    "Am": [4],  # AmO2
}


def shannon_radii(element):
    """Return the radius by charge, and whether it had to be moved to six neighbours."""
    radii = {}
    for charge, by_shape in element.data.get("Shannon radii", {}).items():
        if not charge:
            continue
        by_neighbours = {
            NUMERALS.index(shape.removesuffix("SQ").removesuffix("PY")) + 1: max(
                spin["ionic_radius"] for spin in spins.values()
            )
            for shape, spins in by_shape.items()
        }
        nearest = min(by_neighbours, key=lambda count: abs(count - 6))
        radii[int(charge)] = by_neighbours[nearest] + PER_NEIGHBOUR * (6 - nearest), nearest != 6
    return radii


def estimate_radius(charge, listed, covalent):
    if charge == 0:
        return covalent
    if charge < 0:
        return covalent + ANION_OVER_COVALENT
    cations = sorted(known for known in listed if known > 0)
    if not cations:
        return covalent - CATION_UNDER_COVALENT
    inside = np.clip(charge, cations[0], cations[-1])
    radius = np.interp(inside, cations, [listed[known][0] for known in cations])
    return radius + PER_CHARGE * (charge - inside)


def ions_of(symbol, seen, seen_2024):
    element = Element(symbol)
    listed = shannon_radii(element)
    covalent = CovalentRadius.radius.get(symbol, CovalentRadius.radius["Cm"])
    frequent = {charge for charge, count in seen.items() if count >= 0.01 * sum(seen.values())}
    established = {
        charge
        for charge in {0, *listed, *frequent, *element.common_oxidation_states}
        if charge >= 0 or FAMILY[symbol] in ANION_FAMILIES
    }
    # An anion fills its shell at most, and gold is the one transition metal that is often an anion.
    lowest = int(GROUP[symbol]) - 18 if BLOCK[symbol] == "p" else -(symbol == "Au")
    possible = range(lowest, max([*element.oxidation_states, *established]) + 1)
    reported = {charge for charge in possible if seen_2024.get(charge, 0) >= FEWEST_REPORTS}
    for charge in sorted(established | reported):
        radius, estimated = listed.get(charge, (estimate_radius(charge, listed, covalent), True))
        yield {
            "symbol": symbol,
            "charge": charge,
            "count": seen.get(charge, 0) if charge in established else None,
            "count_2024": seen_2024.get(charge, 0) if charge else 0,
            "radius": round(max(radius, SMALLEST_RADIUS), 3),
            "estimated": int(estimated or radius < SMALLEST_RADIUS),
        }


def marked(ions):
    """Add the columns `common` and `usual`."""
    states = list(zip(ions["symbol"], ions["charge"], strict=True))
    listed = pd.Series(
        charge in Element(symbol).common_oxidation_states
        or (charge == 0 and FAMILY[symbol] == "noble gas")
        for symbol, charge in states
    )
    added = pd.Series(charge in ALSO_COMMON.get(symbol, ()) for symbol, charge in states)
    share = ions["count"] / ions.groupby("symbol")["count"].transform("sum")
    # Where nothing was counted, the usual state is the lowest that pymatgen lists.
    usual = (ions["count"] + listed / 2).groupby(ions["symbol"]).idxmax()
    return ions.assign(
        common=((listed | added | (share >= COMMON_SHARE)) & ions["count"].notna()).astype(int),
        usual=ions.index.isin(usual).astype(int),
    )


def main():
    counts, counts_2024 = defaultdict(dict), defaultdict(dict)
    for text, count in loadfn(files("pymatgen.core") / "icsd_bv.yaml")["occurrence"].items():
        ion = Species.from_str(text)
        if ion.oxi_state:
            counts[ion.symbol][int(ion.oxi_state)] = count
    reports = files("smact") / "data" / "oxidation_states_icsd24_counts.json"
    for row in json.loads(reports.read_text(encoding="utf-8")):
        counts_2024[row["element"]][row["oxidation_state"]] = row["results_count"]
    ions = pd.DataFrame(
        row
        for symbol in SYMBOLS[:103]
        for row in ions_of(symbol, counts[symbol], counts_2024[symbol])
    )
    with whole_file(OUTPUT) as draft:
        marked(ions).astype({"count": "Int64"}).to_csv(draft, index=False)


if __name__ == "__main__":
    main()
