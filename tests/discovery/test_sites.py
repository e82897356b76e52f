import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from skptg.chemistry import SYMBOLS
from skptg.datasets import load_elements
from skptg.discovery import SiteFeaturizer
from skptg.tables import PeriodicTable


def rows(*compounds):
    return pd.DataFrame([compound.split() for compound in compounds], columns=["A", "B", "X"])


def attributes_of(X, **options):
    return SiteFeaturizer(**options).set_output(transform="pandas").fit_transform(X)


@parametrize_with_checks([SiteFeaturizer()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_properties_differences_and_ratios():
    melting, boiling = (load_elements().frame[f"{kind}_point"] for kind in ("melting", "boiling"))
    found = attributes_of(rows("Sr Ti O")).iloc[0]
    assert found["B.melting_point (K)"] == melting["Ti"]
    assert found[["A.group", "A.period", "X.group", "X.period"]].tolist() == [2, 5, 16, 2]
    assert found["A.melting_point - X.melting_point (K)"] == melting["Sr"] - melting["O"]
    assert found["A.melting_point / B.melting_point"] == melting["Sr"] / melting["Ti"]
    assert found["A.boiling_point / A.melting_point"] == boiling["Sr"] / melting["Sr"]


@pytest.mark.parametrize(
    ("compound", "amounts", "charges", "net"),
    [
        ("La Al O", (1, 1, 3), [3, 3, -2], 0),
        ("Ca Mn O", (1, 1, 3), [2, 4, -2], 0),
        ("K Mn O", (1, 1, 4), [1, 7, -2], 0),
        ("Ba S O", (1, 1, 4), [2, 6, -2], 0),
        ("Cs Pb I", (1, 1, 3), [1, 2, -1], 0),
        ("La O F", (1, 1, 1), [3, -2, -1], 0),
        ("Li Al H", (1, 1, 4), [1, 3, -1], 0),
        ("Zn Fe O", (0.1, 0.2, 0.4), [2, 3, -2], 0),
        ("Li Mn O", (1, 2, 4), [1, 3.5, -2], 0),
        ("Ti Ni Sn", (1, 1, 1), [0, 0, 0], 0),
        ("K Mg O", (1, 1, 3), [1, 2, -2], -3),
    ],
)
def test_textbook_oxidation_states(compound, amounts, charges, net):
    found = attributes_of(rows(compound), amounts=amounts).iloc[0]
    assert found[["A.charge", "B.charge", "X.charge", "net_charge"]].tolist() == [*charges, net]


def test_shannons_radii_and_goldschmidts_factor():
    text = "A.bond_length / B.bond_length / 2**0.5"
    functions = {"t": text, "sum": lambda sites: sites["A"].ion_radius + sites["X"].ion_radius}
    found = attributes_of(rows("Sr Ti O"), amounts=(1, 1, 3), functions=functions).iloc[0]
    assert found["t"] == pytest.approx((1.18 + 1.40) / (0.605 + 1.40) / 2**0.5)
    assert found["sum"] == pytest.approx(2.58)


def test_without_amounts_nothing_depends_on_them():
    found = attributes_of(rows("Mg Al O", "Zn Ga O", "Cd In S"))
    assert not found.columns.str.contains("charge|ion_radius|bond_length|ionic_potential").any()


@pytest.mark.parametrize(
    ("sites", "text"),
    [
        *(("A B X", text) for text in ["AB2X4", "AB₂X₄", "X4 B2 A", "1,2,4", "1:2:4", "A1B2.0X4"]),
        ("A1 A2 anion", "A1A22anion4"),
        ("tetrahedral octahedral anion", "AB2X4"),
        ("A B C", "AB2X4"),
    ],
)
def test_a_pattern_gives_the_amounts(sites, text):
    X = pd.DataFrame([["Mg", "Al", "O"]], columns=sites.split())
    assert SiteFeaturizer(amounts=text).fit(X).amounts_.tolist() == [1, 2, 4]


@pytest.mark.parametrize("text", ["auto", "weight", "AB2", "ABBX", "MgAl2O4", "BAY", "AB0X", ""])
def test_what_is_no_stoichiometry_is_refused(text):
    with pytest.raises(ValueError, match="is the stoichiometry"):
        SiteFeaturizer(amounts=text).fit(rows("Mg Al O"))


@pytest.fixture(scope="module")
def with_everything():
    return SiteFeaturizer(load_elements().feature_names, amounts="ABX3").fit(rows("Sr Ti O"))


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.permutations(SYMBOLS[:103]), st.permutations(SYMBOLS[:103]))
def test_every_element_is_finite_on_every_site_whatever_its_batch(with_everything, first, second):
    X = pd.DataFrame({"A": first, "B": SYMBOLS[:103], "X": second})
    values = with_everything.transform(X)
    assert np.isfinite(values).all()
    assert_array_equal(with_everything.transform(X[7:8]), values[7:8])


def test_own_elements_have_their_gaps_filled():
    symbols = ["Li", "Na", "K", "Rb", "Cs"]
    elements = pd.DataFrame({"melts": [454, 371, None, 312, 302], "zero": 0}, symbols)
    table = PeriodicTable(pd.DataFrame({"u": range(5)}, symbols), name="line")
    found = attributes_of([["K", "Li"]], elements=elements, table=table, amounts=None)
    assert 312 < found["A.melts"].item() < 371
    assert found["A.line_u"].item() == 2
    assert "A.zero - B.zero" in found and "A.zero / B.zero" not in found


def test_attributes_are_joined_by_their_sites_and_imputed():
    enthalpy = pd.DataFrame(
        {
            "X": ["F"] * 4 + ["Cl"] * 2,
            "A": ["Li", "Na", "Rb", "Cs", "Na", "K"],
            "H(AX)": [-616, -577, -558, -553, -411, -437],
        }
    )
    hardness = pl.DataFrame({"B": ["Mg", "Ca"], "hardness": [2.5, 1.75]})
    featurizer = SiteFeaturizer(attributes=[enthalpy, hardness])
    found = featurizer.fit_transform(rows("K Ca Cl", "Na Mg F", "K Mg F"))[:, -2:]
    assert_allclose(found[:2], [[-437, 1.75], [-577, 2.5]])
    assert -577 < found[2, 0] < -553
    with pytest.raises(ValueError, match=r"Row 0: 'H\(AX\)' has no value for .*'Br'"):
        featurizer.transform(rows("K Mg Br"))


def test_any_kind_of_table_gives_the_same(halides):
    X = halides[0]
    featurizer = pickle.loads(pickle.dumps(clone(SiteFeaturizer()).fit(X)))
    expected = featurizer.transform(X)
    for other in (pl.DataFrame(X.to_dict("list")), X.astype("category"), " " + X):
        assert_array_equal(featurizer.transform(other), expected)
    assert_array_equal(SiteFeaturizer().fit_transform(X.to_numpy().tolist()), expected)
    assert len(featurizer.get_feature_names_out(["A", "B", "X"])) == expected.shape[1]
    assert attributes_of(X[["A"]][5:7]).index.tolist() == [5, 6]
    with pytest.raises(ValueError, match="same order"):
        featurizer.transform(X[["B", "A", "X"]])
    with pytest.raises(ValueError, match="input_features"):
        featurizer.get_feature_names_out(["A", "B"])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (rows("Sr Ti O", "Sr TI O"), {}, "Row 1, site B: unknown element symbol 'TI'"),
        ([["Sr", None]], {}, "Row 0, site B: the symbol is missing"),
        ([[38, 22]], {}, "unknown element symbol '38'"),
        (rows("Og Ti O"), {}, "no properties or table coordinates for Og"),
        (["SrTiO3"], {}, "table of rows and columns"),
        (rows("Sr Ti O")[["A", "A"]], {}, "name of its own|unique column names"),
        ([["H"] * 7], {}, "1 to 6 sites"),
        (rows("Sr Ti O"), {"amounts": (1, 3)}, "a positive number for each"),
        (rows("Sr Ti O"), {"properties": ["colour"]}, "Unknown property 'colour'"),
        (rows("Sr Ti O"), {"functions": {"f": lambda sites: [1, 2]}}, "one number for each row"),
        (rows("Sr Ti O"), {"functions": {"f": "A.colour"}}, "function 'f' failed"),
        (
            rows("Sr Ti O"),
            {"functions": {"f": "1 / X.num_d_valence"}},
            r"\(Sr, Ti, O\): 'f' is inf",
        ),
        (rows("Sr Ti O"), {"functions": {"A.group": "A.period"}}, "Two attributes are named"),
        (rows("Sr Ti O"), {"attributes": pd.DataFrame({"Q": ["O"], "v": 1})}, "one or more of"),
        (rows("Sr Ti O"), {"attributes": pd.DataFrame({"X": ["O", "O"], "v": 1})}, "twice"),
        (rows("Sr Ti O"), {"attributes": pd.DataFrame({"X": ["O"], "v": "big"})}, "be numbers"),
    ],
)
def test_errors_name_the_cause(X, options, message):
    with pytest.raises(ValueError, match=message):
        SiteFeaturizer(**options).fit_transform(X)
