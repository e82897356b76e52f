import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skptg.discovery import LogicalRegularityClassifier


def test_a_planted_box_is_found_among_noise():
    X = pd.DataFrame(np.random.default_rng(0).random((800, 6)), columns=list("abcdef"))
    y = X["b"].between(0.3, 0.7) & (X["e"] > 0.5)
    model = LogicalRegularityClassifier(n_searches=10, random_state=0).fit(X[:500], y[:500])
    best = model.rules().query("`class`").iloc[0]
    assert "≤ b ≤" in best["rule"] and "e ≥" in best["rule"]
    assert best["coverage"] > 0.85
    assert model.score(X[500:], y[500:]) > 0.95


def test_exclusive_or_is_learned():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X.prod(axis=1) > 0
    assert LogicalRegularityClassifier(random_state=0).fit(X, y).score(X, y) > 0.93


@settings(max_examples=8, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 999), scale=st.sampled_from([1e-7, 1, 1e9]), shift=st.sampled_from([0, 1e4])
)
def test_the_printed_rules_cover_exactly_the_rows_that_they_claim(seed, scale, shift):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(80, 3))
    y = np.digitize(values[:, 0] + values[:, 1] + rng.normal(0, 0.3, 80), [-1, 1])
    X = pd.DataFrame((values + shift) * scale, columns=list("abc"))
    model = LogicalRegularityClassifier(n_searches=3, min_purity=0.9, random_state=0).fit(X, y)
    assert len(model.rules())
    for rule in model.rules().to_dict("records"):
        inside = X.eval(rule["rule"].replace("≤", "<=").replace("≥", ">=")).to_numpy()
        shares = np.bincount(y[inside], minlength=3) / np.bincount(y)
        assert rule["covered"] == (y[inside] == rule["class"]).sum()
        assert rule["exceptions"] == (y[inside] != rule["class"]).sum()
        assert rule["coverage"] == shares[rule["class"]] >= 0.9 * shares.sum() - 1e-12


def test_without_rules_the_larger_class_is_predicted():
    model = LogicalRegularityClassifier().fit(np.ones((5, 2)), list("aabbb"))
    assert model.predict_proba([[1, 1]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[1, 1]]).tolist() == ["b"]
    assert model.describe().startswith("No box")


def test_names_can_be_given_later():
    model = LogicalRegularityClassifier().fit([[1], [3]], ["low", "high"])
    assert model.rules(["T (K)"])["rule"].tolist() == ["T (K) ≥ 2", "T (K) ≤ 2"]
    with pytest.raises(ValueError, match="Expected 1 names"):
        model.rules(["a", "b"])
