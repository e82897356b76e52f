"""Where each column of the element data comes from. build_datasets.py reads this."""

from importlib.resources import files
from typing import NamedTuple

import pandas as pd
from matminer.utils.data import CohesiveEnergyData, MagpieData
from mendeleev.fetch import fetch_table
from monty.serialization import loadfn
from pymatgen.core import Species

from skptg.chemistry import elements

SYMBOLS = list(elements.SYMBOLS[:103])
KJ_PER_MOL_IN_EV = 96.485
ALLEN_EV_TO_PAULING = 0.169
# Of several allotropes, the one that melts at ordinary pressure or is the usual form.
ALLOTROPES = {"P": "white", "S": "monoclinic", "Se": "gray", "Sn": "white"}


class Column(NamedTuple):
    name: str
    meaning: str
    unit: str
    source: str
    values: pd.Series


def mendeleev_table(name: str) -> pd.DataFrame:
    table = fetch_table(name)
    table = table[table["atomic_number"] <= len(SYMBOLS)]
    return table.set_axis([SYMBOLS[number - 1] for number in table["atomic_number"]])


MENDELEEV = mendeleev_table("elements").loc[SYMBOLS]
MAGPIE = pd.DataFrame(MagpieData(impute_nan=False).all_elemental_props).loc[SYMBOLS]
PYMATGEN = pd.DataFrame(loadfn(files("pymatgen.core") / "periodic_table.json.gz"))[SYMBOLS].T


def mendeleev(key: str, credit: str = "") -> tuple[str, pd.Series]:
    return f"mendeleev ({credit})" if credit else "mendeleev", MENDELEEV[key]


def magpie(key: str, credit: str) -> tuple[str, pd.Series]:
    return f"matminer's Magpie tables ({credit})", MAGPIE[key]


def pymatgen(key: str) -> tuple[str, pd.Series]:
    return "pymatgen", PYMATGEN[key].astype(float)


def by_symbol(values: dict) -> pd.Series:
    return pd.Series(values).reindex(SYMBOLS)


def condensed_density() -> pd.Series:
    """Give gases their density as solids, which is comparable with the other elements'."""
    density = MENDELEEV["density"]
    as_solid = MENDELEEV["atomic_weight"] / PYMATGEN["Molar volume"].astype(float)
    return density.mask(density < 0.05, as_solid.round(4))


def transition(key: str, pymatgen_key: str) -> tuple[str, pd.Series]:
    table = mendeleev_table("phasetransitions")
    usual = table.index.map(ALLOTROPES)
    values = table.loc[usual.isna() | (table["allotrope"] == usual), key].reindex(SYMBOLS)
    return "mendeleev (CRC Handbook), else pymatgen", values.fillna(pymatgen(pymatgen_key)[1])


def ionisation_energy(charge: int) -> tuple[str, pd.Series]:
    table = mendeleev_table("ionizationenergies")
    energies = table.loc[table["ion_charge"] == charge, "ionization_energy"]
    return "mendeleev", energies.reindex(SYMBOLS)


def pauling_electronegativity() -> tuple[str, pd.Series]:
    from_allen = (ALLEN_EV_TO_PAULING * MENDELEEV["en_allen"]).round(2)
    source = "pymatgen; He, Ne and Ar from en_allen, rescaled"
    return source, pymatgen("X")[1].fillna(from_allen)


def cohesive_energy() -> tuple[str, pd.Series]:
    kittel = by_symbol(CohesiveEnergyData(impute_nan=False).cohesive_energy_data)
    atomisation = MENDELEEV["heat_of_formation"].fillna(MAGPIE["HeatVaporization"])
    source = "matminer (Kittel), else mendeleev's enthalpy of atomisation, else evaporation_heat"
    return source, kittel.fillna((atomisation / KJ_PER_MOL_IN_EV).round(3))


def common_states() -> pd.Series:
    """List each element's common oxidation states. A noble gas has 0 among them."""
    listed = PYMATGEN["Common oxidation states"].dropna()
    noble = [symbol for symbol in SYMBOLS if elements.FAMILY[symbol] == "noble gas"]
    return by_symbol(dict(listed) | {symbol: [0, *listed.get(symbol, [])] for symbol in noble})


def usual_state() -> pd.Series:
    """Return the state that the ICSD holds most often, or else the lowest common one."""
    counts = loadfn(files("pymatgen.core") / "icsd_bv.yaml")["occurrence"]
    ions = map(Species.from_str, sorted(counts, key=counts.get))
    commonest = {ion.symbol: ion.oxi_state for ion in ions if ion.oxi_state}
    return by_symbol(commonest).fillna(common_states().map(min))


