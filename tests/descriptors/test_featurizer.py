import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matminer.featurizers.base import BaseFeaturizer, MultipleFeaturizer
from matminer.featurizers.composition import Stoichiometry
from numpy.testing import assert_allclose, assert_array_equal
from pymatgen.core import Composition, Lattice, Structure
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from sklearn.utils.validation import check_is_fitted

import skptg
from skptg import PeriodicTable, PeriodicTableFeaturizer, load_table
from skptg.chemistry import BadRowsWarning
from skptg.chemistry.compositions import read_batch
from skptg.datasets import load_elements

FORMULAS = ["NaCl", "Mg(OH)2", "Al2O3", "LiF", "SiC", "BN", "H2O", "MgS", "Li3PO4", "BeCl2"]
POINTS = pd.DataFrame({"x": [0.0, 1.0, 4.0]}, index=["Fe", "O", "Ni"])


@pytest.fixture(scope="module")
def elements():
    return load_elements(subset="paper").frame.iloc[:18, :8]


def quick_generator(**params):
    return skptg.PeriodicTableGenerator(n_restarts=1, n_sweeps=40, random_state=0, **params)


class Recorder(BaseEstimator):
    """A supervised generator whose table tells what it was given."""

    def __init__(self, elements=None):
        self.elements = elements

    def fit(self, X, y):
        self.table_ = PeriodicTable(POINTS)
        self.table_.given = (X, list(y), self.elements)
        return self

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def test_the_default_is_the_papers_descriptor_on_the_cone():
    points = load_table("cone").coordinates
    expected = [
        sum(
            Composition(formula).get_atomic_fraction(s) * points.loc[s]
            for s in Composition(formula).as_dict()
        )
        for formula in FORMULAS
    ]
    featurizer = PeriodicTableFeaturizer()
    assert_allclose(featurizer.fit_transform(FORMULAS), expected, atol=1e-15)
    assert featurizer.feature_labels() == ["cone mean u1", "cone mean u2", "cone mean u3"]
    assert PeriodicTableFeaturizer.from_preset("paper").get_params() == featurizer.get_params()


@pytest.mark.parametrize("preset", ["paper", "full"])
def test_a_row_depends_on_its_fractions_alone(preset):
    featurizer = PeriodicTableFeaturizer.from_preset(preset)
    batch = featurizer.transform([*FORMULAS, "Fe2O3", "Fe4O6", "O3Fe2", Composition("Fe2O3")])
    assert batch.shape == (14, len(set(featurizer.feature_labels())))
    assert_array_equal(batch[:10], [featurizer.featurize(formula) for formula in FORMULAS])
    assert_array_equal(batch[10:], [featurizer.featurize("Fe2O3")] * 4)
    assert featurizer.transform([]).shape == (0, batch.shape[1])


@pytest.mark.parametrize("table", [POINTS, PeriodicTable(POINTS)], ids=["frame", "table"])
def test_a_fixed_table_needs_no_fit(table):
    featurizer = clone(PeriodicTableFeaturizer(table))
    check_is_fitted(featurizer)
    assert featurizer.featurize("FeO3") == [0.75]
    assert not featurizer.precheck("FeS")
    assert featurizer.precheck("NiO")
    with pytest.raises(ValueError, match=r"row 1, 'FeS'.* has no S"):
        featurizer.transform(["FeO", "FeS"])


def test_pca_gets_the_standardised_properties(elements):
    pca = PCA(2)
    featurizer = PeriodicTableFeaturizer(pca, elements.assign(constant=1.0)).fit(FORMULAS)
    assert_allclose(featurizer.transform(elements.index), PCA(2).fit_transform(scale(elements)))
    assert featurizer.feature_labels() == ["pca mean u1", "pca mean u2"]
    assert not hasattr(pca, "components_")


@pytest.mark.parametrize("name", ["tsne", "gtmldlv"])
def test_other_embeddings(name, elements):
    if name == "tsne":
        embedding = TSNE(perplexity=4, max_iter=250, method="exact", random_state=0)
    else:
        embedding = skptg.GTMLDLVTransformer(n_sweeps=40, random_state=0)
    featurizer = PeriodicTableFeaturizer(embedding, elements).fit(FORMULAS)
    points = featurizer.table_.coordinates
    assert_allclose(featurizer.featurize("NaCl"), points.loc[["Na", "Cl"]].mean())
    assert featurizer.feature_labels()[0] == f"{name} mean u1"


