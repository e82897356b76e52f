import warnings
from copy import deepcopy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg import PeriodicTableFeaturizer, PeriodicTableRegressor, load_model
from skptg.chemistry.compositions import read_batch
from skptg.datasets import load_elements
from skptg.ensemble import PairNetwork
from skptg.ensemble.learners.base import Role
from skptg.ensemble.learners.shares import formula_size, has_whole_formula, swapped
from skptg.models.members import element_priors

METALS = ["Li", "Na", "K", "Cs", "Be", "Mg", "Ca", "Ba", "Al", "Ti", "Fe", "Cu", "Zn", "Ag", "Au"]
ANIONS = ["F", "Cl", "Br", "I", "O", "S", "Se", "Te"]


def salts(metals):
    """Return formulas with a temperature, and a target that depends on pairs and on that."""
    electronegativity = load_elements().frame["electron_negativity"]
    rows = [
        (f"{a}1{b}{n}", abs(electronegativity[a] - electronegativity[b]) * n / (n + 1) ** 2)
        for a, b, n in product(metals, ANIONS, [1, 2, 3])
    ]
    frame = pd.DataFrame(rows, columns=["formula", "y"])
    frame["T"] = np.resize([100, 500, 200, 400], len(frame))
    return frame[["formula", "T"]], frame["y"] + frame["T"] / 900


def regressor(**options):
    member = PairNetwork(element_priors(), width=32, n_rounds=1, epoch_factor=1.2)
    return PeriodicTableRegressor(estimators=[("pairs", member)], random_state=0, **options)


@pytest.fixture(scope="module")
def model():
    return regressor().fit(*salts(METALS))


def test_elements_that_training_never_saw_are_predicted_from_their_properties(model):
    X, y = salts(["Rb", "Sr", "Ni", "Pt"])
    with warnings.catch_warnings(action="ignore"):
        assert np.abs(model.predict(X) - y).mean() < 0.2 * y.std()


def test_a_trace_of_an_element_changes_next_to_nothing(model):
    X = pd.DataFrame({"formula": [{"Na": 1, "Cl": 1, "Au": x} for x in (0, 1e-10, 1)], "T": 300})
    none, trace, much = model.predict(X)
    assert abs(trace - none) < 1e-3 < abs(much - none)


def test_one_distilled_network_predicts_as_the_mean_of_several():
    random = np.random.default_rng(0)
    properties = random.normal(size=(30, 3))
    X = np.eye(30)[random.integers(30, size=(2, 900))].transpose(1, 2, 0) @ [1 / 3, 2 / 3]
    y, known, new = np.abs(X @ properties).sum(axis=1), slice(600), slice(600, None)
    first, *others = (
        PairNetwork(properties, width=16, n_rounds=1, random_state=seed).fit(X[known], y[known])
        for seed in range(4)
    )
    each = np.array([network.predict(X[new]) for network in (first, *others)])
    mean = deepcopy(first).set_params(distil=False).pool(others, X[known], y[known])
    assert_allclose(mean.predict(X[new]), each.mean(axis=0), atol=1e-5)
    first.pool(others, X[known], y[known])
    assert len(first.networks_) == 1
    error = np.abs(first.predict(X[new]) - y[new]).mean()
    assert error < 0.96 * np.abs(each - y[new]).mean()


def test_the_size_of_a_formula_is_that_of_its_whole_numbers_and_is_continuous():
    sizes = {"Fe": 1, "Na2Cl2": 2, "Fe2O3": 5, "Li2V18O39": 59, "Fe0.999999Ni0.000001": 1}
    fractions = read_batch([*sizes, "La1.85Sr0.15CuO4"]).fractions
    assert_allclose(65 ** formula_size(fractions), [*sizes.values(), 65], rtol=1e-4)
    assert has_whole_formula(fractions).tolist() == [True] * 5 + [False]


def test_a_swap_changes_one_element_and_keeps_the_sum():
    fractions = read_batch(["NaCl", "BaTiO3", "Fe"] * 50).fractions
    changed = swapped(fractions, element_priors(), np.random.default_rng(0))
    assert_allclose(changed.sum(axis=1), 1)
    assert_array_equal(((fractions - changed) > 0).sum(axis=1), 1)


def test_the_network_is_saved(model, tmp_path):
    model.save(tmp_path / "pairs.skptg")
    X = salts(METALS[:2])[0]
    assert_array_equal(load_model(tmp_path / "pairs.skptg").predict(X), model.predict(X))


def test_it_sees_the_elements_whatever_the_featurizer_and_n_jobs_changes_nothing():
    X, y = salts(METALS[:6])
    one, two = (
        regressor(featurizer=PeriodicTableFeaturizer("standard"), n_jobs=n).fit(X, y)
        for n in (1, 2)
    )
    assert one.score(X, y) > 0.9
    assert_array_equal(one.predict(X), two.predict(X))


def test_it_takes_weights_and_several_outputs():
    X = np.tile(np.eye(2), (40, 1))
    y = np.where(np.arange(80)[:, None] < 20, X * [3, -1], 0)
    weights = np.where(np.arange(80) < 20, 20, 1)
    network = PairNetwork(np.eye(2), width=8, epoch_factor=20, random_state=0).fit(X, y, weights)
    assert_allclose(network.predict(X[:2]), y[:2], atol=0.1)


def test_columns_that_are_not_fractions_are_refused():
    with pytest.raises(ValueError, match="first 3 columns of X must be fractions"):
        PairNetwork(np.eye(3)).fit(-np.ones((5, 4)), np.arange(5))


def test_classes_get_their_shares_and_not_the_commonest():
    X, y = np.tile(np.eye(2), (40, 1)), np.resize([1, 1, 0, 1, 0, 1, 0, 0], 80)
    network = PairNetwork(np.eye(2), width=8, epoch_factor=10, random_state=0).fit(X, y)
    assert_allclose(network.predict(X[:2]), [0.25, 0.75], atol=0.05)


def test_importances_follow_the_fractions_that_the_network_reads():
    importance = regressor(effort="quick").fit(*salts(METALS[:6])).explain()["importance"]
    assert (importance > 0.02).sum() >= 2


def test_a_category_that_a_fold_lacks_changes_nothing():
    X, roles = np.tile(np.eye(2, 3), (10, 1)), np.array([0, 0, Role.CONDITION])
    network = PairNetwork(np.eye(2), width=8, random_state=0).fit(X, X[:, 0] / 2, None, roles)
    assert_array_equal(network.predict([[1, 0, 1]]), network.predict([[1, 0, 0]]))
