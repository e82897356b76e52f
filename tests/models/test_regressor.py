import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skptg import PeriodicTableRegressor
from skptg.chemistry import fraction_matrix
from skptg.datasets import load_formation_enthalpies
from skptg.models import UnseenElementWarning

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

DATA = load_formation_enthalpies()
ORDER = np.random.default_rng(0).permutation(len(DATA.target))
FORMULAS, ENTHALPIES = np.asarray(DATA.data)[ORDER], np.asarray(DATA.target)[ORDER]
TRAIN, TEST = slice(300), slice(300, 1300)


def fit(X, y, **params):
    return PeriodicTableRegressor(random_state=0, **params).fit(X, y)


def covered(intervals, y):
    return np.mean((intervals[:, 0] <= y) & (y <= intervals[:, 1]))


def alloys(n_rows, seed=0):
    chromium, boron = np.random.default_rng(seed).random((2, n_rows))
    rows = [{"Ni": 80, "Cr": 20 * a, "B": 1e-4 * b} for a, b in zip(chromium, boron, strict=True)]
    return rows, chromium, boron


@pytest.fixture(scope="module")
def model():
    return fit(FORMULAS[TRAIN], ENTHALPIES[TRAIN])


def test_it_predicts_well_and_knows_its_error(model):
    error = np.abs(model.predict(FORMULAS[TEST]) - ENTHALPIES[TEST]).mean()
    assert error < 0.25 * ENTHALPIES.std()
    assert model.validation_mae_ == pytest.approx(error, rel=0.25)
    assert_array_equal(model.validation_["observed"], ENTHALPIES[TRAIN])
    assert sum(model.weights_.values()) == pytest.approx(1)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_what_they_promise(model, coverage):
    intervals, predicted = (
        model.predict_interval(FORMULAS[TEST], coverage),
        model.predict(FORMULAS[TEST]),
    )
    assert covered(intervals, ENTHALPIES[TEST]) == pytest.approx(coverage, abs=0.06)
    assert covered(intervals, predicted) == 1
    errors, widths = np.abs(predicted - ENTHALPIES[TEST]), np.diff(intervals).ravel()
    assert (
        errors[widths > np.median(widths)].mean() > 1.3 * errors[widths < np.median(widths)].mean()
    )


def test_repeats_do_not_flatter_the_validation():
    rows, _, _ = alloys(40)
    doubled = [{symbol: 3 * amount for symbol, amount in row.items()} for row in rows]
    noise = np.random.default_rng(1).normal(size=40)
    model = fit(rows + doubled, np.tile(noise, 2))
    assert model.validation_mae_ > 0.9 * np.abs(noise - np.median(noise)).mean()


def test_intervals_cover_new_measurements_of_known_compositions():
    noise = np.random.default_rng(0).normal(scale=0.3, size=(6, 100))
    X, y = np.tile(FORMULAS[:100], 6), (ENTHALPIES[:100] + noise).ravel()
    intervals = fit(X[:200], y[:200]).predict_interval(X[200:])
    assert covered(intervals, y[200:]) == pytest.approx(0.9, abs=0.06)


def test_a_trace_element_is_not_lost_to_rounding():
    rows, chromium, boron = alloys(160)
    y = np.sin(5 * boron) + chromium
    assert fit(rows[:60], y[:60]).score(rows[60:], y[60:]) > 0.95


def test_an_additive_property_is_learned_exactly():
    rows, _, _ = alloys(40)
    y = fraction_matrix(rows) @ np.arange(118.0)
    assert_allclose(fit(rows[:20], y[:20]).predict(rows[20:]), y[20:], rtol=1e-6)


@pytest.mark.parametrize("share_of_zeros", [0.4, 0.8])
def test_exact_zeros_stay_exact_and_nothing_turns_negative(share_of_zeros):
    rows, chromium, _ = alloys(200)
    y = np.where(chromium > share_of_zeros, 1 + chromium, 0)
    model = fit(rows[:60], y[:60])
    assert np.mean(model.predict(rows[60:])[y[60:] == 0] == 0) > 0.9
    assert model.predict_interval(rows[60:]).min() == 0


