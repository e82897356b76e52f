import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pymatgen.core import Composition
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skptg import PeriodicTableFeaturizer
from skptg.discovery import ConsensusSelector, DichotomyClassifier, examine


@pytest.fixture(scope="module")
def blobs():
    return make_blobs([90, 60, 30], centers=[[0, 0], [3, 0], [0, 3]], random_state=0)


def test_an_answer_stands_only_if_every_dichotomy_agrees(blobs):
    X, y = blobs
    model = make_pipeline(StandardScaler(), DichotomyClassifier(Perceptron(random_state=0)))
    answers = model.fit(X, y).predict(X, abstain=True)
    scaled = model[0].transform(X)
    predicted = Perceptron(random_state=0).fit(scaled, y).predict(scaled)
    accepts = [Perceptron(random_state=0).fit(scaled, y == k).predict(scaled) for k in range(3)]
    agree = (np.transpose(accepts) == np.eye(3)[predicted]).all(axis=1)
    assert 0 < agree.mean() < 1
    assert answers.tolist() == [
        k if ok else "uncertain" for k, ok in zip(predicted, agree, strict=True)
    ]
    assert_array_equal(model.predict(X), predicted)


def test_dichotomy_errors(blobs):
    with pytest.raises(ValueError, match="needs an estimator that has predict_proba"):
        DichotomyClassifier(Perceptron(), min_probability=0.8).fit(*blobs)
    with pytest.raises(ValueError, match="may not be called 'uncertain'"):
        DichotomyClassifier().fit([[0], [1]], ["yes", "uncertain"])


def test_the_scores_agree_with_scikit_learn(blobs):
    X, y = blobs[0], blobs[1] > 0
    folds = KFold(3, shuffle=True, random_state=0)
    found = examine(DichotomyClassifier(LogisticRegression(), min_probability=0.9), X, y, cv=folds)
    expected = cross_val_predict(LogisticRegression(), X, y, cv=folds, method="predict_proba")
    right, sure = expected.argmax(axis=1) == y, expected.max(axis=1) >= 0.9
    assert_allclose(found.probabilities, expected)
    assert found.summary.to_dict() == pytest.approx(
        {
            "accuracy": right.mean(),
            "balanced_accuracy": balanced_accuracy_score(y, expected.argmax(axis=1)),
            "answered": sure.mean(),
            "accuracy_answered": right[sure].mean(),
        }
    )
    assert_allclose(found.by_class["roc_auc"], roc_auc_score(y, expected[:, 1]))
    assert found.suspects["contradicted"].sum() == (~right).sum()


def test_flipped_labels_are_the_most_suspect_and_nothing_is_removed():
    X, y = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    y[[5, 40]] = (y[[5, 40]] + 1) % 3
    frame = pd.DataFrame(X, index=[f"sample {i}" for i in range(90)])
    suspects = examine(LogisticRegression(), frame, y, random_state=0).suspects
    assert set(suspects.index[:2]) == {"sample 5", "sample 40"}
    assert sorted(suspects.index) == sorted(frame.index)


def test_neither_selection_nor_copies_of_rows_leak():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 500)), np.arange(80) % 2
    model = make_pipeline(ConsensusSelector(10, methods=["anova"]), KNeighborsClassifier(1))
    found = examine(model, np.tile(X, (3, 1)), np.tile(y, 3), random_state=0)
    assert found.summary["accuracy"] < 0.65


def test_a_class_too_small_for_the_folds_is_named():
    with pytest.raises(ValueError, match="Class 'b' is too small for 5 folds: it has 4"):
        examine(LogisticRegression(), np.eye(12), list("aaaaaaaabbbb"))


@pytest.mark.parametrize("kind", [str, Composition])
def test_a_column_of_compositions_keeps_its_amounts(kind):
    compositions = [kind(f"Fe{n}O{40 - n}") for n in (*range(1, 7), *range(30, 36))]
    model = make_pipeline(PeriodicTableFeaturizer(), KNeighborsClassifier(1))
    assert (
        examine(model, compositions, np.arange(12) < 6, cv=2, random_state=0).summary["accuracy"]
        == 1
    )
