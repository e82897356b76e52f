import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pymatgen.core import Composition

from skptg import PeriodicTableRegressor, parse_formula
from skptg.datasets import load_formation_enthalpies
from skptg.ensemble import Forest

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

DATA = pd.Series(*reversed(load_formation_enthalpies(return_X_y=True))).sample(
    frac=1, random_state=0
)
HAS_OXYGEN = np.array(["O" in parse_formula(formula) for formula in DATA.index])
TREES = [("trees", Forest(32))]


def fit(X, y, estimators=TREES):
    return PeriodicTableRegressor(estimators=estimators, random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def without_oxygen():
    return fit(DATA.index[~HAS_OXYGEN][:400], DATA[~HAS_OXYGEN].to_numpy()[:400])


def test_intervals_hold_with_oxygen_held_out_and_are_narrow_without(without_oxygen):
    oxides, others = DATA[HAS_OXYGEN], DATA[~HAS_OXYGEN][400:]
    far, near = (
        without_oxygen.assess(part.index).set_axis(part.index) for part in (oxides, others)
    )
    assert oxides.between(far["lower"], far["upper"]).mean() > 0.8
    assert others.between(near["lower"], near["upper"]).mean() == pytest.approx(0.9, abs=0.05)
    assert (near["upper"] - near["lower"]).median() < 0.3 * (far["upper"] - far["lower"]).median()
    assert far["reason"].str.contains(r"no .*\bO\b.* in training").all()
    assert near["in_domain"].mean() > 0.9
    kinds = ["family", "composition", "cluster", "element"]
    assert list(without_oxygen.validation_summary_.index) == kinds


def test_assess_agrees_with_the_other_methods_and_ignores_the_batch(without_oxygen):
    new = pd.Series(DATA.index[:50], np.arange(50)[::-1])
    result = without_oxygen.assess(new, coverage=0.8)
    assert result.index.equals(new.index)
    assert_array_equal(result["predicted"], without_oxygen.predict(new))
    assert_array_equal(result[["lower", "upper"]], without_oxygen.predict_interval(new, 0.8))
    pd.testing.assert_frame_equal(without_oxygen.assess(new[7:8], 0.8), result[7:8], rtol=1e-6)
    assert list(without_oxygen.assess([])) == list(result)


def test_an_impossible_compound_of_known_elements_is_out_of_the_domain(without_oxygen):
    assert without_oxygen.assess(["CaF9"])["reason"].item() == "unlike anything in training"


@pytest.mark.parametrize("estimators", [None, TREES])
@pytest.mark.parametrize("curve", [lambda x: 5.431 + 0.2 * x + 0.027 * x**2, np.sqrt, np.square])
def test_the_far_end_of_a_series_is_covered_in_composition_and_in_temperature(curve, estimators):
    x = np.linspace(0, 0.4, 15)
    alloys = fit([{"Si": 1 - one, "Ge": one} for one in x], curve(x), estimators)
    heated = fit(pd.DataFrame({"formula": "Si", "T": x}), curve(x), estimators)
    for result in (
        alloys.assess(["Si0.79Ge0.21", "Ge"]),
        heated.assess(pd.DataFrame({"formula": "Si", "T": [0.21, 1]})),
    ):
        truth = curve(np.array([0.21, 1]))
        assert ((result["lower"] < truth) & (truth < result["upper"])).all()
        assert result["in_domain"].tolist() == [True, False]
        assert result.loc[0, "upper"] - result.loc[0, "lower"] < 0.5 * np.ptp(curve(x))


def test_neighbours_are_those_that_a_chemist_would_name():
    known = ["KCl", "MgO", "NiAl", "GaAs", "SrTiO3", "LaFeO3", "ZnS", "PbTe", "TiC", "Nd2O3"]
    model = fit([*known[:-1], Composition(known[-1])], np.arange(10.0))
    new = ["NaBr", "CaO", "CoGa", "InP", "BaZrO3", "YCoO3", "CdS", "SnSe", "ZrN", "Sm2O3"]
    assert model.neighbors(new, k=1)["formula"].tolist() == known
    assert model.assess(new)["nearest_value"].tolist() == list(range(10))
    distances = model.neighbors(["K2Cl2", "K0.99Rb0.01Cl", "NaCl"], k=1)["distance"]
    assert distances[0] == 0 < distances[1] < 0.01 < distances[2] < 0.5


def test_among_measurements_of_one_compound_the_nearest_conditions_come_first(measured):
    frame, y = measured
    new = frame.loc[[6, 6]].assign(T=[600, 800], gas=frame.loc[6, "gas"]).set_axis(["a", "b"])
    model = fit(frame.assign(gas=frame.loc[6, "gas"]), y)
    near = model.neighbors(new, k=2)
    assert near.loc["b", "T"].tolist() == [900, 600]
    assert near.loc["a", "training_row"].tolist() == [6, 5]
    assert_allclose(near["value"], y[near["training_row"]])
    assert model.assess(new)["in_training"].tolist() == [True, False]