def ionic_radius() -> tuple[str, pd.Series]:
    table = mendeleev_table("ionicradii")
    table = table[table["charge"] == usual_state()[table.index].to_numpy()]
    # The largest radius of a coordination is the high-spin one.
    sixfold = table[table["coordination"] == "VI"].groupby(level=0)["ionic_radius"].max()
    any_coordination = table.groupby(level=0)["ionic_radius"].mean()
    # Shannon gives the bare proton a negative radius.
    radii = sixfold.reindex(SYMBOLS).fillna(any_coordination).clip(lower=0)
    return "mendeleev (Shannon 1976)", radii


def highest_orbital() -> tuple[str, pd.Series]:
    orbitals = PYMATGEN["Atomic orbitals"].dropna()
    return "pymatgen", orbitals.map(lambda energies: max(energies.values())).reindex(SYMBOLS)


def shell(letter: str) -> list[Column]:
    credit = "electron configurations"
    return [
        Column(
            f"num_{letter}_unfilled",
            f"Vacancies in an open {letter} subshell",
            "1",
            *magpie(f"N{letter}Unfilled", credit),
        ),
        Column(
            f"num_{letter}_valence",
            f"{letter} electrons outside the noble-gas core",
            "1",
            *magpie(f"N{letter}Valence", credit),
        ),
    ]


COMMON_STATES = "pymatgen's common states and its counts of ICSD structures"
NONMETALS = {"other nonmetal", "metalloid", "halogen", "noble gas"}
IS_METAL = {symbol: family not in NONMETALS for symbol, family in elements.FAMILY.items()}

