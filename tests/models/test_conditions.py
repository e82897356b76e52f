import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg import PeriodicTableRegressor
from skptg.ensemble import Forest
from skptg.models import UnseenConditionWarning

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")


def quick(X, y, **options):
    fit_options = {name: options.pop(name, None) for name in ("groups", "sample_weight")}
    model = PeriodicTableRegressor(estimators=[("trees", Forest(16))], random_state=0, **options)
    return model.fit(X, y, **fit_options)


@pytest.fixture(scope="module")
def model(measured):
    return PeriodicTableRegressor(random_state=0).fit(*measured)


def at(T, gas="air", formula="CaO"):
    return pd.DataFrame({"formula": formula, "T": T, "gas": gas})


def test_numbers_and_categories_are_learned(model):
    assert_allclose(np.diff(model.predict(at([300, 600, 900]))), [1, 1], atol=0.12)
    # No row was measured between 600 and 900 K, where the truth is a line.
    low, *between, high = model.predict(at([600, 675, 750, 825, 900]))
    assert_allclose(between, np.linspace(low, high, 5)[1:-1], atol=0.12)
    assert np.diff(model.predict(at(300, ["air", "argon"]))) == pytest.approx(1, abs=0.15)
    assert model.conditions_ == ["T", "gas"]


def test_the_order_type_and_spacing_of_columns_do_not_matter(model):
    expected = model.predict(at([300, 700]))
    assert_array_equal(model.predict(at(["300", "700.0"], "air ").iloc[:, ::-1]), expected)
    assert_array_equal(model.predict(pl.DataFrame(at([300, 700]).to_dict("list"))), expected)


@pytest.mark.parametrize(
    ("unknown", "ends", "reason"),
    [
        (at([np.nan]), at([300, 900]), "T is missing"),
        (at([300], "neon"), at(300, ["air", "argon"]), "gas is never 'neon' in training"),
        (at([300], None), at(300, ["air", "argon"]), "gas is missing"),
    ],
)
def test_an_unknown_condition_gets_a_typical_value_and_a_wide_interval(
    model, unknown, ends, reason
):
    with pytest.warns(UnseenConditionWarning, match="1 of 1 rows"):
        model.predict(unknown)
    (low, high), row = model.predict(ends), model.assess(unknown).iloc[0]
    assert row["lower"] < low < row["predicted"] < high < row["upper"]
    assert reason in row["reason"] and not row["in_domain"]


def test_a_condition_that_never_varied_is_not_taken_to_be_irrelevant(measured):
    frame, y = (part[measured[0]["T"] == 300] for part in measured)
    result = quick(frame, y).assess(at([300, 900], formula=frame["formula"].iloc[0]))
    assert result["reason"].tolist() == ["", "T is 900, and 300 in training"]
    assert np.diff(result["upper"] - result["lower"]) > y.std()


def test_gaps_in_training_can_carry_information(measured):
    frame, y = measured
    is_gap = frame.index % 3 == 0
    model = quick(frame.assign(grain=np.where(is_gap, np.nan, frame.index % 7)), y + 5 * is_gap)
    assert np.diff(model.predict(at([300] * 2).assign(grain=[3, np.nan]))) > 3


def test_one_composition_under_many_conditions_is_enough():
    T = np.linspace(300, 900, 30)
    model = quick(at(T), np.sqrt(T))
    assert model.predict(at([500])) == pytest.approx(500**0.5, rel=0.01)
    assert list(model.validation_summary_.index) == ["conditions"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.drop(columns="T"), r"lacks \['T'\]"),
        (lambda X: X["formula"], "lacks"),
        (lambda X: X.assign(p=1), r"has the columns \['p'\]"),
        (lambda X: X.assign(T="hot"), "'T' must be finite numbers, but row 0 holds 'hot'"),
    ],
)
def test_other_columns_at_prediction_are_refused(model, change, message):
    with pytest.raises(ValueError, match=message):
        model.predict(change(at([300])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.rename(columns={"formula": "sample"}), "Name it with formula="),
        (lambda X: X.assign(T=X["T"].astype(object).mask(X.index == 7, "RT")), "row 7 holds 'RT'"),
        (lambda X: X.assign(T=X["T"].mask(X.index == 7, -999)), r"'T' is -999 .*\(7\)"),
        (lambda X: X.assign(day=pd.Timestamp(0)), "'day' holds datetime"),
        (lambda X: X.assign(y=1.5), "holds the target 'y'"),
    ],
)
def test_bad_conditions_are_refused(measured, change, message):
    with pytest.raises(ValueError, match=message):
        quick(change(measured[0]), measured[1])


def test_each_of_several_targets_is_learned_from_its_own_rows(measured):
    frame, y = measured
    targets = pd.DataFrame({"a": y.mask(y.index % 3 == 0), "b": (-y).mask(y.index % 3 == 1)})
    both, alone = quick(frame, targets), quick(frame[targets["b"].notna()], targets["b"].dropna())
    assert_array_equal(both.predict(frame)[:, 1], alone.predict(frame))
    assert_array_equal(both.predict_interval(frame)[:, 1], alone.predict_interval(frame))
    assert both.validation_mae_["b"] == alone.validation_mae_
    assert both.score(frame, targets[["b", "a"]]) > 0.99
    assert {"a predicted", "b upper", "b nearest"} <= set(both.assess(frame))
    masked = np.ma.masked_invalid(targets.to_numpy()).filled(7)
    assert_array_equal(
        quick(frame, np.ma.array(masked, mask=targets.isna())).predict(frame), both.predict(frame)
    )
    with pytest.raises(ValueError, match="missing in 1 rows, first in row 0"):
        quick(frame, targets.mask(np.tile(targets.index == 0, (2, 1)).T))
    with pytest.raises(ValueError, match=r"target 'c'.* at least 5"):
        quick(frame, targets.assign(c=y[:2]))


def test_weights_choose_between_measurements_and_zero_leaves_one_out(measured):
    frame, y = (pd.concat([part] * 2, ignore_index=True) for part in measured)
    is_second = frame.index >= 120
    y = y + 10 * is_second
    for weight, expected in (0.1, y[:120]), (1, y[:120] + 5), (10, y[120:]):
        model = quick(frame, y, sample_weight=np.where(is_second, weight, 1))
        assert_allclose(model.predict(measured[0]), expected, atol=0.1)
    without = quick(frame, y, sample_weight=1.0 * ~is_second)
    assert_allclose(without.predict(at([500])), quick(*measured).predict(at([500])))


def test_groups_stay_whole_in_validation():
    random = np.random.default_rng(0)
    laboratory = np.arange(100) // 10
    frame = pd.DataFrame(
        {"formula": [{"Fe": 1, "Ni": x} for x in random.random(100)], "T": laboratory}
    )
    y = random.normal(size=10)[laboratory]
    assert quick(frame, y, groups=laboratory).validation_mae_ > 3 * quick(frame, y).validation_mae_
