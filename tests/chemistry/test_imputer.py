import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.pipeline import make_pipeline

from skptg import PeriodicImputer
from skptg.datasets import load_elements

COLUMNS = ["atomic_number", "first_ion_en", "melting_point", "covalent_radius_pyykko"]
TRUTH = load_elements().frame.loc[:"Xe", COLUMNS]


def with_gaps(seed=0, share=0.15):
    hidden = np.random.default_rng(seed).random(TRUTH.shape) < share
    hidden[:, 0] = False
    return TRUTH.mask(hidden)


GAPPY = with_gaps()
FILLED = PeriodicImputer().fit_transform(GAPPY)


def test_beats_the_column_mean_and_nearest_neighbours():
    mean, spread = GAPPY.mean().to_numpy(), GAPPY.std().to_numpy()
    by_neighbours = KNNImputer().fit_transform((GAPPY - mean) / spread) * spread + mean
    ours, neighbours, means = (
        np.abs((TRUTH.to_numpy() - filled) / spread)[GAPPY.isna()].mean()
        for filled in (FILLED, by_neighbours, mean)
    )
    assert ours < 0.7 * min(neighbours, means)


@pytest.mark.parametrize("name", ["group", "period"])
def test_follows_groups_and_periods(name):
    truth = load_elements().frame.loc[:"Xe", [name]] % 3 - 1
    gappy = truth.mask(truth.index.isin(["Si", "Fe", "Sr", "Br"])[:, None])
    np.testing.assert_allclose(PeriodicImputer().fit_transform(gappy), truth, atol=0.2)


def test_uses_a_related_column():
    noise = pd.Series(np.random.default_rng(0).normal(size=len(TRUTH)), TRUTH.index)
    frame = pd.DataFrame({"a": noise, "b": (3 * noise).drop("Fe")}).loc[TRUTH.index]
    filled = PeriodicImputer().set_output(transform="pandas").fit_transform(frame)
    assert filled.loc["Fe", "b"] == pytest.approx(3 * noise["Fe"], abs=0.01)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), share=st.floats(0, 0.8))
def test_keeps_known_values_and_signs(seed, share):
    gappy = with_gaps(seed, share)
    filled = PeriodicImputer().fit_transform(gappy)
    np.testing.assert_array_equal(filled[gappy.notna()], TRUTH.to_numpy()[gappy.notna()])
    assert ((filled >= 0) & np.isfinite(filled)).all()


def test_a_new_row_does_not_depend_on_its_batch():
    imputer = pickle.loads(pickle.dumps(PeriodicImputer().fit(GAPPY[:36])))
    together = imputer.transform(GAPPY[36:])
    alone = [imputer.transform(GAPPY.loc[[symbol]])[0] for symbol in GAPPY.index[36:]]
    np.testing.assert_allclose(alone, together)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_scales_and_orders_do_not_matter(scale):
    filled = PeriodicImputer().fit_transform(GAPPY.iloc[::-1, ::-1] * scale)
    np.testing.assert_allclose(filled[::-1, ::-1] / scale, FILLED, rtol=1e-5)


def test_atomic_numbers_serve_arrays_and_polars():
    array = GAPPY.to_numpy(np.float32)
    array.flags.writeable = False
    by_position = PeriodicImputer(atomic_number=0).fit_transform(array)
    np.testing.assert_allclose(by_position, FILLED, rtol=1e-4)
    frame = pl.DataFrame(GAPPY.to_dict("list"), nan_to_null=True)
    by_name = PeriodicImputer(atomic_number="atomic_number").fit_transform(frame)
    np.testing.assert_allclose(by_name, FILLED)


def test_nullable_integers_constants_and_one_row():
    frame = pd.DataFrame(
        {"a": [5, None, 5], "b": [None, -2, None]}, ["H", "He", "Li"], dtype="Int64"
    )
    np.testing.assert_allclose(PeriodicImputer().fit_transform(frame), [[5, -2]] * 3)
    np.testing.assert_allclose(PeriodicImputer().fit(TRUTH[:1]).transform(TRUTH[:1]), TRUTH[:1])


def test_in_a_pipeline():
    pipeline = clone(make_pipeline(PeriodicImputer(), PCA(2)).set_output(transform="pandas"))
    assert pipeline.fit_transform(GAPPY).index.equals(GAPPY.index)
    assert list(pipeline[0].get_feature_names_out()) == COLUMNS


@pytest.mark.parametrize(
    ("imputer", "frame", "message"),
    [
        (PeriodicImputer(), GAPPY.to_numpy(), "indexed by symbol"),
        (PeriodicImputer(), GAPPY.rename({"H": "Hy"}), "Unknown element symbols: 'Hy'"),
        (PeriodicImputer(), GAPPY.rename({"H": "He"}), "Duplicate element symbols: He"),
        (PeriodicImputer(), GAPPY.assign(empty=np.nan), "no known value: empty"),
        (PeriodicImputer(), GAPPY.assign(big=np.inf), "infinity"),
        (PeriodicImputer(atomic_number="Z"), GAPPY, "not a column"),
        (PeriodicImputer(atomic_number=1), GAPPY, "Row 0 has the atomic number"),
    ],
)
def test_bad_input_is_named(imputer, frame, message):
    with pytest.raises(ValueError, match=message):
        imputer.fit(frame)


def test_shuffled_columns_are_refused():
    with pytest.raises(ValueError, match="same order"):
        PeriodicImputer().fit(GAPPY).transform(GAPPY.iloc[:, ::-1])
