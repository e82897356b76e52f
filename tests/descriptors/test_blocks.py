import pickle
import re
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skptg import PeriodicTable, PeriodicTableFeaturizer, load_table
from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.datasets import load_elements
from skptg.descriptors.blocks import BLOCK_NAMES, POOLS, Block, featurize, make_blocks

FULL = PeriodicTableFeaturizer.from_preset("full")
ELEMENTS = load_elements().frame
WITH_TRACES = st.dictionaries(
    st.sampled_from(SYMBOLS[:103]), st.sampled_from([3, 1, 0.03, 0.01, 1e-3, 1e-7]), min_size=1
)
# No element of these is below 2 at.%.
COMPOSITIONS = st.dictionaries(
    st.sampled_from(SYMBOLS[:103]), st.integers(3, 12), min_size=1, max_size=12
)


def columns(composition, featurizer=FULL):
    return pd.Series(featurizer.featurize(composition), featurizer.feature_labels())


@pytest.mark.parametrize("table", ["cone", "standard"])
def test_labels_are_unique_and_safe_for_boosting_libraries(table):
    labels = PeriodicTableFeaturizer.from_preset("full", table=table).feature_labels()
    assert len(set(labels)) == len(labels)
    assert all(re.fullmatch(r"[\w -]+", label, re.ASCII) for label in labels)


def test_users_properties_replace_the_shipped_ones_under_safe_labels():
    own = pd.DataFrame({"radius [pm]": [1.0, 3.0], "flat": 7}, ["Na", "Cl"])
    featurizer = PeriodicTableFeaturizer.from_preset("full", elements=own)
    values = columns("NaCl3", featurizer)
    assert values["mean radius pm"] == 2.5
    assert values["contrast radius pm"] == 0.375
    assert values["flat bin 1 of 1"] == 1
    assert "mean density" not in values
    with pytest.raises(ValueError, match="has no K"):
        featurizer.transform(["KCl"])


def full_with(elements, formula="Fe2O3"):
    return columns(formula, PeriodicTableFeaturizer.from_preset("full", elements=elements))


@pytest.mark.parametrize("rows", [slice(None), slice(54), [25, 7]])
def test_the_shipped_properties_give_the_default_columns(rows):
    pd.testing.assert_series_equal(full_with(ELEMENTS.iloc[rows].copy()), columns("Fe2O3"))


def test_a_corrected_or_added_property_changes_only_its_own_columns():
    default, edited = columns("Fe2O3"), ELEMENTS.assign(own=ELEMENTS["density"] ** 2)
    edited.loc["Fe", ["melting_point", "num_p_valence"]] = 5000, 0.5
    values = full_with(edited)
    changed = values.index[values != default.reindex(values.index)]
    assert changed.str.contains("melting_point|num_p_valence|own").all()
    assert values.index[~values.index.str.contains("own")].equals(default.index)
    assert {"max own", "own bin 16 of 16"} < set(changed)
    assert values["melting_point bin 16 of 16"] == pytest.approx(0.4)


def test_a_shipped_property_in_another_unit_gets_bins_in_that_unit():
    values = full_with(ELEMENTS.assign(first_ion_en=ELEMENTS["first_ion_en"] * 96.485))
    assert_allclose(*(row.filter(like="first_ion_en bin") for row in (values, columns("Fe2O3"))))


def test_a_few_chosen_properties_are_all_key_properties():
    assert {"max density", "max group"} < set(full_with(ELEMENTS[["density", "group"]]).index)


def test_a_block_can_be_rebuilt_from_plain_data():
    names = {pool: name for name, pool in POOLS.items()}
    fractions = fraction_matrix(["LiFePO4", "Si"])
    for block in make_blocks(BLOCK_NAMES, load_table("cone")):
        again = Block(block.labels, block.symbols, block.values.copy(), POOLS[names[block.pool]])
        assert_array_equal(again(fractions), block(fractions))


def test_properties_whose_safe_labels_clash_are_refused():
    own = pd.DataFrame({"r [pm]": [1.0], "r, pm": [2.0]}, ["Na"])
    with pytest.raises(ValueError, match="'mean r pm'"):
        make_blocks(["properties"], load_table("cone"), own)


@pytest.mark.parametrize("names", [[], ["means"], ["mean", "mean"]])
def test_bad_block_names_are_refused(names):
    with pytest.raises(ValueError, match="one or more of mean, bounds"):
        make_blocks(names, load_table("standard"))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(COMPOSITIONS | WITH_TRACES, min_size=2, max_size=5), st.floats(1e-3, 1e3))
def test_a_row_depends_on_neither_batch_nor_order_nor_scale(compositions, scale):
    together = FULL.transform(compositions * 2)
    assert np.isfinite(together).all()
    assert_array_equal(together[0], FULL.featurize(compositions[0]))
    respelled = [{key: scale * row[key] for key in reversed(row)} for row in compositions]
    assert_allclose(FULL.transform(respelled * 2), together, rtol=1e-9, atol=1e-9)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(COMPOSITIONS)
