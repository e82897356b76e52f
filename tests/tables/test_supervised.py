import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from skptg import Layout, PeriodicTableFeaturizer, SupervisedTableGenerator, load_table
from skptg.chemistry import parse_formula
from skptg.datasets import load_elements, load_formation_enthalpies
from skptg.tables.target_surface import Levels, loss_surface

FORMULAS, Y = map(np.asarray, load_formation_enthalpies(return_X_y=True))


def quick(**parameters):
    return SupervisedTableGenerator(**{"n_stages": 60, "random_state": 0, **parameters})


def held_out(table, model, y, scoring):
    pipeline = make_pipeline(PeriodicTableFeaturizer(table=table), model)
    folds = list(KFold(4, shuffle=True, random_state=0).split(y))[:1]
    return cross_val_score(pipeline, FORMULAS, y, cv=folds, scoring=scoring, error_score="raise")[0]


@pytest.mark.parametrize("layout", ["square", "cone"])
def test_it_predicts_held_out_numbers_better_than_its_start(layout):
    tables = (quick(layout=layout), layout)
    learned, start = (
        -held_out(t, KNeighborsRegressor(), Y, "neg_mean_absolute_error") for t in tables
    )
    assert learned < 0.85 * start


def test_it_predicts_held_out_classes_better_than_its_start():
    classes = np.array(["low", "middle", "high"])[np.digitize(Y, [-2, -1])]
    learned, start = (
        held_out(t, KNeighborsClassifier(), classes, "accuracy") for t in (quick(), "square")
    )
    assert learned > start + 0.05


def test_few_rows_leave_the_table_near_its_start():
    table = quick().fit(FORMULAS[::100], Y[::100]).table_
    steps = 5 * np.linalg.norm(table.coordinates - load_table("square").coordinates, axis=1)
    assert steps.mean() < 1
    assert not table.coordinates.duplicated().any()


def test_absent_elements_land_among_their_chemical_neighbours():
    kin = {"Rb": ["K", "Cs"], "Br": ["Cl", "I"], "Pr": ["Ce", "Nd"], "Se": ["S", "Te"]}
    kept = [not kin.keys() & parse_formula(formula).keys() for formula in FORMULAS]
    generator = quick(n_stages=150).fit(FORMULAS[kept], Y[kept])
    points = 5 * generator.table_.coordinates
    for symbol, others in kin.items():
        assert generator.element_counts_[symbol] == 0
        assert cdist(points.loc[[symbol]], points.loc[others]).min() < 2.3


def test_own_elements_on_a_line_are_sorted_by_their_contribution():
    rng, elements = np.random.default_rng(0), load_elements().frame[10:18]
    worth, amounts = rng.permutation(8), rng.dirichlet(np.full(8, 0.2), size=800)
    compounds = [dict(zip(elements.index, row, strict=True)) for row in amounts]
    table = quick(layout=Layout.line(8), elements=elements).fit(compounds, amounts @ worth).table_
    assert abs(np.corrcoef(table.coordinates["u1"], worth)[0, 1]) > 0.97


def test_two_targets_with_gaps_each_get_a_direction_of_the_table():
    rng, elements = np.random.default_rng(0), load_elements().frame[10:26]
    worth = np.column_stack(np.divmod(rng.permutation(16), 4))
    amounts = rng.dirichlet(np.full(16, 0.1), size=2400)
    compounds = [dict(zip(elements.index, row, strict=True)) for row in amounts]
    first, second = (amounts @ worth).T
    # No row has both, and the second is classes.
    y = pd.DataFrame({"number": first, "class": np.array([*"abcd"])[second.round().astype(int)]})
    y.loc[::2, "number"] = y.loc[1::2, "class"] = None
    generator = quick(layout=Layout.square(4), elements=elements, n_stages=200)
    table = PeriodicTableFeaturizer(generator).fit(compounds, y).table_
    for column in worth.T:
        assert (
            LinearRegression().fit(table.coordinates, column).score(table.coordinates, column) > 0.8
        )


def test_the_seed_decides_whatever_the_targets_container_and_units():
    formulas, y = FORMULAS[::5], Y[::5]
    expected = str(quick(n_stages=10).fit(formulas, y).table_)
    for same in (list(y), pl.Series(y), y * 2.0**80, y * 2.0**-80):
        assert (
            str(quick(n_stages=10).fit(pl.DataFrame({"f": list(formulas)}), same).table_)
            == expected
        )


def test_the_loss_of_a_guess_is_the_brier_score():
    levels, nothing = Levels.of_classes(np.array([0, 1, 1, 1])), np.empty(0, dtype=int)
    losses = loss_surface(np.empty((0, 3)), nothing, levels, np.array([1, 1, 1]), 1.0)
    np.testing.assert_allclose(losses, np.array([[0.75**2, 0.25**2]]) / (0.25 * 0.75), rtol=1e-6)


@pytest.mark.parametrize(
    ("formulas", "y", "message"),
    [
        (["FeO", "NiO"], None, "requires y"),
        (["FeO", "NiO"], [1.0], "2 compositions, but y has 1"),
        (["FeO", "NiO"], [1.0, np.nan], "missing in 1 rows.*row 1"),
        (["FeO", "NiO"], [1.0, np.inf], "missing or infinite.*row 1"),
        (["FeO", "NiO"], [[1.5, 2.5], [np.nan, np.nan]], "missing in 1 rows.*row 1"),
        (["FeO", "NiO"], pd.DataFrame({"a": [1.5, 2], "b": [1, None]}), "'b'.*two different"),
        (["FeO", "NiO"], [1.5, 1.5], "two different values"),
        (["FeO", "Og"], [1, 2], "has no Og"),
        (["FeO"] * 303, [f"class {number % 101}" for number in range(303)], "101 classes"),
    ],
)
def test_bad_input_is_refused(formulas, y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(formulas, y)
