import subprocess
import sys

import numpy as np
import pytest

from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.datasets import (
    load_elements,
    load_formation_enthalpies,
    load_gibbs_energies,
    load_main_group,
)

LOADERS = [load_elements, load_formation_enthalpies, load_main_group]


def test_elements_are_complete_and_described():
    elements = load_elements()
    frame = elements.frame
    assert tuple(frame.index) == SYMBOLS[:103]
    assert np.isfinite(elements.data).all()
    assert (frame.std() > 0).all()
    assert frame.index.equals(elements.imputed.index)
    assert list(elements.imputed) == elements.feature_names
    for notes in elements.units, elements.sources, elements.meanings:
        assert list(notes) == elements.feature_names
        assert all(isinstance(note, str) and note for note in notes.values())


def test_the_papers_selection():
    paper = load_elements(subset="paper")
    assert paper.data.shape == paper.imputed.shape == (54, 39)
    assert (paper.frame.index[-1], paper.feature_names[-1]) == ("Xe", "Polarizability")
    assert list(paper.units) == paper.feature_names
    with pytest.raises(ValueError, match="'all' or 'paper'"):
        load_elements(subset="Paper")


def test_placeholders_of_the_sources_are_gone():
    elements = load_elements()
    frame = elements.frame
    assert not frame.filter(like="gs_").duplicated().any()
    assert elements.imputed.loc["Am":, "gs_energy"].all()
    assert (frame.drop(columns=["gs_energy", "homo_energy"]).filter(regex="^(?!oxi)") >= 0).all(
        axis=None
    )
    assert (frame.loc[frame["is_metal"] == 1, "gs_bandgap"] == 0).all()


def test_enthalpies_are_per_atom():
    data = load_formation_enthalpies()
    enthalpy = dict(zip(data.data, data.target, strict=True))
    # Standard values in kJ/mol.
    for formula, molar, n_atoms in ("NaCl", -411.2, 2), ("Al2O3", -1675.7, 5), ("MgO", -601.6, 2):
        assert enthalpy[formula] == pytest.approx(molar / 96.485 / n_atoms, abs=0.02)
    assert len(np.unique(fraction_matrix(data.data).toarray().round(9), axis=0)) == 2135
    assert np.isfinite(data.target).all()


@pytest.mark.parametrize("load", LOADERS)
def test_loads_are_independent_and_follow_scikit_learn(load):
    first = load(as_frame=True)
    expected = first.frame.copy()
    X, _ = load(return_X_y=True)
    np.testing.assert_array_equal(X, first.data)
    X[0] = X[1]
    first.data.iloc[0] = first.data.iloc[1]
    first.frame.iloc[0] = first.frame.iloc[1]
    assert load().frame.equals(expected)
    assert "doi:" in first.DESCR or "pymatgen" in first.DESCR


def test_loading_imports_no_source_package():
    code = (
        "import sys, skptg.datasets as d; d.load_elements(); d.load_formation_enthalpies();"
        "print({'mendeleev', 'pymatgen', 'matminer', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("formula", "n_atoms", "kilojoules"),
    [("H2O", 3, -228.6), ("CO2", 3, -394.4), ("C2H2", 4, 209.2)],
)
def test_gibbs_energies_are_the_textbook_values_per_atom(formula, n_atoms, kilojoules):
    energies = load_gibbs_energies().frame.set_index(["formula", "T"])["gibbs_energy"]
    assert 96.485 * n_atoms * energies[formula, 300] == pytest.approx(kilojoules, abs=0.3)
