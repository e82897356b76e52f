"""Each column of the element data, against a second source or the columns that imply it."""

import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from matminer.utils.data import MagpieData
from monty.serialization import loadfn
from pymatgen.core import Element

from skptg.chemistry.oxidation import common_states
from skptg.datasets import load_elements

ELEMENTS = load_elements()
KNOWN = ELEMENTS.frame.mask(ELEMENTS.imputed)
MAGPIE = pd.DataFrame(MagpieData(impute_nan=False).all_elemental_props)
PYMATGEN = pd.DataFrame(loadfn(files("pymatgen.core") / "periodic_table.json.gz")).T
MIEDEMA = pd.read_csv(files("matminer") / "utils/data_files/Miedema.csv", index_col="element")
ATOMS = pd.Series({symbol: Element(symbol) for symbol in KNOWN.index})
CAPACITY = {"s": 2, "p": 6, "d": 10, "f": 14}
BOHR3, CM3_PER_MOL = 0.14818, 1.66054  # in Å³, and in Å³ per atom
HARTREE, KJ_PER_MOL = 27.211, 1 / 96.485  # in eV


def electrons(letter):
    def count(atom):
        return sum(map(int, re.findall(rf"\d{letter}(\d+)", atom.electronic_structure)))

    return ATOMS.map(count)


def of_metals(values):
    return values[KNOWN["is_metal"] == 1]


def shannon_radius(atom):
    by_spin = atom.data.get("Shannon radii", {}).get(
        f"{KNOWN.oxidation_state[atom.symbol]:.0f}", {}
    )
    return max((100 * ion["ionic_radius"] for ion in by_spin.get("VI", {}).values()), default=None)


# The column, what it should be, the factor by which it may differ, and the elements that exceed it.
CHECKS = [
    ("atomic_number", MAGPIE["Number"], 1, ""),
    ("period", ATOMS.map(lambda atom: atom.row), 1, ""),
    ("group", ATOMS.map(lambda atom: atom.group), 1, ""),
    ("is_metal", ATOMS.map(lambda atom: atom.is_metal), 1, "Po"),  # a borderline case
    ("atomic_weight", PYMATGEN["Atomic mass"], 1.01, ""),
    *[(f"num_{letter}_valence", electrons(letter), 1, "") for letter in CAPACITY],
    *[(f"num_{letter}_unfilled", -electrons(letter) % n, 1, "") for letter, n in CAPACITY.items()],
    ("num_valance", KNOWN.filter(regex="num_._valence").sum(axis=1), 1, ""),
    ("num_unfilled", KNOWN.filter(regex="num_._unfilled").sum(axis=1), 1, ""),
    # Volumes. The exceptions are measured on another phase, but for Bk, whose sources disagree.
    ("density", KNOWN["atomic_weight"] / KNOWN["molar_volume"], 1.05, "B Br Hg"),
    ("atomic_volume", KNOWN["atomic_weight"] / KNOWN["density"], 1.002, ""),
    ("molar_volume", KNOWN["icsd_volume"] / CM3_PER_MOL, 1.08, "He C F P Se Bk"),
    # DFT finds another phase or valence, or binds a soft metal too tightly.
    ("icsd_volume", of_metals(KNOWN["gs_volume_per"]), 1.16, "Li Na Ca Mn Sn Eu Yb Ac"),
    ("gs_volume_per", KNOWN["icsd_volume"], 2, "H"),
    ("gs_est_bcc_latcnt", np.cbrt(2 * KNOWN["gs_volume_per"]), 1.01, ""),
    ("gs_est_fcc_latcnt", np.cbrt(4 * KNOWN["gs_volume_per"]), 1.01, ""),
    # Radii. Cordero lists several for carbon's hybrids and for the spin states of Mn, Fe and Co.
    ("covalent_radius_cordero", MAGPIE["CovalentRadius"], 1.02, "C Mn Fe Co"),
    ("covalent_radius_pyykko", MAGPIE["CovalentRadius"], 1.26, "He"),
    ("vdw_radius", 100 * PYMATGEN["Van der waals radius"], 1.03, ""),
    ("vdw_radius_alvarez", KNOWN["vdw_radius_mm3"], 1.4, ""),
    ("vdw_radius_mm3", KNOWN["atomic_radius_rahm"], 1.25, "K Rb Cs Fr"),
    ("vdw_radius_uff", 2 * KNOWN["vdw_radius"], 1.7, ""),
    ("atomic_radius_rahm", KNOWN["vdw_radius"], 1.45, ""),
    ("ionic_radius", ATOMS.map(shannon_radius), 1.02, ""),
    ("zunger_radius_s", MAGPIE["ZungerPP-r_sigma"] - KNOWN["zunger_radius_p"], 1.01, ""),
    ("zunger_radius_p", MAGPIE["ZungerPP-r_sigma"] - KNOWN["zunger_radius_s"], 1.01, ""),
    # Electrons
    ("first_ion_en", MAGPIE["FirstIonizationEnergy"], 1.05, ""),
    ("second_ion_en", MAGPIE["SecondIonizationEnergy"], 1.1, ""),
    ("electron_affinity", MAGPIE["ElectronAffinity"][:"Xe"] * KJ_PER_MOL, 1.35, "N"),  # unbound
    ("homo_energy", -0.6 * KNOWN["first_ion_en"] / HARTREE, 1.4, ""),
    ("electron_negativity", MAGPIE["Electronegativity"], 1.03, "Tb Yb"),  # both only estimated
    ("en_allen", MAGPIE["AllenElectronegativity"][:"Ba"] / 0.169, 1.03, ""),
    ("en_ghosh", KNOWN["first_ion_en"][:"No"] / 50, 2.2, ""),
    ("Polarizability", KNOWN["dipole_polarizability"] * BOHR3, 1.25, "Al U Pu Fm"),
    ("dipole_polarizability", MAGPIE["Polarizability"] / BOHR3, 1.45, "Bi"),
    # London's formula, with the factor that suits most atoms.
    ("c6_gb", KNOWN.eval(f"0.6 * dipole_polarizability**2 * first_ion_en / {HARTREE}"), 2.5, "Pd"),
    # Miedema's Eu and Yb have two valences, and the sources differ in which they take.
    ("miedema_phi", MIEDEMA["electronegativity"], 1.01, "Eu Yb"),
    ("miedema_nws", np.cbrt(MIEDEMA["electron_density"]), 1.02, "Eu Yb"),
    # Heat and stiffness
    ("melting_point", MAGPIE["MeltingT"], 1.06, ""),
    ("boiling_point", MAGPIE["BoilingT"], 1.15, "Am"),
    ("evaporation_heat", of_metals(KNOWN["cohesive_energy"]) / KJ_PER_MOL, 1.45, ""),
    ("cohesive_energy", of_metals(KNOWN["boiling_point"]) * 1.25e-3, 1.6, ""),  # Trouton's rule
    ("thermal_conductivity", MAGPIE["ThermalConductivity"], 1.25, ""),
    # The exceptions have several allotropes, but for Eu, whose sources disagree.
    ("bulk_modulus", MIEDEMA["compressibility"].drop(["H", "N"]), 1.35, "B C P Mn As Sn Eu"),
    ("oxidation_state_min", common_states()["lowest"], 1, ""),
    ("oxidation_state", common_states()["usual"], 1, ""),
    ("oxidation_state_max", common_states()["highest"], 1, ""),
]


