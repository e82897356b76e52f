import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.metrics import recall_score
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

from skptg.chemistry import SYMBOLS
from skptg.discovery import (
    RULES,
    CommitteeClassifier,
    ConsensusSelector,
    DichotomyClassifier,
    default_members,
    discover,
    enumerate_candidates,
)
from skptg.ensemble.combiners import Evidence

QUICK = [LogisticRegression(), GaussianNB(), ExtraTreeClassifier()]


@pytest.fixture(scope="module")
def blobs():
    X, y = make_blobs(240, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
    return X, np.array(["cubic", "hexagonal", "none"])[y]


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_learns_and_treats_rows_alone(rule, blobs):
    X, y = blobs
    committee = CommitteeClassifier(QUICK, rule=rule, random_state=0).fit(X[::2], y[::2])
    probabilities = committee.predict_proba(X[1::2])
    assert committee.score(X[1::2], y[1::2]) > 0.88
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(committee.predict_proba(X[1:2]), probabilities[:1])


def test_the_most_accurate_are_kept_whatever_outputs_they_have(blobs):
    members = [
        ("guess", DummyClassifier()),
        ("margins", Perceptron()),
        ("labels", OutputCodeClassifier(GaussianNB(), code_size=6)),
    ]
    committee = CommitteeClassifier(members, n_members=2, random_state=0).fit(*blobs)
    assert set(committee.members_) == {"margins", "labels"}
    assert committee.scores_["guess"] == pytest.approx(1 / 3, abs=0.05)


def test_a_member_that_memorises_earns_no_trust():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)), rng.integers(2, size=400)
    committee = CommitteeClassifier([KNeighborsClassifier(1)], rule="correction", random_state=0)
    committee.fit(X, y)
    assert committee.scores_.item() < 0.6
    assert committee.predict_proba(X).max() < 0.6


@pytest.mark.parametrize("rule", RULES)
def test_a_rare_class_is_not_outvoted(rule):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 30 == 0
    X = rng.normal(size=(3000, 1)) + 2 * y[:, None]
    committee = CommitteeClassifier(QUICK[:2], rule=rule, random_state=0).fit(X[:1500], y[:1500])
    # The best balanced rule has a recall of 0.84 in each class.
    assert recall_score(y[1500:], committee.predict(X[1500:]), average=None).min() > 0.7


@pytest.mark.parametrize("rule", RULES)
def test_sure_answers_about_a_rare_class_are_right(rule):
    rng = np.random.default_rng(0)
    y = np.arange(9000) % 20 == 0
    X = rng.normal(size=(9000, 1)) + 2.5 * y[:, None]
    committee = CommitteeClassifier(QUICK[:2], rule=rule, random_state=0).fit(X[:2000], y[:2000])
    probability = committee.predict_proba(X[2000:])[:, 1]
    assert probability.mean() == pytest.approx(0.05, abs=0.01)
    sure = probability >= 0.8
    assert y[2000:][sure].sum() >= 0.8 * sure.sum()
    # Only the rules that average the members ever make a class this rare so likely.
    assert sure.sum() > 50 or rule not in ("mean", "blend", "stabilizer")


def test_a_rare_class_is_predicted_but_not_answered_until_it_is_likely():
    y = np.arange(2000) < 100
    X = np.random.default_rng(0).normal(size=(2000, 1)) + 2.5 * y[:, None]
    model = DichotomyClassifier(CommitteeClassifier(QUICK[:2]), min_probability=0.8, random_state=0)
    # By Bayes's rule, the probabilities are 0.002, 0.13 and 0.99.
    assert model.fit(X, y).predict([[0], [1.7], [4.5]]).tolist() == [False, True, True]
    assert model.predict([[0], [1.7], [4.5]], abstain=True).tolist() == [False, "uncertain", True]


def test_repeats_with_random_labels_teach_the_whole_workflow_nothing():
    rng = np.random.default_rng(0)
    X = enumerate_candidates({"A": SYMBOLS[18:38], "B": SYMBOLS[38:58]}).sample(100, random_state=0)
    found = discover(
        pd.concat([X] * 3),
        np.tile(rng.integers(2, size=100), 3),
        selector=ConsensusSelector(60, methods=["anova"]),
        committee=CommitteeClassifier([KNeighborsClassifier(1), ExtraTreeClassifier()]),
        cv=2,
        random_state=0,
    )
    assert found.model["classifier"].estimator_.scores_.max() < 0.7
    assert found.examination.summary["accuracy"] < 0.7
    assert abs(found.plane.corr().iloc[0, 1]) <= 0.5
    assert (found.screening.results["probability"].dropna() > 0.8).mean() < 0.02


