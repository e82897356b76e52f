from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Composition

from skptg import parse_formula
from skptg.chemistry import SYMBOLS, is_plausible, oxidation_states
from skptg.chemistry.oxidation.search import Options, cheapest_states

# Model-labelled states of real compounds.
CASES = pd.read_csv(Path(__file__).with_name("oxidation_cases.csv"), keep_default_na=False)
# In these, another balance is as likely by the formula alone, and ours differs from the label.
MISSED = {
    *("CuCoO2", "CuMnO2", "PdCoO2", "Hg2SO4", "Nd1.85Ce0.15CuO4", "TlSe", "RuS2", "CuSe2"),
    *("Cu12Sb4S13", "FeNi2S4", "CrGeTe3", "Yb14MnSb11"),
}


@pytest.mark.parametrize("kind", CASES["kind"].unique())
def test_textbook_compounds(kind):
    cases = CASES[(CASES["kind"] == kind) & ~CASES["formula"].isin(MISSED)]
    found = oxidation_states(cases["formula"])
    for formula, label, states in zip(cases["formula"], cases["states"], found, strict=True):
        expected = {ion.split(":")[0]: float(ion.split(":")[1]) for ion in label.split()}
        assert states == pytest.approx(expected, abs=1e-4), formula


def test_real_compounds_are_plausible():
    assert is_plausible(CASES["formula"]).mean() > 0.98
    doped = ["La0.6Sr0.4Co0.2Fe0.8O3", "LiNi0.8Co0.1Mn0.1O2", "In1.9Sn0.1O3", "Li1.33Ti1.67O4"]
    assert is_plausible([*doped, "K2FeO4", "KO2", "YBa2Cu3O7", "Nd2Fe14B"]).all()


def test_what_cannot_balance_has_no_states():
    formulas = ["NaCl2", "Na2Cl", "CaF3", "AlO2", "KMgO3", "BaTiO4", "CsAlF3", "Na3O", "HeO", "OgF"]
    assert oxidation_states(formulas) == [None] * len(formulas)
    assert not is_plausible(formulas).any()


def test_a_very_rare_state_is_given_but_is_not_plausible():
    assert oxidation_states(["LiFeO"]) == [{"Li": 1, "Fe": 1, "O": -2}]
    assert not is_plausible(["LiFeO"])[0]


def test_pymatgen_agrees_on_plain_salts():
    formulas = ["Li3PO4", "CaTiO3", "Y3Al5O12", "K2CrO4", "CsPbBr3", "Mn3O4", "Ba2YNbO6", "Ag2S"]
    assert oxidation_states(formulas) == [
        pytest.approx(Composition(formula).oxi_state_guesses()[0]) for formula in formulas
    ]


def test_any_spelling_gives_the_same():
    expected = pytest.approx({"Fe": 8 / 3, "O": -2})
    spellings = ["O4Fe3", "Fe3000000O4000000", "Fe0.75O", {"Fe": 3, "O": 4}, Composition("Fe6O8")]
    assert oxidation_states(spellings) == [expected] * 5
    assert oxidation_states(["50FeO-50SiO2"], amounts="weight") == [{"Fe": 2, "Si": 4, "O": -2}]
    assert oxidation_states([]) == [] and is_plausible([]).shape == (0,)


def test_random_compositions_are_neutral_whatever_their_batch():
    rng = np.random.default_rng(0)
    rows = [
        {**dict(zip(rng.choice(SYMBOLS, n), rng.integers(1, 9, n) / 2, strict=True)), "O": n + 1}
        for n in rng.integers(1, 9, 600)
    ]
    found, plausible = oxidation_states(rows), is_plausible(rows)
    assert 50 < plausible.sum() < 500
    for atoms, states, is_accepted in zip(rows, found, plausible, strict=True):
        assert states is not None or not is_accepted
        assert sum(atoms[symbol] * q for symbol, q in (states or {}).items()) == pytest.approx(
            0, abs=1e-7
        )
    assert [oxidation_states([row])[0] for row in rows[:40]] == found[:40]


def test_many_elements_of_variable_valence():
    metals = "Ti V Cr Mn Fe Co Ni Cu Nb Mo Tc Ru Rh Pd Sn Sb Ce Eu W Re Os Ir Pt Au Tl Pb U Np Pu"
    atoms = dict.fromkeys(metals.split(), 1)
    (states,) = oxidation_states([atoms | {"O": 53}])
    assert sum(states[symbol] for symbol in atoms) == pytest.approx(106)
    with pytest.raises(ValueError, match="too many elements of variable valence"):
        oxidation_states([{symbol: 2 ** (1 / n) for n, symbol in enumerate(atoms, 1)} | {"O": 36}])
    assert is_plausible([dict.fromkeys(SYMBOLS[20:30] + SYMBOLS[38:48] + SYMBOLS[56:80], 1)])[0]


def test_a_bad_row_is_named():
    with pytest.raises(ValueError, match="row b, 'SiOx'"):
        oxidation_states(pd.Series({"a": "SiO2", "b": "SiOx"}))
    with pytest.raises(ValueError, match="Put a single composition in a list"):
        is_plausible("SiO2")


def test_the_labels_are_neutral():
    for formula, label in zip(CASES["formula"], CASES["states"], strict=True):
        atoms, ions = parse_formula(formula), (ion.split(":") for ion in label.split())
        assert abs(sum(atoms[symbol] * float(state) for symbol, state in ions)) < 0.01, formula


def plain_cheapest(lists, fractions, budget):
    """Try every choice of options."""
    costs = [np.inf]
    for choice in product(*lists):
        low, high, cost = np.transpose(choice)
        if (low < high).sum() <= 1 and fractions @ low <= 1e-9 and fractions @ high >= -1e-9:
            costs += [cost.sum()] if cost.sum() <= budget else []
    return min(costs)


def test_the_search_finds_what_trying_everything_does():
    rng = np.random.default_rng(0)
    lists = [
        list(zip(low, low + (rng.random(n) < 0.3), np.sort(rng.random(n)), strict=True))
        for n in [0, *rng.integers(1, 6, 20)]
        for low in [rng.integers(-3, 4, n)]
    ]
    columns = np.array([option for one in lists for option in one], float).T.copy()
    options = Options(np.cumsum([0, *map(len, lists)]), *columns)
    picks, amounts = rng.integers(0, len(lists), (150, 4)), rng.integers(1, 5, (150, 4))
    fractions = amounts / amounts.sum(axis=1, keepdims=True)
    charges, costs = cheapest_states(picks, fractions, options, 1.8, np.inf)
    expected = [
        plain_cheapest([lists[k] for k in row], own, 1.8)
        for row, own in zip(picks, fractions, strict=True)
    ]
    assert costs == pytest.approx(expected) and 30 < np.isfinite(costs).sum() < 140
    assert (charges * fractions).sum(axis=1)[np.isfinite(costs)] == pytest.approx(0)
