import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matminer.featurizers.base import BaseFeaturizer, MultipleFeaturizer
from matminer.featurizers.composition import Stoichiometry
from matminer.featurizers.structure import DensityFeatures
from pymatgen.core import Composition, Lattice, Structure
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import ExtraTreeRegressor

from skptg import (
    CompositionKFold,
    PeriodicTableFeaturizer,
    SupervisedTableGenerator,
    compare_descriptors,
    load_table,
)
from skptg.datasets import load_formation_enthalpies
from skptg.evaluation import DEFAULT_DESCRIPTORS

FORMULAS, Y = (part[::30] for part in load_formation_enthalpies(return_X_y=True, as_frame=True))
PHI = PeriodicTableFeaturizer("standard").transform(FORMULAS)


def compare(formulas=FORMULAS, y=Y, descriptors=("standard", "cone"), **options):
    return compare_descriptors(formulas, y, descriptors, **{"estimator": Ridge()} | options)


class Memoriser(TransformerMixin, BaseEstimator):
    """Gives away the target of any row that it was fitted to."""

    def fit(self, X, y):
        self.seen_ = dict(zip(map(str, X), y, strict=True))
        return self

    def transform(self, X):
        return [[self.seen_.get(str(entry), 0.0)] for entry in X]


class Oxygen(BaseFeaturizer):
    calls = 0

    def featurize(self, composition):
        Oxygen.calls += 1
        return [composition["O"]]

    feature_labels = citations = implementors = lambda self: ["O"]


class MatminerMemoriser(Oxygen):
    fit = Memoriser.fit

    def featurize(self, composition):
        return Memoriser.transform(self, [composition])[0]


def test_regression_agrees_with_scikit_learn():
    result = compare()
    names = {"mae": "neg_mean_absolute_error", "rmse": "neg_root_mean_squared_error", "r2": "r2"}
    expected = cross_validate(Ridge(), PHI, Y, cv=result.folds, scoring=names)
    scores = result.scores.query("descriptor == 'standard'")
    for name, sign in ("mae", -1), ("rmse", -1), ("r2", 1):
        np.testing.assert_allclose(scores[name], sign * expected[f"test_{name}"])
        assert result.summary.loc["standard", name] == pytest.approx(scores[name].mean())
    predicted = cross_val_predict(Ridge(), PHI, Y, cv=result.folds)
    np.testing.assert_allclose(result.predictions["standard"], predicted)
    assert result.predictions.index.equals(FORMULAS.index)
    assert result.summary["mae"].is_monotonic_increasing
    assert result.summary["n_features"].to_dict() == {"standard": 2, "cone": 3}


@pytest.mark.parametrize(
    ("model", "names", "area"),
    [(LogisticRegression(), "abc", "roc_auc_ovr"), (RidgeClassifier(), "ab", "roc_auc")],
)
def test_classification_agrees_with_scikit_learn(model, names, area):
    labels = pd.qcut(Y, len(names), list(names)).astype(str)
    result = compare(y=labels, estimator=model)
    scoring = dict(zip(result.metrics, [*result.metrics[:2], "f1_macro", area], strict=True))
    expected = cross_validate(model, PHI, labels, cv=result.folds, scoring=scoring)
    for name in scoring:
        scores = result.scores.query("descriptor == 'standard'")[name]
        np.testing.assert_allclose(scores, expected[f"test_{name}"])
    assert result.summary["balanced_accuracy"].is_monotonic_decreasing
    assert set(result.predictions["cone"]) <= set(names)
    shares = [(labels.iloc[test] == "a").sum() for _, test in result.folds]
    assert np.ptp(shares) <= 1


def test_the_interval_is_nadeau_and_bengios():
    result = compare(confidence=0.9)
    mae = result.scores.pivot(index="fold", columns="descriptor", values="mae")
    gaps = mae["cone"] - mae["standard"]
    expected = stats.t.interval(0.9, 4, gaps.mean(), np.sqrt((1 / 5 + 1 / 4) * gaps.var()))
    row = result.against("standard").loc["cone"]
    np.testing.assert_allclose(row[["ci_low", "ci_high"]], expected)
    with pytest.raises(ValueError, match="'magpie' has no scores"):
        result.against("magpie")