def test_a_generator_gives_the_table_that_it_gives_alone(elements):
    table = PeriodicTableFeaturizer(quick_generator(), elements).fit(FORMULAS).table_
    alone = quick_generator().fit(elements).table_
    pd.testing.assert_frame_equal(table.coordinates, alone.coordinates)
    pd.testing.assert_frame_equal(table.properties, alone.properties)


def test_a_supervised_estimator_gets_formulas_targets_and_elements():
    X, y, given = (
        PeriodicTableFeaturizer(Recorder(), POINTS).fit(["FeO", "Ni"], [1, 2]).table_.given
    )
    assert (X, y) == (["FeO", "Ni"], [1, 2])
    assert given is POINTS
    own = PeriodicTableFeaturizer(Recorder(POINTS * 2), POINTS).fit(["Ni"], [1]).table_.given[2]
    assert own.equals(POINTS * 2)
    with pytest.raises(ValueError, match="requires y"):
        PeriodicTableFeaturizer(Recorder()).fit(["FeO"])
    with pytest.raises(ValueError, match="1 compositions, but y has 2"):
        PeriodicTableFeaturizer(Recorder()).fit(["FeO"], [1, 2])


def test_a_supervised_estimator_gets_atoms_and_no_bad_rows():
    featurizer = PeriodicTableFeaturizer(Recorder(), POINTS, on_error="nan", amounts="weight")
    with pytest.warns(BadRowsWarning, match="2 of 3"):
        featurizer.fit(["?", "Fe70O30", "Cu"], pd.Series([1, 2, 3], index=[2, 0, 1]))
    X, y, _ = featurizer.table_.given
    assert [pytest.approx(skptg.parse_formula("Fe70O30", amounts="weight"))] == X
    assert y == [2]


def test_a_batch_serves_in_place_of_its_formulas():
    alloys, y = ["Fe70Ni30", "Sn63Pb37", "Ti90Al6V4", "Cu60Zn40"], [0.5, 1.5, 2.5, 4.5]
    generator = skptg.SupervisedTableGenerator(n_stages=5, amounts="weight", random_state=0)
    featurizer = PeriodicTableFeaturizer(generator, amounts="weight")
    from_batch = featurizer.fit_transform(read_batch(alloys, amounts="weight"), y)
    assert_array_equal(from_batch, featurizer.fit_transform(alloys, y))


def test_the_supervised_generator_is_fitted_to_the_targets(elements):
    y = np.arange(len(FORMULAS), dtype=float)
    generator = skptg.SupervisedTableGenerator(random_state=0)
    table = PeriodicTableFeaturizer(generator, elements).fit(FORMULAS, y).table_
    alone = generator.set_params(elements=elements).fit(FORMULAS, y).table_
    pd.testing.assert_frame_equal(table.coordinates, alone.coordinates)
    assert alone.supervised
    assert not generator.initial_table_.supervised


def test_whatever_comes_of_targets_is_marked_as_supervised():
    table = PeriodicTableFeaturizer(Recorder()).fit(["FeO", "Ni"], [1, 2]).table_
    assert table.supervised
    assert PeriodicTableFeaturizer(table.coordinates).fit([]).table_.supervised
    assert PeriodicTableFeaturizer(PCA(1), table.coordinates).fit([]).table_.supervised
    assert not PeriodicTableFeaturizer(PCA(1), POINTS).fit([]).table_.supervised


@pytest.mark.parametrize("fit", [False, True])
def test_new_parameters_take_effect_at_once(fit):
    featurizer = PeriodicTableFeaturizer("standard")
    if fit:
        featurizer.fit(FORMULAS)
    assert featurizer.featurize("Fe") == [8, 4]
    assert featurizer.set_params(table=POINTS).featurize("Ni") == [4]
    featurizer.table = "standard"
    assert featurizer.featurize("Ni") == [10, 4]
    full = PeriodicTableFeaturizer.from_preset("full", table="standard")
    assert featurizer.set_params(blocks=full.blocks).featurize("FeO") == full.featurize("FeO")


@pytest.mark.parametrize("fit", [False, True])
def test_blocks_changed_in_place_take_effect(fit):
    featurizer = PeriodicTableFeaturizer("standard", blocks=["mean"])
    if fit:
        featurizer.fit(FORMULAS)
    assert featurizer.featurize("FeO") == [12, 3]
    featurizer.blocks.insert(0, "bounds")
    assert featurizer.featurize("FeO") == [8, 2, 16, 4, 12, 3]
    assert featurizer.feature_labels()[0] == "standard min group"


