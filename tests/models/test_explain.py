"""Explanations and substitutions, on made-up properties whose causes are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matminer.featurizers.composition import ElementProperty
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

from skptg import (
    PeriodicTableClassifier,
    PeriodicTableRegressor,
    load_model,
)
from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.datasets import load_elements, load_formation_enthalpies
from skptg.ensemble import Forest
from skptg.models import diagnostics, from_pickle
from skptg.models.property_groups import column_groups

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

RANDOM = np.random.default_rng(0)
FORMULAS = pd.Series(RANDOM.permutation(load_formation_enthalpies().data)[:300], name="formula")
ELEMENTS = load_elements().frame.reindex(SYMBOLS).fillna(0)
ROWS = pd.DataFrame(
    {
        "formula": FORMULAS,
        "T": RANDOM.uniform(300, 900, 300),
        "furnace": RANDOM.choice(["old", "new", None], 300),
    }
)
TREES = [("trees", Forest(16))]
LINEAR = {
    "featurizer": FunctionTransformer(fraction_matrix),
    "estimators": [("ridge", Ridge(1e-4))],
}


def mean_of(name, formulas=FORMULAS):
    return fraction_matrix(formulas) @ ELEMENTS[name].to_numpy()


def regressor(X, y, **params):
    return PeriodicTableRegressor(**{"estimators": TREES, "random_state": 0} | params).fit(X, y)


@pytest.fixture(scope="module")
def model():
    y = mean_of("electron_negativity") + ROWS["T"].to_numpy() / 600
    return regressor(ROWS, y, estimators=None)


@pytest.fixture(scope="module")
def classifier():
    sizes = pd.qcut(mean_of("covalent_radius_cordero"), 3, ["small", "middle", "large"])
    return PeriodicTableClassifier(estimators=TREES, random_state=0).fit(FORMULAS, list(sizes))


def test_parts_add_up_whatever_the_batch(model):
    new = ROWS[:40].assign(formula=["Fe", *FORMULAS[1:40]]).set_axis(range(140, 100, -1))
    parts = model.explain(new)
    assert parts.index.equals(new.index)
    assert_allclose(parts.sum(axis=1), model.predict(new))
    single = model.explain(new.iloc[[35]])
    assert_allclose(single, parts.iloc[[35]][single.columns], atol=1e-9)
    assert parts.iloc[0][lambda row: row != 0].index.tolist() == ["baseline", "Fe", "T", "furnace"]
    assert np.corrcoef(parts["T"], new["T"])[0, 1] > 0.9
    assert parts["furnace"].abs().mean() < 0.1 * parts["T"].abs().mean()
    assert model.explain(new[:0]).empty


def test_an_additive_property_is_shared_out_by_the_rule_of_mixtures():
    y = mean_of("electron_negativity")
    parts = regressor(FORMULAS, y, **LINEAR).explain(["CaF2"]).iloc[0]
    expected = (ELEMENTS.loc[["Ca", "F"], "electron_negativity"] - y.mean()) * [1 / 3, 2 / 3]
    assert_allclose(parts[["baseline", "Ca", "F"]], [y.mean(), *expected], atol=0.12)


def test_in_dilute_alloys_each_solute_gets_its_own_effect():
    carbon, nickel, copper = np.random.default_rng(1).uniform(0.1, 1, (3, 120))
    alloys = pd.DataFrame({"C": carbon, "Ni": 3 * nickel, "Cu": copper})
    alloys["Fe"] = 100 - alloys.sum(axis=1)
    model = regressor(alloys.to_dict("records"), 300 + 200 * carbon + 30 * nickel, **LINEAR)
    parts = model.explain([{"C": 0.9, "Ni": 0.6, "Cu": 0.9, "Fe": 97.6}]).iloc[0]
    expected = [200 * (0.9 - carbon.mean()), 30 * (0.2 - nickel.mean()), 0, 0]
    assert_allclose(parts[["C", "Ni", "Cu", "Fe"]], expected, atol=3)


def test_a_classifier_explains_the_predicted_class_or_a_named_one(classifier):
    new = ["CsI", "BN", "FeS"]
    probabilities = classifier.predict_proba(new)
    assert_allclose(classifier.explain(new).sum(axis=1), probabilities.max(axis=1))
    large = classifier.explain(new, of_class="large")
    assert_allclose(large.sum(axis=1), probabilities[:, 0])
    assert large.loc[0, "Cs"] > 0 > large.loc[1, "N"]
    with pytest.raises(ValueError, match="must be one of"):
        classifier.explain(new, of_class="huge")


def test_the_true_causes_matter_most(model, classifier):
    groups = model.explain()
    assert set(groups.index[:2]) == {"electronegativity", "T"}
    assert groups.loc[["electronegativity", "T"], "alone"].min() > 0.05
    assert groups.loc["furnace", "importance"] < 3 * groups.loc["furnace", "standard_error"]
    assert classifier.explain().index[0] == "size"


def test_a_group_that_another_stands_in_for_still_shows_alone():
    twins = ROWS.assign(celsius=ROWS["T"] - 273)
    groups = regressor(twins, ROWS["T"].to_numpy()).explain()
    assert (groups.loc[["T", "celsius"], "alone"] > 0.8).all()
    assert (groups["alone"].drop(["T", "celsius"]) < 0.1).all()


class ByHeart(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.known_ = dict(zip(X, y, strict=True))
        return self

    def transform(self, X):
        return [[self.known_.get(formula, 0), len(formula)] for formula in X]


def test_nothing_matters_for_noise_even_with_a_featurizer_that_learns():
    noise = np.random.default_rng(2).normal(size=150)
    groups = regressor(FORMULAS[:150], noise, featurizer=ByHeart()).explain()
    assert (groups["importance"] < 3 * groups["standard_error"]).all()
    assert (groups["alone"] < 0.05).all()


def test_every_default_column_has_a_named_group(model):
    features = model.models_[0].stack.features
    groups = column_groups(features)
    assert len(groups) <= 15
    assert len(groups["other properties"]) == 2
    assert sorted(np.concatenate(list(groups.values()))) == list(range(len(features.columns)))


def test_several_targets_a_log_scale_and_a_saved_model(tmp_path):
    rows = ROWS[:80].rename(columns={"T": "P"})
    y = pd.DataFrame({"a": 10 ** (2 * mean_of("electron_negativity")[:80]), "b": rows["P"]})
    y.loc[:9, "b"] = np.nan
    fitted = regressor(rows, y)
    assert fitted.scale_["a"] == "log"
    fitted.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    parts = loaded.explain(rows[:3])
    assert "b P (condition)" in parts
    totals = [parts.filter(regex=f"^{name} ").sum(axis=1) for name in y]
    assert_allclose(np.transpose(totals), fitted.predict(rows[:3]))
    assert_frame_equal(loaded.explain(), fitted.explain())
    assert "b in_domain" in loaded.substitutions(rows[:1].assign(formula="MgO"), "Mg")


def test_matminers_featurizer_is_explained_too():
    magpie = ElementProperty("magpie", ["Electronegativity", "CovalentRadius"], ["mean"])
    model = regressor(FORMULAS[:80], mean_of("electron_negativity")[:80], featurizer=magpie)
    assert model.explain().index.tolist() == ["electronegativity", "size"]
    assert_allclose(model.explain(["NaCl"]).sum(axis=1), model.predict(["NaCl"]))
    assert model.substitutions("NaCl", "Na").loc["K", "predicted"] == model.predict(["KCl"])[0]


def test_a_migrated_model_says_what_it_lacks():
    old = from_pickle(Path(__file__).parent / "saved" / "regressor_0.1.0.joblib")
    for call in (old.explain, old.report, lambda: old.explain(["NaCl"])):
        with pytest.raises(ValueError, match="did not keep its training rows"):
            call()
    assert old.substitutions("NaCl", "Na").loc["K", "formula"] == "KCl"


def test_substitutions_are_the_assessments_of_the_new_formulas(model):
    compound = ROWS[:1].assign(formula="BaTiO3")
    table = model.substitutions(compound, "Ba")
    assert table.loc[["Ba", "Sr", "Ti"], "formula"].tolist() == ["BaTiO3", "SrTiO3", "Ti2O3"]
    assert not table.loc["Xe", "in_domain"]
    direct = model.assess(compound.assign(formula="SrTiO3")).iloc[0]
    assert table.loc["Sr", "upper"] == pytest.approx(direct["upper"])
    doped = model.substitutions(compound, "Ba", share=0.25)
    assert doped.loc["Sr", "formula"] == "Ba0.75Sr0.25TiO3"
    with pytest.raises(ValueError, match="no Fe to replace"):
        model.substitutions(compound, "Fe")
    with pytest.raises(ValueError, match="one compound"):
        model.substitutions(ROWS[:2], "O")


def test_a_planted_slip_is_the_first_suspect_and_more_rows_help():
    y = pd.Series(mean_of("electron_negativity"), FORMULAS.index + 2)
    y[17] *= 10
    model = regressor(FORMULAS.set_axis(y.index), y)
    (one,) = model.models_
    worst = diagnostics.suspects(one)
    assert (worst.index[0], worst["formula"].iloc[0]) == (17, FORMULAS[15])
    assert worst["its value"].iloc[0] != y[17]
    errors = (model.validation_["observed"] - model.validation_["predicted"]).abs()
    oxides = errors[fraction_matrix(FORMULAS)[:, [7]].toarray().ravel() > 0]
    assert_allclose(diagnostics.error_by_element(one).loc["O"], [len(oxides), oxides.mean()])
    curve = model._refits(one).learning_curve()
    assert curve.index.is_monotonic_increasing
    assert curve.iloc[0] > 1.2 * curve.iloc[-1]


def test_the_confusion_matrix_and_calibration_agree_with_the_accuracy(classifier):
    (one,), results = classifier.models_, classifier.validation_
    expected = pd.crosstab(results["observed"], results["predicted"])
    assert_allclose(diagnostics.confusion(one), expected)
    accuracy = classifier.validation_summary_["accuracy"].iloc[0]
    bins = diagnostics.calibration(one)
    assert np.average(bins["accuracy"], weights=bins["n_rows"]) == pytest.approx(accuracy)