@pytest.mark.parametrize(
    ("name", "expected", "factor", "exceptions"), CHECKS, ids=[check[0] for check in CHECKS]
)
def test_a_column_agrees_with_its_second_source(name, expected, factor, exceptions):
    both = pd.concat([KNOWN[name], expected], axis=1).dropna().astype(float)
    assert len(both) >= 40
    ours, theirs = both.T.to_numpy()
    differs = np.abs(ours - theirs) > (factor - 1) * np.minimum(np.abs(ours), np.abs(theirs)) + 1e-9
    assert set(both.index[differs]) == set(exceptions.split())


def test_entropies_of_fusion_are_those_of_their_kind_of_solid():
    entropy = 1000 * KNOWN["fusion_heat"] / KNOWN["melting_point"]  # J/(mol·K)
    assert entropy.dropna().between(1.5, 32).all()
    assert entropy[["Ne", "Ar", "Kr", "Xe"]].between(13, 14.5).all()
    assert entropy[["Li", "Na", "K", "Rb", "Cs"]].between(6.5, 7.2).all()


def test_the_usual_oxidation_state_lies_among_the_common_ones():
    usual, lowest, highest = KNOWN.filter(like="oxidation_state").T.to_numpy()
    assert ((lowest <= usual) & (usual <= highest)).all()


@pytest.mark.parametrize("name", KNOWN.filter(like="mendeleev_number"))
def test_an_order_of_the_elements_gives_each_its_own_place(name):
    assert sorted(KNOWN[name]) == list(range(1, 104))
    assert np.ptp(KNOWN.loc[["Li", "Na", "K", "Rb", "Cs"], name]) == 4


def test_elements_of_one_structure_share_its_space_group():
    structures = {
        225: "Ne Ar Kr Xe Al Ca Sr Ni Cu Rh Pd Ag Ir Pt Au Pb Yb Ac Th",
        229: "Li Na K Rb Cs Ba Ra V Nb Ta Cr Mo W Fe Eu",
        194: "Be Mg Sc Y Ti Zr Hf Tc Re Ru Os Co Zn Cd Tl La Pr Nd Pm Gd Tb Dy Ho Er Tm Lu",
        227: "Si Ge",
        166: "As Sb Bi B Hg Sm",
        152: "Se Te",
        64: "Cl Br I Ga",
    }
    for number, symbols in structures.items():
        assert (ELEMENTS.frame.loc[symbols.split(), "space_group"] == number).all()


def test_ground_states_are_as_known_from_experiment():
    magnets = KNOWN["gs_mag_moment"][lambda moment: moment > 0.5].to_dict()
    assert magnets == pytest.approx({"Fe": 2.2, "Co": 1.7, "Ni": 0.6}, rel=0.1)
    gaps = KNOWN["gs_bandgap"]
    assert (of_metals(gaps).dropna() == 0).all()
    for group in ("He Ne Ar Kr Xe", "C Si Ge", "S Se Te", "Cl Br I"):
        assert (np.diff(gaps[group.split()]) < 0).all()
    assert KNOWN["gs_energy"].corr(KNOWN["cohesive_energy"]) < -0.85
