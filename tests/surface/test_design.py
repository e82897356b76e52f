import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

from skptg.surface import SurfaceSurrogate, design_surface, simulate

RULES = np.random.default_rng(0).random((1200, 32))
SLAB = {"width": 256, "thickness": 10}


@pytest.fixture(scope="module")
def physics():
    return simulate(RULES, random_state=0, **SLAB)


@pytest.fixture(scope="module")
def surrogate(physics):
    return SurfaceSurrogate(n_init=2, max_iter=60, random_state=0).fit(RULES[:1000], physics[:1000])


def test_the_default_is_the_papers_network_and_learns(surrogate, physics):
    shapes = [[layer.shape for layer in network.coefs_] for network in surrogate.estimators_]
    assert shapes == [[(32, 10), (10, 1)]] * 3
    errors = (surrogate.predict(RULES[1000:]) - physics[1000:]).std() / physics.std() / np.sqrt(2)
    assert errors["rate"] < 0.2
    assert errors["roughness"] < 0.5


def test_mirror_images_get_the_same_prediction(surrogate):
    mirrored = RULES.reshape(-1, 8, 2, 2).swapaxes(2, 3).reshape(-1, 32)
    np.testing.assert_allclose(surrogate.predict(mirrored), surrogate.predict(RULES), atol=1e-12)


def test_clones_and_pickles_predict_the_same(surrogate, physics):
    refitted = clone(surrogate).set_params(n_jobs=2).fit(RULES[:1000], physics[:1000])
    for twin in refitted, pickle.loads(pickle.dumps(surrogate)):
        np.testing.assert_array_equal(twin.predict(RULES), surrogate.predict(RULES))


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
@pytest.mark.parametrize("convert", [np.float32, np.int8, pl.DataFrame, pd.DataFrame])
def test_any_container_and_scale_gives_the_exact_linear_answer(convert, scale):
    rules = RULES[:100].round()
    rules.flags.writeable = False
    y = scale * (rules[:, 4] - rules[:, 23])
    model = SurfaceSurrogate(Ridge(alpha=1e-9)).fit(convert(rules), y)
    np.testing.assert_allclose(model.predict(convert(rules)) / scale, y / scale, atol=1e-6)


def test_bad_rules_are_refused(physics):
    named = pd.DataFrame(RULES).add_prefix("p")
    model = SurfaceSurrogate(Ridge()).fit(named, physics)
    with pytest.raises(ValueError, match="same order"):
        model.predict(named.iloc[:, ::-1])
    with pytest.raises(ValueError, match=r"\[0, 1\]"):
        model.predict(named + 1)
    with pytest.raises(ValueError, match="shape"):
        SurfaceSurrogate().fit(RULES[:, :1], physics)
    with pytest.raises(ValueError, match="1 sample"):
        SurfaceSurrogate().fit(RULES[:1], physics[:1])


@pytest.mark.parametrize("target", [(0.2, 1.5), (-0.95, 0.5)], ids=["typical", "extreme"])
def test_a_design_holds_in_a_fresh_simulation(surrogate, physics, target):
    result = design_surface(surrogate, rate=target[0], roughness=target[1], random_state=0, **SLAB)
    fresh = simulate(result.rule, n_repeats=100, random_state=1, **SLAB).iloc[0]
    assert result.reached
    assert ((fresh - result.target).dropna().abs() < 0.15 * physics.std()[:2]).all()
    np.testing.assert_allclose(result.predicted, surrogate.predict([result.rule])[0, :2])


def test_a_target_out_of_reach_is_reported_the_same_each_time(physics):
    model = SurfaceSurrogate(Ridge()).fit(
        pd.DataFrame(RULES).add_prefix("p"), physics.iloc[:, ::-1]
    )
    aim = {"rate": 2, "roughness": 0, "width": 8, "n_steps": 2, "thickness": 2}
    with pytest.warns(UserWarning, match="out of reach"):
        first, second = (design_surface(model, random_state=0, **aim) for _ in range(2))
    assert not first.reached
    assert 0.9 < first.simulated["rate"] <= 1
    assert "out of reach" in str(first)
    np.testing.assert_array_equal(first.rule, second.rule)


def test_design_needs_finite_targets_and_both_quantities(surrogate, physics):
    with pytest.raises(ValueError, match="finite"):
        design_surface(surrogate, rate=np.nan, roughness=1)
    partial = SurfaceSurrogate(Ridge()).fit(RULES, physics[["rate", "entropy"]])
    with pytest.raises(ValueError, match="both"):
        design_surface(partial, rate=0, roughness=1)
