import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from skptg import CompositionKFold, PeriodicTableClassifier
from skptg.datasets import load_formation_enthalpies
from skptg.ensemble import Forest

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

DATA = load_formation_enthalpies()
ORDER = np.random.default_rng(0).permutation(len(DATA.target))
FORMULAS, ENTHALPIES = np.asarray(DATA.data)[ORDER], np.asarray(DATA.target)[ORDER]


def quick(**options):
    return PeriodicTableClassifier(
        **{"estimators": [("trees", Forest(32))]} | options, random_state=0
    )


def test_three_classes_get_probabilities_that_come_true():
    labels = np.array(["strong", "middling", "weak"])[np.digitize(ENTHALPIES, [-2.2, -0.8])]
    model = PeriodicTableClassifier(random_state=0).fit(FORMULAS[:200], labels[:200])
    result = model.assess(FORMULAS[200:])
    is_right = result["predicted"] == labels[200:]
    assert is_right.mean() > 0.8
    assert result["probability"].mean() == pytest.approx(is_right.mean(), abs=0.07)
    assert model.validation_summary_.loc["family", "accuracy"] == pytest.approx(
        is_right.mean(), abs=0.07
    )
    assert_allclose(model.predict_proba(FORMULAS[200:]).max(axis=1), result["probability"])
    assert model.predict_proba([]).shape == (0, 3)


@pytest.mark.parametrize(("class_weight", "expected"), [(None, 0.1), ("balanced", 0.5)])
def test_without_evidence_the_probabilities_are_the_class_shares(class_weight, expected):
    model = quick(class_weight=class_weight).fit(FORMULAS[:300], np.arange(300) < 30)
    assert model.predict_proba(FORMULAS[300:600])[:, 1].mean() == pytest.approx(expected, abs=0.04)


def test_repeated_rows_with_random_labels_earn_no_confidence():
    labels = np.random.default_rng(0).integers(2, size=100)
    model = quick().fit(np.tile(FORMULAS[:100], 3), np.tile(labels, 3))
    assert model.predict_proba(FORMULAS[100:400]).max() < 0.8


def test_probabilities_fall_to_the_shares_far_from_training():
    x = np.linspace(0, 0.3, 60)
    model = quick().fit([{"Si": 1 - one, "Ge": one} for one in x], x > 0.2)
    inside, far = model.predict_proba(["Si0.75Ge0.25", "Ge"])[:, 1]
    assert inside > 0.7
    assert far == pytest.approx(1 / 3, abs=0.05)


def test_conditions_several_targets_and_any_classifier_as_a_member(measured):
    frame, _ = measured
    targets = pd.DataFrame(
        {"hot": frame["T"] > 500, "air": frame["gas"].mask(frame.index % 5 == 0)}
    )
    model = quick(estimators=[("margins", SVC(C=100)), ("trees", Forest(8))]).fit(frame, targets)
    assert model.predict(frame).tolist() == [[T > 500, gas] for _, T, gas in frame.to_numpy()]
    assert model.score(frame, targets) == 1
    assert [list(one) for one in model.classes_] == [[False, True], ["air", "argon"]]


def test_it_is_scored_by_scikit_learn():
    scores = cross_val_score(
        quick(), FORMULAS[:90], ENTHALPIES[:90] < -1.5, cv=CompositionKFold(2), scoring="roc_auc"
    )
    assert scores.min() > 0.8


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.arange(60) < 2, "Class True is too small for 3 folds"),
        (["metal"] * 60, "only one class"),
        (ENTHALPIES[:60], "too many to be classes"),
    ],
)
def test_classes_that_cannot_be_validated_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(FORMULAS[:60], labels)
