import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matminer.featurizers.composition import Stoichiometry
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

from skptg import CompositionKFold, PeriodicTableFeaturizer, PeriodicTableRegressor, load_table
from skptg.chemistry import fraction_matrix
from skptg.datasets import load_formation_enthalpies
from skptg.ensemble import Forest
from skptg.models import UnseenElementWarning

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

DATA = load_formation_enthalpies()
ORDER = np.random.default_rng(0).permutation(len(DATA.target))
FORMULAS, ENTHALPIES = np.asarray(DATA.data)[ORDER], np.asarray(DATA.target)[ORDER]
TRAIN, TEST = slice(300), slice(300, 1300)
TREES = [("trees", Forest(32))]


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


def doped(hosts, seed):
    random = np.random.default_rng(seed)
    rows = [f"({host}){1 - x:.3f}Li{x:.3f}" for host in hosts for x in np.linspace(0, 0.1, 6)]
    return rows, np.repeat(random.normal(size=len(hosts)), 6) + random.normal(0, 0.01, len(rows))


def test_the_quoted_error_is_that_of_a_new_family_and_not_of_a_new_doping_level():
    hosts = [
        f"{a}0.5{b}0.5"
        for a in ["Mg", "Ca", "Sr", "Ba", "Zn", "Cd", "Mn", "Fe", "Co", "Ni"]
        for b in ["O", "S", "Se", "Te"]
    ]
    model, (new, y) = fit(*doped(hosts[:25], 0), estimators=TREES), doped(hosts[25:], 1)
    error = np.abs(model.predict(new) - y).mean()
    assert error / 2 < model.validation_mae_ < 2 * error
    assert model.validation_summary_.loc["composition", "mae"] < error / 5
    assert covered(model.predict_interval(new), y) > 0.75


def test_a_target_over_many_decades_is_fitted_by_its_logarithm():
    y = 10 ** (3 * ENTHALPIES)
    model = fit(FORMULAS[:150], y[:150], estimators=TREES)
    assert model.scale_ == "log"
    assert model.predict_interval(FORMULAS[TEST]).min() > 0
    assert np.abs(np.log10(model.predict(FORMULAS[TEST]) / y[TEST])).mean() < 1.2
    with pytest.raises(ValueError, match="scale='log' needs positive values"):
        fit(FORMULAS[:20], ENTHALPIES[:20], scale="log")


def test_only_given_bounds_limit_a_target_that_keeps_its_sign():
    X, y = FORMULAS[ENTHALPIES < 0][:80], ENTHALPIES[ENTHALPIES < 0][:80]
    assert fit(X, y, estimators=TREES).predict_interval(FORMULAS[TEST]).max() > 0
    assert fit(X, y, estimators=TREES, bounds=(None, 0)).predict_interval(FORMULAS[TEST]).max() == 0
    with pytest.raises(ValueError, match="outside bounds"):
        fit(X, y, bounds=(-1, 0))


@pytest.mark.parametrize("code", [-999, 9999, -9999.0, 99999])
def test_a_code_for_a_missing_value_is_refused_unless_one_insists(code):
    y = np.where(np.arange(30) % 10 == 3, code, 300 + 50 * np.arange(30))
    with pytest.raises(ValueError, match=r"3 row\(s\) \(3, 13, 23\).*allow_codes"):
        fit(FORMULAS[:30], y)
    assert fit(FORMULAS[:30], y, estimators=TREES, allow_codes=True).validation_mae_ > 100


def test_a_value_that_looks_like_a_code_among_its_like_is_a_measurement():
    model = fit(FORMULAS[:12], np.r_[999, 400 + 50 * np.arange(11)], estimators=TREES)
    assert model.predict(FORMULAS[:1]) == pytest.approx(999)


class Memoriser(TransformerMixin, BaseEstimator):
    """Gives away the target of any row that it was fitted to."""

    def fit(self, X, y):
        self.seen_ = dict(zip(X, y, strict=True))
        return self

    def transform(self, X):
        return [[self.seen_.get(entry, 0.0)] for entry in X]


def test_a_featurizer_that_learns_is_fitted_inside_each_fold():
    model = fit(FORMULAS[:60], ENTHALPIES[:60], featurizer=Memoriser(), estimators=TREES)
    assert model.validation_mae_ >= model.validation_summary_.loc["family", "baseline_mae"]
    table = load_table("square")
    table.supervised = True
    with pytest.raises(ValueError, match="has seen targets"):
        fit(FORMULAS[:60], ENTHALPIES[:60], featurizer=PeriodicTableFeaturizer(table))


def test_matminers_features_reach_the_members():
    y = [np.linalg.norm(row) for row in fraction_matrix(FORMULAS[:90]).toarray()]
    model = fit(
        FORMULAS[:60], y[:60], featurizer=Stoichiometry([2]), estimators=[LinearRegression()]
    )
    assert model.score(FORMULAS[60:90], y[60:]) > 0.99


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_reaches_the_members_and_hands_on_weights(routing):
    with config_context(enable_metadata_routing=routing):
        model = PeriodicTableRegressor(estimators=[("trees", Forest())], random_state=0)
        if routing:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"trees__n_trees": [1, 30]}, cv=CompositionKFold(2))
        search.fit(FORMULAS[:80], ENTHALPIES[:80], sample_weight=np.linspace(1, 2, 80))
    assert search.best_params_ == {"trees__n_trees": 30}


def test_a_default_member_is_reached_by_its_name():
    model = PeriodicTableRegressor().set_params(boosting__max_depth=2)
    assert clone(model).get_params()["boosting__max_depth"] == 2
    assert len(model.estimators) > 3


def test_the_multiprocessing_backend_gives_the_same_model():
    X, y = FORMULAS[:25], ENTHALPIES[:25]
    with joblib.parallel_config("multiprocessing"):
        model = fit(X, y, n_jobs=2)
    assert_array_equal(model.predict_interval(X), fit(X, y).predict_interval(X))


def test_eight_rows_are_enough():
    result = fit(FORMULAS[:8], ENTHALPIES[:8]).assess(FORMULAS[8:16], coverage=0.9)
    assert (result["lower"] < result["upper"]).all()