@example({"Y": 1, "Gd": 2, "O": 4})
def test_columns_match_their_definitions(amounts):
    w = pd.Series(amounts) / sum(amounts.values())
    data, values = ELEMENTS.loc[w.index], columns(amounts)
    melting, chi, phi = data["melting_point"], data["electron_negativity"], data["miedema_phi"]
    place = load_table("standard").coordinates.loc[w.index]
    s_block = w[(data["group"] <= 2) | (data.index == "He")]

    def bell(squared):
        return np.exp(-squared / 2) * (squared <= 9)

    def over_pairs(term):
        return sum(w[a] * w[b] * term(a, b) for a, b in combinations(w.index, 2))

    def miedema(a, b):
        density, area = data["miedema_nws"][[a, b]], data["molar_volume"][[a, b]] ** (2 / 3)
        balance = 9.4 * (density[a] - density[b]) ** 2 - (phi[a] - phi[b]) ** 2
        return balance / (1 / density).sum() / (1 / area).sum()

    expected = {
        "mean melting_point": w @ melting,
        "min melting_point": melting.min(),
        "max melting_point": melting.max(),
        "contrast melting_point": over_pairs(lambda a, b: abs(melting[a] - melting[b])),
        "atomic_number bin 4 of 16": w @ bell(((data["atomic_number"] - 1) / 6.8 - 3) ** 2),
        "standard mean period": w @ place["period"],
        "standard density near Fe": w @ bell(((place - [8, 4]) ** 2).sum(axis=1) / 0.64),
        "cone max u3": load_table("cone").coordinates["u3"][w.index].max(),
        "fraction O": w.get("O", 0),
        "number of elements": len(w),
        "mixing entropy": -w @ np.log(w),
        "s-block mean period": (s_block * data["period"]).sum() / (s_block.sum() or 1),
        "mixing ionicity": over_pairs(lambda a, b: 1 - np.exp(-((chi[a] - chi[b]) ** 2) / 4)),
        "mixing Miedema enthalpy": over_pairs(miedema),
        "unlike pair Miedema enthalpy": over_pairs(miedema) / (over_pairs(lambda a, b: 1) or 1),
    }
    assert values[list(expected)].to_dict() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("formula", "label", "expected"),
    [
        ("NaCl", "net charge usual with one anion", 0),
        ("NaCl3", "net charge usual with one anion", -0.5),
        ("NaCl3", "imbalance usual with one anion", 0.5 ** (1 / 3)),
        ("Fe3O4", "net charge lowest with one anion", -2 / 7),
        ("Fe3O4", "net charge highest with one anion", 1 / 7),
        ("Fe3O4", "net charge any with one anion", 0),
        ("BaSO4", "net charge valence with best anions", 0),
        ("LaOCl", "net charge valence with one anion", 8 / 3),
        ("LaOCl", "net charge valence with best anions", 0),
        ("PbS", "net charge inert pair with one anion", 0),
        ("LiH", "imbalance valence with one anion", 0),
        *[
            (formula, "net charge any with one anion", 0)
            for formula in ("Cu2O", "CuInSe2", "V2O3", "AuCl", "TiO", "TaS2", "UO2", "NaBiO3")
        ],
        ("PbTe", "net charge lowest with one anion", 0),
        ("MoTe2", "anion charge per cation", 4),
        ("WB2", "anion fraction", 2 / 3),
        ("Ni3Al", "anion fraction", 3 / 4),
        ("GaAs", "electrons per anion", 8),
        ("Al2O3", "anion charge per cation", 3),
    ],
)
def test_charges_balance_as_a_chemist_would_count_them(formula, label, expected):
    assert columns(formula)[label] == pytest.approx(expected)


def test_released_labels_keep_their_values():
    values = columns("LiFe0.5Mn0.5PO4")
    assert len(values) == 688
    pinned = {
        "cone contrast u3": 0.18622449,
        "cone density near O": 0.571428571,
        "standard density near Fe": 0.104130954,
        "mean density": 2.29514286,
        "contrast first_ion_en": 1.62320599,
        "electron_negativity bin 11 of 16": 0.569885922,
        "d-block mean covalent_radius_cordero": 146.0,
        "net charge usual with one anion": 0.0714285714,
        "imbalance highest with best anions": 0.753947441,
        "mixing Miedema enthalpy": -2.6122256,
    }
    assert values[list(pinned)].to_dict() == pytest.approx(pinned, rel=1e-7)


@pytest.mark.parametrize("points", [[0.0], [1.0, 1.0], [0, 1e-10]])
def test_density_is_finite_on_degenerate_tables(points):
    table = PeriodicTable(pd.DataFrame({"x": points}, SYMBOLS[: len(points)]))
    values = PeriodicTableFeaturizer(table, blocks=["density"]).featurize("H2")
    assert values == pytest.approx([1, np.exp(-1 / 1.28)][: len(set(points))])


@pytest.mark.parametrize(("n_elements", "n_rows"), [(15, 12_000), (45, 3000)])
def test_long_batches_need_little_working_memory(n_elements, n_rows):
    blocks = FULL.get_blocks()
    few = fraction_matrix(["Fe2O3", "Si", dict.fromkeys(SYMBOLS[:n_elements], 1)])
    many = few[np.arange(n_rows) % 3]
    tracemalloc.start()
    values = featurize(blocks, many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - values.nbytes < 40e6
    alone = featurize(pickle.loads(pickle.dumps(blocks)), few)
    assert_array_equal(values, np.tile(alone, (n_rows // 3, 1)))


def test_a_block_gives_the_same_columns_alone_as_among_others():
    fractions = fraction_matrix(["LiFePO4", "Si", "Fe98.5Ni1C0.5"])
    blocks = make_blocks(BLOCK_NAMES[::-1], "cone")
    alone = np.hstack([block(fractions) for block in blocks])
    assert_array_equal(featurize(blocks, fractions), alone)


def test_a_lone_column_does_not_depend_on_its_batch():
    random = np.random.default_rng(0)
    own = pd.DataFrame({"x": random.random(20)}, SYMBOLS[:20])
    featurizer = PeriodicTableFeaturizer(elements=own, blocks=["contrasts"])
    alloys = [dict(zip(own.index, random.random(20), strict=True)) for _ in range(10)]
    assert_array_equal(featurizer.transform(alloys), list(map(featurizer.featurize, alloys)))