def test_one_wild_target_does_not_spoil_the_rest():
    rows, chromium, _ = alloys(100)
    y = np.r_[1e12, chromium[1:50] ** 2]
    assert np.median(np.abs(fit(rows[:50], y).predict(rows[50:]) - chromium[50:] ** 2)) < 0.03


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_unit_of_the_target_does_not_matter(scale):
    X, y = FORMULAS[:12], ENTHALPIES[:12]
    assert_allclose(
        fit(X, y * scale).predict(FORMULAS[:30]) / scale, fit(X, y).predict(FORMULAS[:30])
    )


@pytest.mark.parametrize("value", [0, -3.5])
def test_a_constant_target_is_predicted(value):
    model = fit(FORMULAS[:10], np.full(10, value))
    assert_allclose(model.predict_interval(FORMULAS[:20]), value)


def test_containers_types_and_n_jobs_do_not_change_the_result():
    X, y = FORMULAS[:12].tolist(), np.arange(12)
    y.flags.writeable = False
    expected = fit(X, y).predict_interval(FORMULAS[:30])
    by_polars = fit(pl.DataFrame({"formula": X}), pl.Series(y, dtype=pl.Float32), n_jobs=2)
    by_pandas = fit(pd.Series(X, y + 5), pd.DataFrame(y, y + 5, dtype="Int64"))
    assert_array_equal(by_polars.predict_interval(FORMULAS[:30]), expected)
    assert_array_equal(by_pandas.predict_interval(FORMULAS[:30]), expected)
    assert by_pandas.validation_.index.tolist() == list(range(5, 17))


def test_amounts_by_weight_are_converted():
    model = fit([f"H{n}O{16 - n}" for n in range(1, 9)], np.arange(8), amounts="weight")
    assert_allclose(model.predict(["H3O13"]), 2, atol=0.2)
    assert_allclose(model.set_params(amounts="atoms").predict(["H3O0.8125"]), 2, atol=0.2)


def test_a_row_depends_on_neither_its_batch_nor_pickling(model):
    together = model.predict(FORMULAS[:1100])
    copy = pickle.loads(pickled := pickle.dumps(model))
    assert_allclose(copy.predict(FORMULAS[[1099]]), together[-1:], rtol=1e-9)
    assert len(pickled) < 7.5e6
    assert model.predict([]).shape == (0,)
    assert model.predict_interval([]).shape == (0, 2)


def test_unseen_elements_are_listed_and_warned_of(model):
    new = ["NaCl", "NeAr", "FeO", "ArF2"]
    assert model.unseen_elements(new) == [[], ["Ne", "Ar"], [], ["Ar"]]
    with pytest.warns(UnseenElementWarning, match=r"2 of 4 .*\(Ar, Ne\)"):
        model.predict(new)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (["NaCl"], [1], "at least 5 different compositions.*, but there are 1"),
        ([], [], "but there are 0"),
        ([f"Fe{n}O{n}" for n in range(1, 9)], range(8), "but there are 1"),
        ([{"Fe": 1, "B": n * 1e-15} for n in range(1, 9)], range(8), "differ too little"),
        (["NaCl", "Xx"], [1, 2], "row 1"),
        (["NaCl", "Og"], [1, 2], "has no Og"),
        (["NaCl", "KCl"], None, "requires y"),
        (["NaCl", "KCl"], [1], "2 compositions, but y has 1"),
        (["NaCl", "KCl"], [1, np.nan], "missing in 1 rows.*row 1"),
        (["NaCl", "KCl"], [1, "n/a"], "row 1 holds 'n/a'"),
        (["NaCl", "KCl"], pd.Series([1, None], dtype="Int64"), "missing in 1 rows.*row 1"),
        (pd.Series(["NaCl", "KCl"]), pd.Series([1, 2], [1, 0]), "different indexes"),
    ],
)
def test_bad_training_data_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


@pytest.mark.parametrize("coverage", [0, 90, 0.999, np.nan])
def test_a_coverage_that_the_data_cannot_support_is_refused(model, coverage):
    with pytest.raises(ValueError, match=r"at most 0\.9966"):
        model.predict_interval(["NaCl"], coverage)


def test_a_clone_is_unfitted(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(["NaCl"])