@pytest.mark.parametrize(("parameter", "block"), [("table", "mean"), ("elements", "properties")])
def test_an_edited_frame_takes_effect_until_fit_has_read_it(parameter, block):
    frame = POINTS.copy()
    featurizer = PeriodicTableFeaturizer(blocks=[block], **{parameter: frame})
    assert featurizer.featurize("Ni") == [4]
    frame.loc["Ni", "x"] = 5
    assert featurizer.featurize("Ni") == [5]
    featurizer.fit(["Ni"])
    frame.loc["Ni", "x"] = 6
    assert featurizer.featurize("Ni") == [5]
    assert featurizer.fit(["Ni"]).featurize("Ni") == [6]


def test_a_learned_table_is_discarded_only_with_what_it_was_learned_from(elements):
    featurizer = PeriodicTableFeaturizer(PCA(2), elements).fit(FORMULAS)
    assert len(featurizer.set_params(on_error="nan").featurize("LiF")) == 2
    for params in ({"table__n_components": 3}, {"elements": elements * 2}):
        with pytest.raises(NotFittedError, match="call fit"):
            featurizer.fit(FORMULAS).set_params(**params).transform(FORMULAS)
    featurizer.fit(FORMULAS).table = PCA(1)
    with pytest.raises(NotFittedError, match="call fit"):
        featurizer.transform(FORMULAS)


def test_clone_and_pickle(elements):
    fitted = PeriodicTableFeaturizer(
        TSNE(perplexity=4, method="exact", max_iter=250), elements
    ).fit(FORMULAS)
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(restored.transform(FORMULAS), fitted.transform(FORMULAS))
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(fitted))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"table": "sphere"}, "Unknown table"),
        ({"table": PCA}, "table must be"),
        ({"table": np.eye(2)}, "table must be"),
        ({"on_error": "skip"}, "on_error must be"),
        ({"amounts": "mass"}, "amounts must be"),
        ({"blocks": ["median"]}, "blocks must"),
    ],
)
def test_bad_parameters(params, message):
    for method in ("fit", "transform"):
        with pytest.raises(ValueError, match=message):
            getattr(PeriodicTableFeaturizer(**params), method)(FORMULAS)
    with pytest.raises(ValueError, match="Unknown preset"):
        PeriodicTableFeaturizer.from_preset("best")


@pytest.mark.parametrize("preset", ["paper", "full"])
def test_bad_rows_give_nan_only_on_request(preset):
    featurizer = PeriodicTableFeaturizer.from_preset(preset, on_error="nan")
    with pytest.warns(BadRowsWarning, match="2 of 3"):
        values = featurizer.transform(["Og", "NaCl", None])
    assert np.isnan(values[::2]).all()
    assert values[1].tolist() == featurizer.featurize("NaCl")
    with pytest.warns(BadRowsWarning):
        assert np.isnan(featurizer.featurize("?")).all()


@pytest.mark.parametrize("column", ["formula", ["formula"]])
def test_column_transformer_and_set_output_keep_the_index(column):
    frame = pd.DataFrame({"formula": ["NaCl", "Fe"], "T": [300, 900]}, index=["b", "a"])
    featurizer = PeriodicTableFeaturizer("standard").set_output(transform="pandas")
    expected = pd.DataFrame([[9.0, 3.0], [8.0, 4.0]], frame.index, featurizer.feature_labels())
    pd.testing.assert_frame_equal(featurizer.fit_transform(frame[column]), expected)
    both = ColumnTransformer(
        [("table", featurizer, column)], remainder="passthrough", verbose_feature_names_out=False
    ).set_output(transform="pandas")
    pd.testing.assert_frame_equal(both.fit_transform(frame), expected.join(frame["T"]))


