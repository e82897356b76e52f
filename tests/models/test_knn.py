from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from skptg import KNNElementClassifier, load_table
from skptg.datasets import load_elements, load_main_group
from skptg.models import knn_report

X, Y = load_main_group(return_X_y=True, as_frame=True)
# Table 2 of Ferreira et al., Educ. Quím. 26, 195 (2015): C is correct and I incorrect.
TABLE_2 = pd.read_csv(Path(__file__).with_name("ferreira_table2.csv"), index_col=0)


@pytest.fixture
def knn():
    return KNNElementClassifier().fit(X, Y)


@parametrize_with_checks([KNNElementClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("given_as", [X, X.index, list(X.index), pd.DataFrame({"e": X.index})])
def test_all_380_cells_of_table_2(given_as):
    verdicts = KNNElementClassifier().fit(given_as, Y).leave_one_out(max_neighbors=10)
    assert list(verdicts.index) == list(TABLE_2.index)
    assert list(verdicts.columns) == list(range(1, 11))
    np.testing.assert_array_equal(np.where(verdicts.eq(Y, axis=0), "C", "I"), TABLE_2)


def test_table_3(knn):
    report = knn_report(knn)
    assert report.errors.loc["Metal"].tolist() == [2, 2, 0, 0, 0, 0, 1, 0, 2, 0]
    assert report.errors.loc["Nonmetal"].tolist() == [2, 2, 3, 2, 2, 2, 4, 3, 3, 3]
    rates = (100 * report.error_rates).round(1).tolist()
    assert rates == [10.5, 10.5, 7.9, 5.3, 5.3, 5.3, 13.2, 7.9, 13.2, 7.9]


def test_table_4(knn):
    report = knn_report(knn)
    assert report.ranges.loc["Metal"].to_numpy().tolist() == [
        [113, 376, -67, 0.7],
        [283, 900, 174, 2.3],
    ]
    within = {
        label: {symbol: row.dropna().tolist() for symbol, row in report.overlaps(label).iterrows()}
        for label in knn.classes_
    }
    assert within["Metal"] == {
        "B": [799, 27, 2.0],
        "Si": [117, 786, 134, 1.9],
        "P": [72, 2.2],
        "As": [121, 78, 2.2],
        "Te": [137, 870, 2.1],
    }
    assert within["Nonmetal"] == {"Ge": [122, 116, 2.0], "Po": [812, 174, 2.0]}


def test_a_tie_goes_to_the_smaller_sum_of_distances_not_of_squares():
    # From 0, class "b" sums to 1 + 4.5 and "a" to 3 + 3; in squares, 21.25 against 18.
    knn = KNNElementClassifier(4).fit([[1], [4.5], [-3], [3]], ["b", "b", "a", "a"])
    assert knn.predict([[0]]) == ["b"]
    shares = knn.predict_proba([[0]])
    assert shares.argmax() == 1
    np.testing.assert_allclose(shares, [[0.5, 0.5]])
    assert knn.explain([[0]])["tied"].all()


@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), k=st.integers(1, 12))
def test_agrees_with_a_plain_vote(seed, k):
    rng = np.random.default_rng(seed)
    train, labels = rng.normal(size=(12, 3)) * [1, 50, 0.01], rng.integers(3, size=12)
    query = rng.normal(size=3) * [1, 50, 0.01]
    distances = np.linalg.norm((train - query) / train.std(axis=0), axis=1)
    voters = np.argsort(distances)[:k]
    votes = Counter(labels[voters])
    expected = min(votes, key=lambda c: (-votes[c], distances[voters][labels[voters] == c].sum()))
    knn = KNNElementClassifier(k).fit(train, labels)
    assert knn.predict([query]) == [expected]
    explained = knn.explain([query])
    assert explained["neighbor"].tolist() == voters.tolist()
    np.testing.assert_allclose(explained["distance"], distances[voters])


def test_explanations_match_the_verdicts(knn):
    left_out = knn.explain().xs(1, level="rank")
    assert left_out["verdict"].tolist() == knn.leave_one_out()[3].tolist()
    assert knn.explain("Si").loc[("Si", 1), ["neighbor", "distance"]].tolist() == ["Si", 0]


def test_duplicate_rows_never_vote_on_themselves():
    knn = KNNElementClassifier(2).fit([[0]] * 6 + [[1]], [0, 1] * 3 + [0])
    explained = knn.explain().reset_index()
    assert (explained["sample"] != explained["neighbor"]).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.to_numpy(np.float32),
        lambda X: (X * 100).round().astype(int),
        lambda X: X * 1e-27,
        lambda X: X.assign(constant=7.1),
        lambda X: X.iloc[:, ::-1],
        lambda X: pl.DataFrame(X.to_dict("list")),
    ],
)
def test_verdicts_survive_types_scales_and_column_order(knn, change):
    verdicts = KNNElementClassifier().fit(change(X), Y).leave_one_out()
    np.testing.assert_array_equal(verdicts, knn.leave_one_out())


def test_symbols_are_looked_up(knn):
    assert knn.predict(["Fe", "La", "Ne"]).tolist() == ["Metal", "Metal", "Nonmetal"]
    assert knn.predict(pl.Series(["Fe"])) == ["Metal"]
    for properties in (
        load_elements().frame[["density", "en_allen"]],
        load_table("cone").coordinates,
    ):
        own = None if "density" in properties else properties
        by_frame = KNNElementClassifier(elements=own).fit(properties.loc[Y.index], Y)
        np.testing.assert_array_equal(
            by_frame.predict_proba(properties.index), by_frame.predict_proba(properties)
        )


def test_grid_search_over_symbols():
    search = GridSearchCV(
        KNNElementClassifier(), {"n_neighbors": [1, 3]}, cv=3, error_score="raise"
    )
    assert search.fit(list(Y.index), Y).best_score_ > 0.7


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda knn: knn.predict(["Xx"]), "Unknown element symbols: 'Xx'"),
        (lambda knn: knn.predict(["Fe", None]), "Unknown element symbols: None"),
        (lambda knn: knn.predict(["Og"]), "no row for Og"),
        (lambda knn: knn.predict(X.iloc[:, ::-1]), "same order"),
        (lambda knn: knn.leave_one_out(38), "only 37"),
        (lambda knn: knn.fit(X[:1], Y[:1]).predict(X), "only 1"),
        (lambda knn: knn.fit(X * 0, Y).predict(X), "all the same"),
        (lambda knn: knn.fit(X.to_numpy(), Y).predict(["Fe"]), "what to look up"),
        (lambda knn: knn.fit(X.add_prefix("my "), Y).predict(["Fe"]), "no column 'my atomic"),
    ],
)
def test_bad_input_is_named(knn, act, message):
    with pytest.raises(ValueError, match=message):
        act(knn)
