import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg import PeriodicTableFeaturizer, parse_formula
from skptg.chemistry import SYMBOLS

FULL = PeriodicTableFeaturizer.from_preset("full").set_output(transform="pandas")
HOSTS = [
    "Al2O3",
    "Fe",
    "Si",
    "NiAl",
    "BaSO4",
    "LaOCl",
    "CH4",
    "Fe0.97Cr0.02C0.01",
    "Ba99SrTi100O300",
]
RANGES = np.ptp(FULL.transform([*SYMBOLS[:103], *HOSTS, "CsF", "OsO4", "WHe"]), axis=0)


def doped(host, dopant, fraction):
    amounts = pd.Series(parse_formula(host))
    return (amounts / amounts.sum()).add(pd.Series({dopant: fraction}), fill_value=0).to_dict()


@pytest.mark.parametrize("host", HOSTS)
def test_one_ppm_of_any_element_moves_no_column(host):
    absent = [symbol for symbol in SYMBOLS[:103] if symbol not in parse_formula(host)]
    values = FULL.transform([doped(host, symbol, 1e-6) for symbol in absent])
    shifts = (values - FULL.transform([host]).iloc[0]).abs().max() / RANGES
    assert shifts.max() < 1e-3, shifts.idxmax()


def test_one_ppm_leaves_exact_values_exact():
    values = FULL.transform(["Al2O3", doped("Al2O3", "F", 1e-6), doped("Al2O3", "Fe", 1e-6)])
    exact = values.filter(regex="^(min|max) (?!fraction)|number of|d-block|imbalance usual")
    assert_array_equal(exact, exact.iloc[[0, 0, 0]])


@pytest.mark.parametrize(("host", "dopant"), [("Al2O3", "F"), ("Fe", "C"), ("PbTe", "Na")])
def test_no_column_jumps_on_the_way_to_a_main_element(host, dopant):
    values = FULL.transform([doped(host, dopant, x) for x in np.linspace(0, 0.03, 601)])
    assert (values.diff().abs().max() / RANGES).max() < 0.02


def test_a_trace_counts_in_proportion_to_its_amount():
    values = FULL.transform(["Fe98.5Ni1C0.5"]).iloc[0]
    nickel, carbon = (np.array([0.01, 0.005]) - 1e-5) / (0.02 - 1e-5)
    assert values["number of elements"] == pytest.approx(1 + nickel + carbon)
    assert values["max group"] == pytest.approx(8 + nickel * (10 - 8) + carbon * (14 - 10))
    assert values["min group"] == 8
    assert values["p-block mean group"] == pytest.approx(carbon * 14)
    assert values["fraction C"] == 0.005


@pytest.mark.parametrize("x", [1e-6, 1e-3, 0.05, 0.2])
def test_substitution_by_an_ion_of_equal_charge_stays_balanced(x):
    cation, anion = {"Ba": 1 - x, "Sr": x, "Ti": 1, "O": 3}, {"Zn": 1, "O": 1 - x / 9, "S": x / 9}
    values = FULL.transform([cation, anion])
    assert_array_equal(values["imbalance usual with best anions"], 0)


def test_a_composition_of_traces_alone_keeps_its_elements():
    values = FULL.transform([dict.fromkeys(SYMBOLS[:100], 1)]).iloc[0]
    assert_allclose(values[["number of elements", "max atomic_number"]], 100)