def test_the_defaults():
    result = compare_descriptors(FORMULAS, Y, cv=2)
    assert set(result.summary.index) == set(DEFAULT_DESCRIPTORS)
    assert not result.errors
    assert result.summary.loc["magpie", "mae"] < result.summary.loc["standard", "mae"]
    assert all(name in str(pickle.loads(pickle.dumps(result))) for name in DEFAULT_DESCRIPTORS)


@pytest.mark.parametrize(
    "learner",
    [Memoriser(), MatminerMemoriser(), MultipleFeaturizer([MatminerMemoriser()])],
)
def test_what_learns_never_sees_its_test_rows(learner):
    assert compare(descriptors=learner).summary["r2"].item() < 0


def test_what_is_stateless_is_computed_once_from_our_parser():
    Oxygen.calls = 0
    hydrates = [f"CuSO4·{n}H2O" for n in range(1, 11)]
    result = compare(hydrates, np.arange(1, 11) / 3, Oxygen(), estimator=Ridge(1e-9))
    assert Oxygen.calls == 10
    assert result.summary.loc["Oxygen", "mae"] < 1e-6


def test_a_supervised_table_is_fitted_to_each_training_fold_and_told_the_task():
    calls = []

    class Spy(SupervisedTableGenerator):
        def fit(self, X, y):
            calls.append((list(X), self.task, self.random_state is not None))
            self.table_ = load_table("standard")
            return self

    result = compare(y=np.arange(len(Y)) % 3, descriptors=[Spy()])
    assert calls == [(list(FORMULAS.iloc[train]), "regression", True) for train, _ in result.folds]


def test_every_kind_of_descriptor():
    descriptors = [
        "PCA-3",
        load_table("standard"),
        PeriodicTableFeaturizer("standard"),
        PeriodicTableFeaturizer(PCA(3)),
        Stoichiometry(),
        make_pipeline(Stoichiometry(), StandardScaler()),
        MultipleFeaturizer([Stoichiometry(), PeriodicTableFeaturizer("standard")]),
    ]
    widths = compare(descriptors=descriptors, cv=2).summary["n_features"].to_dict()
    expected = {"PCA-3": 3, "standard": 2, "standard 2": 2, "PCA": 3, "Stoichiometry": 6}
    assert widths == expected | {"Pipeline": 6, "MultipleFeaturizer": 8}


@pytest.mark.parametrize("kind", [str, Path])
def test_a_tables_file_scores_as_the_table_does(tmp_path, kind):
    load_table("cone").save(path := tmp_path / "my.json")
    alone, named = compare(descriptors=kind(path)), compare(descriptors=["cone"])
    assert alone.predictions[str(path)].equals(named.predictions["cone"])
    with pytest.raises(FileNotFoundError, match="lost"):
        compare(descriptors=[kind(tmp_path / "lost.json")])


