import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_blobs
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from skptg.discovery import (
    CommitteeClassifier,
    CommitteeRegressor,
    ConsensusSelector,
    DeadlockTestClassifier,
    DichotomyClassifier,
    EstimateCalculationClassifier,
    LogicalRegularityClassifier,
    PyramidalNetworkClassifier,
    WeightedSyndromeClassifier,
    default_members,
)


def small_members():
    members = dict(default_members())
    members["extra trees"][-1].set_params(n_estimators=3)
    members["boosting"][-1].set_params(max_iter=3)
    members["shallow boosting"][-1].set_params(max_iter=3)
    return list(members.items())


CHECKED = [
    CommitteeClassifier([LogisticRegression()], random_state=0),
    DichotomyClassifier(LogisticRegression()),
    LogicalRegularityClassifier(n_searches=4, min_purity=0.8, random_state=0),
    ConsensusSelector(2, methods=["anova", "linear"], random_state=0),
    EstimateCalculationClassifier(),
    DeadlockTestClassifier(n_tests=20, random_state=0),
    WeightedSyndromeClassifier(),
    PyramidalNetworkClassifier(random_state=0),
]
SCALE_FREE = [
    CommitteeClassifier(small_members(), n_members=9, rule="stabilizer", random_state=0),
    *CHECKED[2:],
]


@parametrize_with_checks([*CHECKED, CommitteeRegressor([LinearRegression()], cv=2, random_state=0)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CHECKED, ids=lambda one: type(one).__name__)
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.fixture(scope="module")
def blobs():
    X, y = make_blobs(
        45, centers=[[0, 0, 0], [90, 90, 0], [-90, 180, 0]], cluster_std=5, random_state=0
    )
    return X.round(), y


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: X.astype(int),
    "read-only": read_only,
    "polars": lambda X: pl.DataFrame(X, schema=list("abc")),
    "huge": lambda X: X * 1e20,
    "tiny": lambda X: X * 1e-20,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("estimator", SCALE_FREE, ids=lambda one: type(one).__name__)
def test_any_form_of_the_data_gives_the_right_answer(estimator, form, blobs):
    X, y = FORMS[form](blobs[0]), blobs[1]
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(X, y)))
    if is_classifier(fitted):
        assert fitted.score(X, y) == 1
    else:
        assert fitted.get_support().tolist() == [True, True, False]


@pytest.mark.parametrize("estimator", SCALE_FREE[:2], ids=lambda one: type(one).__name__)
def test_one_column_of_duplicates_and_one_row(estimator):
    X, y = np.repeat([[0.0], [1.0]], 15, axis=0), np.repeat(["a", "b"], 15)
    with config_context(transform_output="pandas"):
        assert clone(estimator).fit(X, y).predict([[1.0]]).tolist() == ["b"]


@pytest.mark.parametrize("estimator", CHECKED, ids=lambda one: type(one).__name__)
def test_bad_classes_are_named(estimator, blobs):
    X, y = blobs
    with pytest.raises(ValueError, match=r"only one class, \['yes'\]"):
        clone(estimator).fit(X, ["yes"] * len(X))
    with pytest.raises(ValueError, match="NaN"):
        clone(estimator).fit(X, pd.Series([None, *map(str, y[1:])], dtype=object))