def test_grid_search_over_tables_and_layouts(elements):
    y = PeriodicTableFeaturizer("standard").transform(FORMULAS) @ [1, 2]
    steps = [("ptg", PeriodicTableFeaturizer(elements=elements)), ("model", LinearRegression())]
    grid = [
        {"ptg__table": ["cone", "standard", PCA(2)]},
        {"ptg__table": [quick_generator()], "ptg__table__layout": ["line", "cone"]},
    ]
    search = GridSearchCV(Pipeline(steps), grid, cv=2, error_score="raise").fit(FORMULAS, y)
    assert search.best_params_ == {"ptg__table": "standard"}
    assert len(set(search.cv_results_["mean_test_score"])) == 5
    assert_allclose(search.predict(["KBr"]), [9 + 2 * 4])


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("multiindex", [False, True])
@pytest.mark.parametrize("errors", [False, True])
def test_featurize_dataframe_does_as_matminers_does(inplace, multiindex, errors, recwarn):
    featurizer = PeriodicTableFeaturizer("standard")
    options = {
        "inplace": inplace,
        "multiindex": multiindex,
        "ignore_errors": errors,
        "return_errors": errors,
    }
    results = []
    for method in (PeriodicTableFeaturizer.featurize_dataframe, BaseFeaturizer.featurize_dataframe):
        frame = pd.DataFrame({"f": ["NaCl", "?" if errors else "Fe"], "y": [1, 2]}, index=[7, 7])
        returned = method(featurizer, frame, "f", **options)
        assert (returned is None) == inplace
        results.append(frame if inplace else returned)
    pd.testing.assert_frame_equal(*results)
    assert results[0].iloc[0, 2:4].tolist() == [9, 3]


def test_featurize_dataframe_names_bad_rows_and_overwrites_nothing():
    featurizer = PeriodicTableFeaturizer("standard")
    frame = pd.DataFrame({"f": ["NaCl", "SiOx"]}, index=["salt", "oxide"])
    with pytest.raises(ValueError, match="row oxide, 'SiOx'"):
        featurizer.featurize_dataframe(frame, "f")
    done = featurizer.fit_featurize_dataframe(frame[:1], ["f"])
    with pytest.raises(ValueError, match="exists in input"):
        featurizer.featurize_dataframe(done, "f")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize(
    "index",
    [
        [0.5, -1.5],
        [np.nan, 0.0],
        pd.to_datetime(["2021-01-01", "2020-01-01"]),
        pd.CategoricalIndex(["b", "a"]),
        pd.MultiIndex.from_tuples([(0.5, "a"), (0.5, "a")]),
    ],
)
def test_featurize_dataframe_takes_any_index_without_a_warning(index, inplace):
    full = PeriodicTableFeaturizer.from_preset("full")
    frame = pd.DataFrame({"f": ["NaCl", "Fe"]}, index)
    returned = full.featurize_dataframe(frame, "f", inplace=inplace)
    result = frame if inplace else returned
    assert result.index.equals(frame.index)
    assert_array_equal(result.iloc[:, 1:], full.transform(["NaCl", "Fe"]))


@pytest.mark.parametrize("n_sites", [1, 2])
def test_featurize_many_takes_structures_alone_or_in_tuples(n_sites):
    sites = [[0, 0, 0], [0.5, 0.5, 0.5]][:n_sites]
    iron = Structure(Lattice.cubic(3), ["Fe"] * n_sites, sites)
    featurizer = PeriodicTableFeaturizer("standard")
    assert featurizer.featurize_many([iron, (iron,), [iron]]) == [[8, 4]] * 3


def test_featurize_many():
    featurizer = PeriodicTableFeaturizer("standard")
    assert featurizer.featurize_many([("Fe",), ("NaCl",)]) == [[8, 4], [9, 3]]
    good, bad = featurizer.featurize_many(["Fe", "SiOx"], ignore_errors=True, return_errors=True)
    assert_array_equal([good, [*bad[:2], 0]], [[8, 4, np.nan], [np.nan, np.nan, 0]])
    assert "variable" in bad[2]
    with pytest.raises(ValueError, match="ignore_errors"):
        featurizer.featurize_many(["Fe"], return_errors=True)


@pytest.mark.parametrize("by_entry", [True, False])
def test_multiple_featurizer(by_entry):
    both = MultipleFeaturizer([PeriodicTableFeaturizer("standard"), Stoichiometry([0])], by_entry)
    both.set_n_jobs(1)
    frame = pd.DataFrame({"c": [Composition("NaCl"), Composition("Fe")]})
    result = both.featurize_dataframe(frame, "c", pbar=False)
    assert result[both.feature_labels()].to_numpy().tolist() == [[9, 3, 2], [8, 4, 1]]
    assert any("Kusaba" in citation for citation in both.citations())
    # Its transform hides every error; ours still warns.
    with pytest.warns(BadRowsWarning):
        both.transform([Composition("X2O")])


def test_no_block_loads_the_compiler_or_the_plots():
    script = (
        "import sys; from skptg import PeriodicTableFeaturizer;"
        "PeriodicTableFeaturizer.from_preset('pretrained').fit_transform(['Fe₂O₃']);"
        "print(*{'numba', 'matplotlib'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
