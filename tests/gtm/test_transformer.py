import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits, load_iris
from sklearn.manifold import trustworthiness
from sklearn.utils.estimator_checks import parametrize_with_checks

from skptg import GTMLDLVTransformer, Layout
from skptg.gtm import LAYOUT_NAMES

IRIS = load_iris(as_frame=True).data
X = IRIS.to_numpy()


def quick(**parameters):
    return GTMLDLVTransformer(**{"n_sweeps": 60, "random_state": 0, **parameters})


@pytest.fixture(scope="module")
def gtm():
    return quick(n_sweeps=400).fit(X)


@parametrize_with_checks([quick(n_sweeps=10)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_probabilities_and_score_are_the_mixtures_in_the_inputs_units(gtm):
    covariance = np.diag(X.var(axis=0)) / gtm.beta_
    logs = np.transpose([multivariate_normal(y, covariance).logpdf(X) for y in gtm.prototypes_])
    np.testing.assert_allclose(gtm.predict_proba(X), softmax(logs, axis=1), atol=1e-9)
    np.testing.assert_allclose(gtm.transform(X), softmax(logs, axis=1) @ gtm.nodes_, atol=1e-9)
    assert gtm.score(X) == pytest.approx(logsumexp(logs, axis=1).mean() - np.log(len(gtm.nodes_)))


def test_the_mode_is_the_most_probable_node():
    gtm = quick(projection="mode").fit(X)
    np.testing.assert_array_equal(gtm.transform(X), gtm.nodes_[gtm.predict_proba(X).argmax(axis=1)])


def test_inverse_transform_passes_smoothly_through_the_prototypes(gtm):
    np.testing.assert_allclose(gtm.inverse_transform(gtm.nodes_), gtm.prototypes_, atol=1e-8)
    np.testing.assert_allclose(gtm.inverse_transform(gtm.nodes_ + 1e-5), gtm.prototypes_, atol=1e-3)
    assert np.abs(gtm.inverse_transform(gtm.transform(X)) - X).mean() < 0.2
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        gtm.inverse_transform([[0, 0, 0]])


@pytest.mark.parametrize("layout", [*LAYOUT_NAMES, 50 * Layout.square(5).nodes + 7], ids=str)
def test_every_layout_keeps_neighbours(layout):
    assert trustworthiness(X, quick(layout=layout, standardize=False).fit_transform(X)) > 0.9


@pytest.mark.parametrize("factor", [2.0**-80, 2.0**80])
@pytest.mark.parametrize("standardize", [True, False])
def test_units_do_not_matter(factor, standardize):
    gtm = quick(standardize=standardize)
    np.testing.assert_allclose(gtm.fit_transform(X * factor), gtm.fit_transform(X), atol=1e-9)


def test_without_standardizing_a_tiny_column_has_no_say():
    noise = np.random.default_rng(0).normal(size=(150, 10)) / 1000
    padded = np.hstack([X, noise])
    kept, scaled = (quick(standardize=s).fit_transform(padded) for s in (False, True))
    assert trustworthiness(X, kept) > 0.95 > trustworthiness(X, scaled)


def test_a_constant_column_changes_nothing():
    padded = np.column_stack([X, np.full(150, 0.1)])
    gtm = quick().fit(padded)
    np.testing.assert_allclose(gtm.transform(padded), quick().fit_transform(X), atol=1e-6)
    np.testing.assert_allclose(gtm.prototypes_[:, -1], 0.1)


def test_containers_and_types_agree():
    whole = (10 * X).round()
    expected = quick().fit_transform(whole)
    for same in (whole.astype(int), whole.astype("f4"), pl.DataFrame(whole), pd.DataFrame(whole)):
        np.testing.assert_array_equal(quick().fit_transform(same), expected)


def test_names_and_index_are_kept_and_shuffled_columns_refused():
    gtm = pickle.loads(pickle.dumps(quick().set_output(transform="pandas").fit(IRIS)))
    mapped = gtm.transform(IRIS[::-1])
    assert mapped.index.equals(IRIS.index[::-1])
    assert list(mapped) == ["gtmldlvtransformer0", "gtmldlvtransformer1"]
    with pytest.raises(ValueError, match="same order"):
        gtm.transform(IRIS[IRIS.columns[::-1]])


@pytest.mark.parametrize("rows", [X[:, :1], np.repeat(X[::75], 30, axis=0), X[::75]])
def test_one_column_and_duplicate_rows_are_reconstructed(rows):
    gtm = quick(n_sweeps=400).fit(rows)
    assert np.abs(gtm.inverse_transform(gtm.transform(rows)) - rows).mean() < 0.5 * rows.std()


def test_a_short_chain_of_many_features_starts_near_where_it_ends():
    digits = load_digits().data[:400]
    trace = quick(n_sweeps=200, standardize=False).fit(digits).trace_["log_likelihood"]
    assert trace[180:].mean() - trace[5:25].mean() < 0.5


def test_the_best_chain_is_kept_whatever_n_jobs():
    serial, parallel = (quick(n_chains=3, init="prior", n_jobs=n).fit(X) for n in (1, 2))
    np.testing.assert_array_equal(serial.prototypes_, parallel.prototypes_)
    means = serial.trace_.query("sweep >= 30").groupby("chain").mean()
    assert serial.beta_ == pytest.approx(means.beta[means.log_likelihood.idxmax()])
    assert len(serial.trace_) == 180


def test_progress_is_shown_only_on_request(capsys):
    quick().fit(X)
    assert capsys.readouterr() == ("", "")
    quick(verbose=True).fit(X)
    assert "Sampling" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parameters", "rows", "message"),
    [
        ({}, X[:1], "1 sample"),
        ({}, np.ones((5, 2)), "constant"),
        ({}, np.where(X > 7, np.nan, X), "NaN"),
        ({"init": "random"}, X, "init must be"),
        ({"beta_rate": 0}, X, "beta_rate must be"),
        ({"n_sweeps": 1}, X, "n_sweeps"),
    ],
)
def test_bad_input_is_refused(parameters, rows, message):
    with pytest.raises(ValueError, match=message):
        quick(**parameters).fit(rows)
