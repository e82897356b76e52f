import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skptg import PeriodicTableClassifier, PeriodicTableRegressor
from skptg.chemistry.elements import SYMBOLS
from skptg.datasets import load_formation_enthalpies
from skptg.models import default_members
from skptg.models.members import element_priors


@pytest.mark.parametrize(
    ("effort", "n_rows"), [("quick", 5000), ("normal", 2000), ("thorough", 200)]
)
def test_the_network_joins_where_the_manual_says_and_no_member_leaves(effort, n_rows):
    few, enough, many = (
        dict(default_members("regression", n, effort)).keys() for n in (n_rows - 1, n_rows, 10**6)
    )
    assert "pairs" not in few
    assert enough == many == {"pairs", *few}


def test_a_quick_fit_learns_and_gives_intervals():
    formulas, y = load_formation_enthalpies(return_X_y=True)
    model = PeriodicTableRegressor(effort="quick", random_state=0).fit(formulas[::25], y[::25])
    new, truth = formulas[1::5], y[1::5]
    with pytest.warns(UserWarning, match="never saw"):
        predicted, (lower, upper) = model.predict(new), model.predict_interval(new).T
    assert np.abs(predicted - truth).mean() < 0.6 * np.abs(truth - np.median(truth)).mean()
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.8


@pytest.mark.parametrize("kind", [PeriodicTableRegressor, PeriodicTableClassifier])
def test_an_unknown_effort_is_refused(kind):
    with pytest.raises(ValueError, match="effort must be 'quick', 'normal' or 'thorough'"):
        kind(effort="fast").fit(["NaCl", "KCl", "MgO", "CaO", "Fe", "Ni"], [0, 0, 1, 1, 0, 1])


@pytest.mark.parametrize(
    ("symbol", "alike"), [("Rb", {"K", "Cs"}), ("Br", {"Cl", "I"}), ("Zr", {"Ti", "Hf"})]
)
def test_an_element_starts_nearest_to_one_of_its_group(symbol, alike):
    vectors = element_priors()
    distances = np.linalg.norm(vectors - vectors[SYMBOLS.index(symbol)], axis=1)
    assert SYMBOLS[distances.argsort()[1]] in alike


@pytest.mark.parametrize("name", dict(default_members("regression", 10**6)))
def test_skipping_the_descriptors_that_a_member_does_not_use_changes_nothing(name):
    formulas, y = (part[::90] for part in load_formation_enthalpies(return_X_y=True))
    X = pd.DataFrame({"formula": formulas, "T": np.arange(len(y)) % 4})
    members = [(name, dict(default_members("regression", 10**6, "quick"))[name])]
    model = PeriodicTableRegressor(estimators=members, effort="quick", random_state=0)
    model.fit(X, y + X["T"].to_numpy())
    assert_array_equal(model.predict(X), model.assess(X)["predicted"])
