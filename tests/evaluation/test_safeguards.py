import numpy as np
import pytest
from matminer.featurizers.base import MultipleFeaturizer
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skptg import PeriodicTableFeaturizer, SupervisedTableGenerator, compare_descriptors, load_table
from skptg.chemistry import fraction_matrix
from skptg.datasets import load_formation_enthalpies
from skptg.evaluation.names import DEFAULT_DESCRIPTORS

ALLOYS = [f"Mg{a}B{b}W{c}" for a, b, c in np.random.default_rng(0).integers(1, 30, (40, 3))]
BORON = fraction_matrix(ALLOYS, amounts="weight").toarray()[:, 4]


def nested(featurizer):
    return [
        featurizer,
        make_pipeline(featurizer, StandardScaler()),
        MultipleFeaturizer([featurizer]),
    ]


@pytest.mark.parametrize(
    "descriptor", nested(PeriodicTableFeaturizer(blocks=["fractions"], amounts="weight"))
)
def test_weights_are_converted_once(descriptor):
    result = compare_descriptors(ALLOYS, BORON, [descriptor], LinearRegression(), amounts="weight")
    np.testing.assert_allclose(result.predictions.iloc[:, 0], BORON)
    with pytest.raises(ValueError, match="Give amounts='weight' there"):
        compare_descriptors(ALLOYS, BORON, [descriptor])


def test_a_supervised_table_inside_a_featurizer_converts_weights_once():
    generator = SupervisedTableGenerator(amounts="weight", n_stages=20, random_state=0)
    inside = PeriodicTableFeaturizer(generator, amounts="weight").fit(ALLOYS, BORON).table_
    assert str(inside) == str(generator.fit(ALLOYS, BORON).table_)


def test_a_table_that_has_seen_targets_is_refused_until_it_is_said_to_be_from_other_data(tmp_path):
    table = load_table("square")
    table.supervised = True
    table.save(tmp_path / "table.json")
    in_file = PeriodicTableFeaturizer(tmp_path / "table.json")
    as_properties = PeriodicTableFeaturizer(elements=table.coordinates, blocks=["properties"])
    descriptors = [table, table.coordinates, in_file, as_properties]
    for descriptor in [*descriptors, *nested(PeriodicTableFeaturizer(table))]:
        with pytest.raises(ValueError, match="has seen targets"):
            compare_descriptors(ALLOYS, BORON, [descriptor])
    table.supervised = False
    assert list(compare_descriptors(ALLOYS, BORON, [table]).summary.index) == [table.name]


def test_materials_is_taken_in_any_form_and_its_source_is_stated():
    table = load_table("materials")
    assert table.supervised
    forms = ["materials", table, *nested(PeriodicTableFeaturizer("materials"))]
    result = compare_descriptors(ALLOYS, BORON, ["cone", *forms], LinearRegression())
    assert set(result.learned_from) == set(result.summary.index) - {"cone"}
    for shown in str(result), result._repr_html_():
        assert "Materials Project and OQMD" in shown
    assert "materials" not in DEFAULT_DESCRIPTORS


def test_a_supervised_table_does_not_pass_by_taking_the_name_materials():
    table = load_table("cuboid")
    table.name, table.supervised = "materials", True
    with pytest.raises(ValueError, match="has seen targets"):
        compare_descriptors(ALLOYS, BORON, [table])


def test_full_is_safe_to_standardise_on_few_rows():
    formulas, y = load_formation_enthalpies(return_X_y=True)
    model = make_pipeline(StandardScaler(), RidgeCV([1, 10, 100]))
    result = compare_descriptors(formulas[::30], y[::30], ["full"], model)
    assert np.abs(result.predictions["full"] - y[::30]).mean() < 0.6