def test_the_default_members_join_as_one_name():
    committee = CommitteeClassifier(["default", "pyramid"]).set_params(pyramid__n_bins=3)
    assert list(dict(committee.estimators)) == [*dict(default_members()), "pyramid"]


def test_members_join_by_name(blobs):
    names = ["estimates", "deadlock", "syndromes", "pyramid", "neighbours"]
    committee = CommitteeClassifier(names, n_members=5, random_state=0)
    committee.set_params(deadlock__n_tests=7).fit(*blobs)
    assert sorted(committee.members_) == sorted(names) and committee.scores_.min() > 0.85
    assert committee.members_["deadlock"].n_tests == 7


def test_the_seed_decides_whatever_n_jobs():
    X, y = make_classification(60, random_state=0)
    serial, parallel = (
        CommitteeClassifier(QUICK, n_jobs=n_jobs, random_state=1).fit(X, y) for n_jobs in (1, 2)
    )
    assert_array_equal(serial.predict_proba(X), parallel.predict_proba(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 4}, "Class 'rare' is too small for 4 folds: it has 3"),
        ({"cv": KFold(2)}, "Class 'rare' is too small for the folds"),
        ({"cv": ShuffleSplit(2, random_state=0)}, "exactly once"),
        ({"rule": "median"}, "Unknown rule 'median'"),
        ({"estimators": []}, "list of one or more"),
        ({"estimators": [LinearRegression()]}, "'LinearRegression' is not a classifier"),
        ({"class_weight": {"rare": 0}}, "must be positive"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        CommitteeClassifier(**options).fit(np.eye(12), ["rare"] * 3 + ["usual"] * 9)


def evidence_of(votes, codes, attributes=None):
    outputs = 0.1 + 0.8 * np.eye(2)[np.asarray(votes)]
    return Evidence(outputs, attributes, np.eye(2)[np.asarray(codes)], np.ones(len(codes)), seed=0)


def test_bayes_is_naive_bayes_on_the_votes():
    rng = np.random.default_rng(0)
    codes = (rng.random(200) < 0.3).astype(int)
    votes = codes[:, None] ^ (rng.random((200, 3)) < [0.1, 0.3, 0.6])
    evidence = evidence_of(votes, codes)
    expected = CategoricalNB().fit(votes, codes).predict_proba(votes)
    assert_allclose(RULES["bayes"](evidence)(evidence.outputs, None), expected)


def test_the_majority_and_the_mean_can_differ():
    outputs = np.array([[[0.55, 0.45], [0.55, 0.45], [0.0, 1.0]]])
    assert RULES["vote"](None)(outputs, None).argmax() == 0
    assert_allclose(RULES["mean"](None)(outputs, None), [[1.1 / 3, 1.9 / 3]])


def test_logical_correction_learns_any_function_of_the_votes():
    votes = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (5, 1))
    evidence = evidence_of(votes, votes[:, 0] ^ votes[:, 1])
    assert_array_equal(
        RULES["correction"](evidence)(evidence.outputs, None).argmax(1), evidence.truth[:, 1]
    )


def test_templates_see_through_a_member_that_is_always_wrong():
    evidence = evidence_of([[1], [1], [0], [0]], [0, 0, 1, 1])
    assert RULES["templates"](evidence)(evidence.outputs, None).argmax(1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("rule", ["clustering", "woods", "stabilizer"])
def test_local_rules_trust_each_member_where_it_is_right(rule):
    codes, side = np.arange(120) % 2, np.arange(120) // 60
    attributes = (100.0 * side + np.linspace(0, 1, 120))[:, None]
    evidence = evidence_of(np.column_stack([codes ^ side, codes ^ (1 - side)]), codes, attributes)
    assert_array_equal(RULES[rule](evidence)(evidence.outputs, attributes).argmax(1), codes)