# The first 39 are the paper's, in its order and spelling.
# fmt: off
COLUMNS = [
    Column("atomic_number", "Atomic number", "1", *mendeleev("atomic_number")),
    Column("atomic_radius_rahm", "Radius of the free atom", "pm",
           *mendeleev("atomic_radius_rahm", "Rahm et al. 2016")),
    Column("atomic_volume", "Atomic weight over density", "cm³/mol", "atomic_weight and density",
           (MENDELEEV["atomic_weight"] / condensed_density()).round(2)),
    Column("atomic_weight", "Atomic weight", "Da", *mendeleev("atomic_weight", "IUPAC")),
    Column("boiling_point", "Boiling or sublimation point", "K",
           *transition("boiling_point", "Boiling point")),
    Column("c6_gb", "Dispersion coefficient C6", "hartree·bohr⁶",
           *mendeleev("c6_gb", "Gould and Bučko 2016")),
    Column("covalent_radius_cordero", "Covalent radius", "pm",
           *mendeleev("covalent_radius_cordero", "Cordero et al. 2008")),
    Column("covalent_radius_pyykko", "Single-bond covalent radius", "pm",
           *mendeleev("covalent_radius_pyykko", "Pyykkö and Atsumi 2009")),
    Column("density", "Density of the condensed element", "g/cm³",
           "mendeleev (CRC Handbook); gases from molar_volume", condensed_density()),
    Column("dipole_polarizability", "Static dipole polarizability", "bohr³",
           *mendeleev("dipole_polarizability", "Schwerdtfeger 2023")),
    Column("electron_negativity", "Pauling electronegativity", "1", *pauling_electronegativity()),
    Column("en_allen", "Allen electronegativity", "eV", *mendeleev("en_allen", "Mann et al. 2000")),
    Column("en_ghosh", "Ghosh electronegativity", "1/pm", *mendeleev("en_ghosh", "Ghosh 2005")),
    Column("first_ion_en", "First ionisation energy", "eV", *ionisation_energy(0)),
    Column("gs_bandgap", "DFT band gap of the ground state", "eV", *magpie("GSbandgap", "OQMD")),
    Column("gs_energy", "DFT energy of the ground state", "eV/atom",
           *magpie("GSenergy_pa", "OQMD")),
    Column("gs_est_bcc_latcnt", "Lattice constant of a bcc cell with the DFT volume", "Å",
           *magpie("GSestBCClatcnt", "OQMD")),
    Column("gs_est_fcc_latcnt", "Lattice constant of an fcc cell with the DFT volume", "Å",
           *magpie("GSestFCClatcnt", "OQMD")),
    Column("gs_mag_moment", "DFT magnetic moment of the ground state", "μB/atom",
           *magpie("GSmagmom", "OQMD")),
    Column("gs_volume_per", "DFT volume of the ground state", "Å³/atom",
           *magpie("GSvolume_pa", "OQMD")),
    Column("icsd_volume", "Measured volume of the crystal", "Å³/atom",
           *magpie("ICSDVolume", "ICSD")),
    Column("mendeleev_number", "Place in Pettifor's order", "1", *pymatgen("Mendeleev no")),
    Column("melting_point", "Melting point; under pressure for He, C and As", "K",
           *transition("melting_point", "Melting point")),
    Column("molar_volume", "Molar volume of the condensed element", "cm³/mol",
           *pymatgen("Molar volume")),
    Column("num_unfilled", "Vacancies in open subshells", "1",
           *magpie("NUnfilled", "electron configurations")),
    Column("num_valance", "Electrons outside the noble-gas core", "1",
           *magpie("NValence", "electron configurations")),
    *shell("d"),
    *shell("p"),
    *shell("s"),
    Column("period", "Period", "1", *mendeleev("period")),
    Column("thermal_conductivity", "Thermal conductivity", "W/(m·K)",
           *pymatgen("Thermal conductivity")),
    Column("vdw_radius", "Van der Waals radius", "pm", *mendeleev("vdw_radius", "CRC Handbook")),
    Column("vdw_radius_alvarez", "Van der Waals radius", "pm",
           *mendeleev("vdw_radius_alvarez", "Alvarez 2013")),
    Column("vdw_radius_mm3", "Van der Waals radius in the MM3 force field", "pm",
           *mendeleev("vdw_radius_mm3", "Allinger et al. 1994")),
    Column("vdw_radius_uff", "Van der Waals distance in the UFF force field", "pm",
           *mendeleev("vdw_radius_uff", "Rappé et al. 1992")),
    Column("Polarizability", "Static dipole polarizability", "Å³",
           *magpie("Polarizability", "CRC Handbook")),

    Column("group", "Group; 3 for La–Lu and Ac–Lr", "1", "The standard table",
           by_symbol(elements.GROUP).astype(int)),
    Column("is_metal", "1 for a metal; 0 for a metalloid or nonmetal", "1", "The standard table",
           by_symbol(IS_METAL)),
    *shell("f"),
    Column("mendeleev_number_villars", "Place in Villars's order", "1",
           *magpie("MendeleevNumber", "Villars et al. 2004")),
    Column("mendeleev_number_glawe", "Place in Glawe's order", "1",
           *mendeleev("glawe_number", "Glawe et al. 2016")),
    Column("electron_affinity", "Electron affinity; 0 if the anion is unbound", "eV",
           "pymatgen", pymatgen("Electron affinity")[1].clip(lower=0)),
    Column("second_ion_en", "Second ionisation energy", "eV", *ionisation_energy(1)),
    Column("homo_energy", "DFT energy of the atom's highest occupied orbital", "hartree",
           *highest_orbital()),
    Column("oxidation_state", "Usual oxidation state", "1",
           "pymatgen's counts of ICSD structures, else its lowest common state", usual_state()),
    Column("oxidation_state_min", "Lowest common oxidation state", "1", COMMON_STATES,
           common_states().map(min)),
    Column("oxidation_state_max", "Highest common oxidation state", "1", COMMON_STATES,
           common_states().map(max)),
    Column("ionic_radius", "Radius in the usual oxidation state, six-fold and high-spin if listed",
           "pm", *ionic_radius()),
    Column("zunger_radius_s", "Pseudopotential radius of the s orbital", "bohr",
           *magpie("ZungerPP-r_s", "Zunger 1980")),
    Column("zunger_radius_p", "Pseudopotential radius of the p orbital", "bohr",
           *magpie("ZungerPP-r_p", "Zunger 1980")),
    Column("miedema_phi", "Miedema's adjusted work function", "V",
           *magpie("phi", "de Boer et al. 1988")),
    Column("miedema_nws", "Cube root of Miedema's electron density at the cell boundary",
           "(density units)^(1/3)", *magpie("n_ws^third", "de Boer et al. 1988")),
    Column("fusion_heat", "Enthalpy of fusion, per mole of atoms", "kJ/mol",
           *magpie("HeatFusion", "CRC Handbook")),
    Column("evaporation_heat", "Enthalpy of vaporisation, per mole of atoms", "kJ/mol",
           *magpie("HeatVaporization", "Mathematica")),
    Column("cohesive_energy", "Cohesive energy", "eV/atom", *cohesive_energy()),
    Column("bulk_modulus", "Bulk modulus", "GPa", *pymatgen("Bulk modulus")),
    Column("space_group", "Number of the ground state's space group", "1",
           *magpie("SpaceGroupNumber", "ICSD and OQMD")),
]
# fmt: on

# Values that the sources list but that are not data. They are imputed like gaps.
FALSE_VALUES = [
    # Copies of the rows of Po and Pu.
    (
        [column.name for column in COLUMNS if column.name.startswith("gs_")],
        "At Rn Fr Ra Am Cm Bk Cf Es Fm Md No Lr",
    ),
    # Copies of Cf's value, and values for crystals that nobody has measured.
    (["icsd_volume"], "At Rn Fr Es Fm Md No Lr"),
    # Twice the atom's volume for Br, and 30–45% below the molar volume for Cs and Cm.
    (["icsd_volume"], "Br Cs Cm"),
    # 0.4 Å³, where dipole_polarizability says 7.1 Å³.
    (["Polarizability"], "Bi"),
    # Listed for nine-fold coordination only, which would undo the actinoid contraction.
    (["ionic_radius"], "Es Fm Md No Lr"),
    # 225 is face-centred cubic, but germanium has the diamond structure.
    (["space_group"], "Ge"),
]