def test_structures_reach_the_featurizers_that_read_them():
    sizes = np.linspace(3, 5, 6)
    crystals = [
        Structure(Lattice.cubic(size), [metal, "Cl"], [[0, 0, 0], [0.5, 0.5, 0.5]])
        for metal, size in zip(["Li", "Na", "K", "Rb", "Cs", "Tl"], sizes, strict=True)
    ]
    descriptors = [DensityFeatures(["vpa"]), Stoichiometry()]
    result = compare(crystals, sizes**3, descriptors, estimator=Ridge(1e-9), cv=2)
    assert result.summary.loc["DensityFeatures", "mae"] < 1e-6
    assert not result.errors


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda X: [[np.nan if "Ag" in x else 1] for x in X], "NaN or infinity for 'Ag2CO3'"),
        (lambda X: [[1]], "shape"),
        (lambda X: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_failed_descriptor_is_reported_and_not_scored(function, reason):
    descriptors = {"bad": FunctionTransformer(function), "good": "standard"}
    with pytest.warns(UserWarning, match=reason):
        result = compare(descriptors=descriptors, estimator=ExtraTreeRegressor())
    assert reason in result.summary.loc["bad", "error"]
    assert result.summary.loc["bad"].drop("error").isna().all()
    assert list(result.predictions) == ["good"]
    assert "bad failed" in str(result)
    with pytest.raises(ValueError, match="Every descriptor failed"):
        compare(descriptors=descriptors["bad"])


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_equal_compositions_share_a_fold(cv):
    spellings = [
        spelling
        for metal in ["Fe", "Cr", "Al", "Ga", "In", "Y", "V"]
        for spelling in (
            f"{metal}2O3",
            f"O0.3{metal}0.2",
            {metal: 1 / 3, "O": 0.5},
            Composition(f"{metal}4O6"),
        )
    ]
    for train, test in compare(spellings, np.arange(28.0), cv=cv).folds:
        assert not set(train // 4) & set(test // 4)
    with pytest.warns(UserWarning, match="same composition"):
        compare(spellings, np.arange(28.0), cv=KFold(3))


def test_a_users_groups_and_splitters():
    groups = FORMULAS.str[0]
    for train, test in compare(groups=groups).folds:
        assert not set(groups.iloc[train]) & set(groups.iloc[test])
    assert len(compare(cv=RepeatedKFold(n_splits=2, n_repeats=3)).scores) == 12
    partial = compare(cv=ShuffleSplit(1, test_size=10))
    assert partial.predictions["cone"].count() == 10
    assert partial.summary["ci_low"].isna().all()
    single = compare(FORMULAS[:6], Y[:6], cv=LeaveOneOut()).summary
    assert single["r2"].isna().all() and single["mae"].notna().all()


def test_the_result_depends_on_the_seed_and_not_on_the_workers():
    def predictions(**options):
        descriptors = ["pca", "fractions"]
        return compare(descriptors=descriptors, estimator=None, cv=2, **options).predictions

    pd.testing.assert_frame_equal(predictions(), predictions(n_jobs=2), check_exact=True)
    assert not predictions().equals(predictions(random_state=1))


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ((Y * 100).astype(int), "regression"),
        (Y.astype(str), "regression"),
        (pl.Series(Y.to_numpy(np.float32)), "regression"),
        (Y.to_frame(), "regression"),
        (Y < -1, "classification"),
        ((Y < -1).astype(float), "classification"),
        (np.where(Y < -1, "low", "high"), "classification"),
        (pd.qcut(Y, 3, [1, 2, 3]), "classification"),
        (pd.qcut(Y.to_numpy(), 3, [1, 2, 3]), "classification"),
    ],
)
def test_the_task_follows_the_target(y, task):
    assert compare(y=y, descriptors="standard", estimator=None, cv=2).task == task


def test_a_few_whole_numbers_are_ambiguous():
    options = {"y": np.arange(len(Y)) % 3, "descriptors": "standard", "estimator": None, "cv": 2}
    with pytest.warns(UserWarning, match="only 3 different whole numbers"):
        assert compare(**options).task == "regression"
    assert compare(**options, task="classification").task == "classification"


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_scores_follow_the_scale_of_the_target(scale):
    scaled, plain = compare(y=Y * scale).summary, compare().summary
    columns = ["mae", "rmse", "ci_high"]
    np.testing.assert_allclose(scaled[columns] / scale, plain[columns])


