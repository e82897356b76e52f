import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.manifold import trustworthiness

from skptg import Layout, PeriodicTableGenerator
from skptg.chemistry import SYMBOLS
from skptg.datasets import load_elements
from skptg.gtm import LAYOUT_NAMES

ELEMENTS = load_elements(subset="paper").frame
STANDARDISED = (ELEMENTS - ELEMENTS.mean()) / ELEMENTS.std()


def quick(**parameters):
    settings = {"n_sweeps": 200, "n_rounds": 1, "n_swaps": 2000, "n_restarts": 1, "random_state": 0}
    return PeriodicTableGenerator(**{**settings, **parameters})


def test_the_paper_preset_agrees_with_the_authors_program():
    generator = PeriodicTableGenerator.from_preset("paper", random_state=0).fit(ELEMENTS)
    # Their runs give β of 1.21–1.23 and an error of 0.14–0.17, on slightly different data.
    assert 1.17 < generator.beta_ < 1.28
    assert 0.11 < generator.costs_[0] < 0.19
    assert len(generator.trace_) == 10_000


@pytest.mark.parametrize(
    "layout", [*LAYOUT_NAMES, 40 * Layout.square(8).nodes], ids=lambda x: str(x)[:9]
)
def test_every_layout_gives_each_element_its_own_node_among_its_like(layout):
    coordinates = quick(layout=layout).fit(ELEMENTS).table_.coordinates
    assert list(coordinates.index) == list(ELEMENTS.index)
    assert not coordinates.duplicated().any()
    assert trustworthiness(STANDARDISED, coordinates) > 0.88


def test_a_hidden_grid_is_found_on_a_full_layout():
    rng, nodes = np.random.default_rng(0), Layout.square(5).nodes
    truth = rng.permutation(nodes)
    properties = pd.DataFrame(np.sin(truth @ rng.normal(size=(2, 20)) / 2), SYMBOLS[:25])
    found = quick(layout=Layout.square(5), n_swaps=10_000).fit(properties).table_.coordinates
    np.testing.assert_allclose(found.to_numpy() @ found.to_numpy().T, truth @ truth.T)


def test_a_layout_far_larger_than_the_elements_need_gives_a_whole_table():
    table = quick(layout=(20, 26), n_sweeps=40, n_swaps=1000).fit(ELEMENTS).table_
    assert not table.coordinates.duplicated().any()
    assert trustworthiness(STANDARDISED, table.coordinates) > 0.88
    assert table.landscape("density").shape == (520,)


def test_restarts_do_not_depend_on_n_jobs():
    serial, parallel = (quick(n_restarts=3, n_jobs=n).fit(ELEMENTS[:20]) for n in (1, 2))
    np.testing.assert_array_equal(serial.costs_, parallel.costs_)
    assert str(serial.table_) == str(parallel.table_)
    assert len(set(serial.costs_)) == 3


def test_units_and_constant_columns_do_not_matter():
    expected = str(quick().fit(ELEMENTS[:20]).table_)
    table = clone(quick()).fit((ELEMENTS[:20] * 2.0**80).assign(same=3)).table_
    assert str(table) == expected
    np.testing.assert_array_equal(table.landscape("same"), 3)


@pytest.mark.parametrize(
    "frame",
    [ELEMENTS[:2], ELEMENTS[["period"]], ELEMENTS[:9].astype("float32")],
    ids=lambda x: str(x.shape),
)
@pytest.mark.parametrize("layout", ["line", "cone"])
def test_small_and_tied_inputs_give_a_table(frame, layout):
    coordinates = quick(layout=layout).fit(frame).table_.coordinates
    assert len(coordinates.drop_duplicates()) == len(frame)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ELEMENTS.mask(ELEMENTS == 54), "missing or infinite.*atomic_number of Xe"),
        (ELEMENTS.assign(x=np.inf), "54 missing or infinite"),
        (ELEMENTS.rename({"He": "H"}), "Duplicate element symbols: H"),
        (ELEMENTS.rename({"He": "HE"}), "Unknown element symbols: 'HE'"),
        (ELEMENTS.reset_index(drop=True), "indexed by element symbol"),
        (ELEMENTS.assign(colour="red"), "'colour'.*not numeric"),
        (ELEMENTS.assign(found=pd.NaT), "'found'.*not numeric"),
        (ELEMENTS[:1], "No property differs"),
        (ELEMENTS[:0], "empty"),
        (ELEMENTS.to_numpy(), "pandas DataFrame"),
    ],
)
def test_bad_properties_are_refused(frame, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick().fit(frame)


def test_too_few_nodes_are_refused():
    with pytest.raises(ValueError, match=r"fewer nodes \(49\).*\(54\)"):
        quick(layout=Layout.square(7)).fit(ELEMENTS)
