import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg import (
    PeriodicTableClassifier,
    PeriodicTableFeaturizer,
    PeriodicTableRegressor,
    load_model,
)
from skptg.datasets import load_formation_enthalpies
from skptg.descriptors.blocks import estimates
from skptg.ensemble import Forest, TransferForest
from skptg.ensemble.learners.base import Role

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

FORMULAS, Y = map(np.asarray, load_formation_enthalpies(return_X_y=True))
TRAIN, TEST = slice(0, None, 40), slice(7, None, 10)


def fitted(y=Y, kind=PeriodicTableRegressor, **parameters):
    return kind(effort="quick", random_state=0, **parameters).fit(FORMULAS[TRAIN], y[TRAIN])


def share(model):
    return sum(weight for name, weight in model.weights_.items() if name.startswith("pretrained"))


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_it_lowers_the_error_on_few_measured_enthalpies(model):
    errors = [
        np.abs(one.predict(FORMULAS[TEST]) - Y[TEST]).mean()
        for one in (model, fitted(pretrained=False))
    ]
    assert errors[0] < 0.6 * errors[1]
    assert share(model) > 0.5


def test_it_gets_little_weight_for_a_property_that_dft_does_not_know():
    numbers = PeriodicTableFeaturizer("standard").transform(FORMULAS)
    assert share(fitted(numbers @ [1, 3])) < 0.25


def test_the_classifier_uses_it():
    assert share(fitted(Y < -1.5, PeriodicTableClassifier)) > 0


def test_without_it_or_with_an_own_featurizer_the_model_is_that_of_full():
    without = fitted(pretrained=False)
    own = fitted(featurizer=PeriodicTableFeaturizer.from_preset("full"))
    assert share(without) == 0
    assert_array_equal(without.predict(FORMULAS[TEST]), own.predict(FORMULAS[TEST]))


def test_the_other_members_do_not_see_the_estimates():
    both = [fitted(estimators=[Forest(8)], pretrained=choice) for choice in (True, False)]
    assert_array_equal(*(one.predict(FORMULAS[TEST]) for one in both))


def test_the_estimates_can_be_the_only_columns():
    assert fitted(featurizer=PeriodicTableFeaturizer(blocks=["pretrained"])).validation_mae_ < 0.3


def test_a_saved_model_does_not_read_the_shipped_weights(model, tmp_path):
    model.save(tmp_path / "model")
    estimates.pretrained.cache_clear()
    assert_array_equal(load_model(tmp_path / "model").predict(FORMULAS), model.predict(FORMULAS))
    assert estimates.pretrained.cache_info().currsize == 0


def test_pretrained_must_be_true_or_false():
    with pytest.raises(TypeError, match="pretrained"):
        fitted(pretrained="no")


def test_the_line_carries_each_target_beyond_the_training_rows():
    X = np.random.default_rng(0).random((60, 4))
    roles, slopes = np.array([Role.DESCRIPTOR, *[Role.ESTIMATE] * 3]), np.zeros((4, 2))
    slopes[1, 0], slopes[3, 1] = 2, -5
    forest = TransferForest(8, random_state=0).fit(X, X @ slopes + 1, roles=roles)
    assert_allclose(forest.predict(3 * X), 3 * X @ slopes + 1, atol=1e-4)


def test_a_compound_whose_estimate_lies_far_beyond_training_is_flagged_and_covered():
    formulas, y = load_formation_enthalpies(return_X_y=True)
    weak = pd.Series(y, formulas)[y > -1].sample(40, random_state=2)
    model = PeriodicTableRegressor(random_state=0).fit(weak.index, weak.to_numpy())
    result = model.assess(formulas[y < -3])
    assert result["in_domain"].mean() < 0.05
    assert (result["lower"] < y[y < -3]).mean() > 0.9