def test_progress_goes_to_standard_error(capsys):
    compare(verbose=True)
    output = capsys.readouterr()
    assert "Cross-validating" in output.err and not output.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": Y[:-1]}, "72 compositions, but y has 71"),
        ({"y": Y[::-1]}, "different indexes"),
        ({"y": Y.mask(Y.index == 60)}, "missing or infinite in 1 rows, first in row 60"),
        ({"y": Y.mask(Y.index == 60, np.inf)}, "row 60"),
        ({"y": Y.astype(str).mask(Y.index == 60, "n/a"), "estimator": None}, "row 60 holds 'n/a'"),
        ({"y": Y * 0}, "two different values"),
        ({"y": np.ones((72, 2))}, "one column"),
        ({"estimator": LogisticRegression()}, "too many to be classes"),
        ({"task": "classification"}, "Ridge is for regression"),
        ({"estimator": Ridge}, "regressor or classifier instance"),
        ({"formulas": FORMULAS.replace("Ag2CO3", "Xx2")}, "row 0, 'Xx2'"),
        ({"descriptors": ["magpye"]}, "Unknown descriptor 'magpye'"),
        ({"descriptors": []}, "no descriptors"),
        ({"descriptors": [Stoichiometry]}, "instance of a featurizer"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 73}, "72 distinct"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "apart from them"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"confidence": 95}, "confidence"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(**options)


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1, 1e9)])
@pytest.mark.parametrize("estimator", [None, ExtraTreeRegressor()])
def test_the_ranking_is_the_same_in_any_unit(factor, offset, estimator):
    options = {"descriptors": ["standard", "full"], "estimator": estimator, "cv": 2}
    changed = compare(y=Y * factor + offset, **options).summary["mae"] / factor
    pd.testing.assert_series_equal(changed, compare(**options).summary["mae"], rtol=0.15)


def test_conditions_reach_the_model_beside_each_descriptor():
    frame = pd.DataFrame({"formula": FORMULAS.repeat(2), "gas": ["air", "argon"] * len(Y)})
    frame["T"] = np.random.default_rng(0).random(len(frame))
    y = frame["T"] + (frame["gas"] == "air")
    result = compare(frame, y, estimator=Ridge(1e-6))
    assert result.summary["mae"].max() < 1e-4
    assert result.summary["n_features"].to_dict() == {"standard": 2, "cone": 3}


def test_default_folds_keep_a_doping_series_together():
    hosts = ["Mg", "Ca", "Sr", "Ba", "Fe", "Ni"]
    series = [f"{host}{1 - x:.2f}Li{x:.2f}O" for host in hosts for x in (0.01, 0.03, 0.05)]
    for train, test in compare(series, np.arange(18) / 7, cv=3).folds:
        assert not set(train // 3) & set(test // 3)
    by_element = compare(cv=CompositionKFold(3, by="element"))
    assert len(by_element.folds) == 3


@pytest.mark.parametrize("scoring", ["r2", "neg_max_error", make_scorer(lambda y, p: -np.ptp(p))])
def test_scoring_sets_the_ranking(scoring):
    result = compare(scoring=scoring)
    expected = cross_validate(Ridge(), PHI, Y, cv=result.folds, scoring=scoring)["test_score"]
    assert result.summary.loc["standard", result.metric] == pytest.approx(expected.mean())
    assert result.summary[result.metric].is_monotonic_decreasing


def test_a_target_over_many_decades_is_scored_by_its_logarithm():
    result, plain = compare(y=10 ** (3 * Y)), compare(y=3 * Y)
    np.testing.assert_allclose(result.summary["mae"], plain.summary["mae"])
    np.testing.assert_allclose(np.log10(result.predictions), plain.predictions)
    assert "log₁₀" in str(result)


@pytest.mark.parametrize("cv", [3, KFold(3)])
def test_a_class_that_cannot_be_in_every_fold_is_refused(cv):
    with pytest.raises(ValueError, match="Class 1 is too small"):
        compare(y=np.isin(np.arange(len(Y)), [0, 30]).astype(int), estimator=None, cv=cv)


def test_a_code_for_a_missing_value_is_refused():
    coded = Y.mask(Y.index == 60, -999)
    with pytest.raises(ValueError, match=r"-999 .*\(60\)"):
        compare(y=coded)
    assert compare(y=coded, allow_codes=True).y.min() == -999
