from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pymatgen.core import Composition, Element, Lattice, Species, Structure

from skptg import parse_formula
from skptg.chemistry import SYMBOLS, BadRowsWarning, fraction_matrix
from skptg.chemistry.compositions import read_batch

FORMULAS = [
    "Fe2O3",
    "CH3COOH",
    "CuSO₄·5H₂O",
    "K4[Fe(CN)6]",
    "Si1B1e-9",
    "Fe0Ni1",
    "Ca3(PO4)2",
    "Og",
]
SALT = Structure(Lattice.cubic(4), ["Cs", "Cl"], [[0, 0, 0], [0.5, 0.5, 0.5]])


def dense(compositions, **options):
    return fraction_matrix(compositions, **options).toarray()


def test_rows_are_normalised_formulas_in_canonical_format():
    matrix = fraction_matrix(FORMULAS)
    expected = pd.DataFrame(map(parse_formula, FORMULAS), columns=SYMBOLS).astype(float).fillna(0)
    assert_allclose(matrix.toarray(), expected.div(expected.sum(axis=1), axis=0), rtol=1e-15)
    matrix.check_format(full_check=True)
    assert matrix.has_canonical_format
    assert matrix.data.all()


def test_a_row_does_not_depend_on_its_batch_or_on_a_later_call():
    matrices = [fraction_matrix([formula]) for formula in FORMULAS]
    assert_array_equal(dense(FORMULAS), np.vstack([matrix.toarray() for matrix in matrices]))


@pytest.mark.parametrize(
    "same",
    [
        "Fe4O6",
        "O3Fe2",
        "FeO·FeO2",
        np.str_("Fe2O3"),
        ["Fe2O3"],
        {"O": 3, "Fe": 2, "Ni": 0},
        {"O": np.float32(1.5), "Fe": Decimal(1), "Ni": -0.0},
        {Element("Fe"): Fraction(2), Species("O", -2): 3},
        {"Fe2+": 1, "Fe3+": 1, "O2-": 3},
        Composition("Fe2O3"),
        Composition({"Fe2+": 1, "Fe3+": 1, "O2-": 3}),
    ],
    ids=repr,
)
def test_forms_of_one_composition(same):
    assert_array_equal(dense([same]), dense(["Fe2O3"]))


def test_a_batch_may_mix_forms_and_keeps_each_error_in_its_row():
    batch = read_batch([{"Fe": 1}, "SiOx", SALT, "NaCl", {"Q": 1}, ("Fe\nO",), "H" * 6000, "O2"])
    assert sorted(batch.errors) == [1, 4, 5, 6]
    assert_array_equal(batch.fractions.toarray()[[0, 2, 3, 7]], dense(["Fe", "CsCl", "NaCl", "O"]))


def test_structures_and_isotopes():
    assert_array_equal(dense([SALT, Composition("HDO")]), dense(["CsCl", "H2O"]))


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        lambda rows: np.array(rows, object)[:, None],
        pd.Index,
        pd.Series,
        lambda rows: pd.Series(rows, dtype="string[pyarrow]"),
        lambda rows: pd.Series(rows, dtype="category"),
        lambda rows: pd.DataFrame({"composition": rows}),
        pl.Series,
        lambda rows: pl.DataFrame({"formula": rows}),
    ],
)
def test_containers(container):
    assert_array_equal(dense(container(FORMULAS)), dense(FORMULAS))


def test_compositions_of_equal_length_keep_their_amounts():
    pair = [Composition("Fe2O3"), Composition("FeO")]
    assert_array_equal(dense(tuple(pair)), dense(["Fe2O3", "FeO"]))
    assert_array_equal(dense(pd.Series(pair)), dense(["Fe2O3", "FeO"]))


def test_a_long_batch_keeps_its_rows_and_its_errors_in_place():
    few = read_batch([*FORMULAS, "SiOx"])
    many = read_batch([*FORMULAS, "SiOx"] * 1000)
    assert sorted(many.errors) == list(range(8, 9000, 9))
    assert many.fractions.indices.dtype == np.int32
    assert_array_equal(many.fractions.toarray(), np.tile(few.fractions.toarray(), (1000, 1)))


def test_no_rows():
    assert dense([]).shape == (0, 118)


@pytest.mark.parametrize(
    "batch",
    [
        "CO",
        {"C": 1},
        Composition("CO"),
        SALT,
        {"C", "O"},
        None,
        np.array("CO"),
        np.full((2, 2), "C"),
    ],
    ids=lambda batch: type(batch).__name__,
)
def test_what_is_not_one_column_is_refused(batch):
    with pytest.raises(ValueError, match="Expected"):
        fraction_matrix(batch)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (np.nan, "keep_default_na=False"),
        (None, "missing"),
        (pd.NA, "missing"),
        (26, "type int"),
        (["Fe", "O"], "type list"),
        ("Fe\nO", "several formulas"),
        ("Fe0", "no atoms"),
        ("(Fe1e200)1e200", "too large"),
        ({}, "no atoms"),
        ({"Fe": -1, "O": 2}, "amount of Fe"),
        ({"Fe": np.nan}, "amount of Fe"),
        ({"Fe": 10**400}, "amount of Fe"),
        ({"Fe": "2"}, "amount of Fe"),
        ({"Fe2": 1}, "no element"),
        (Composition("X2O3"), "no element"),
        ("UO2", "has no U"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bad_row_is_named_and_spoils_no_other(entry, cause):
    batch, allowed = ["Ca(OH)2", entry, "NaClU0"], SYMBOLS[:54]
    with pytest.raises(ValueError, match=f"1 of 3 .*\n  row 1, .*{cause}"):
        fraction_matrix(batch, allowed=allowed)
    with pytest.warns(BadRowsWarning, match="1 of 3"):
        matrix = fraction_matrix(batch, on_error="nan", allowed=allowed)
    assert_array_equal(np.diff(matrix.indptr), [3, 0, 2])
    assert_array_equal(matrix.toarray()[::2], dense(["CaO2H2", "NaCl"]))


def test_one_error_counts_the_bad_rows_and_shows_the_first_by_label():
    column = pd.Series(["Fe", "Fe0", *["SiOx"] * 7], index=[f"s{n}" for n in range(9)])
    with pytest.raises(ValueError, match="8 of 9") as caught:
        fraction_matrix(column)
    lines = str(caught.value).splitlines()
    assert lines[1] == "  row s1, 'Fe0': it has no atoms."
    assert lines[2].startswith("  row s2, 'SiOx': at character 4")
    assert lines[6:] == ["  and 3 more."]


def test_weights():
    expected = dense([Composition.from_weight_dict({"Sn": 63, "Pb": 37})] * 2)
    assert_allclose(dense(["Sn63Pb37", {"Sn": 0.63, "Pb": 0.37}], amounts="weight"), expected)
    with pytest.raises(ValueError, match="counts atoms"):
        fraction_matrix([SALT], amounts="weight")


def test_a_fraction_too_small_for_a_float_is_not_stored():
    assert fraction_matrix(["Fe1e300O1e-300"]).data.tolist() == [1]


@pytest.mark.parametrize(
    "entry",
    [
        "D20O80",
        {"D": 20, "O": 80},
        {"D+": 20, "O2-": 80},
        Composition("D20O80"),
        {Species("D", 1): 20, "O": 80},
    ],
    ids=repr,
)
def test_deuterium_is_refused_by_weight_in_any_form(entry):
    assert_array_equal(dense([entry]), dense(["HO4"]))
    with pytest.raises(ValueError, match="deuterium cannot be read by weight"):
        fraction_matrix([entry], amounts="weight")


def test_a_batch_is_in_atoms_whatever_its_reader_expects():
    batch = read_batch(["Sn63Pb37"], amounts="weight")
    for amounts in ("atoms", "weight"):
        assert_array_equal(dense(batch, amounts=amounts), dense(["Sn63Pb37"], amounts="weight"))


@pytest.mark.parametrize("rows", [[3, 1, 1, 0], slice(1, None), [True, True, False, True], []])
def test_part_of_a_batch_is_the_batch_of_those_rows(rows):
    column = pd.Series(["NaCl", "SiOx", "Fe2O3", "UO2"], index=list("abcd"))
    part, expected = read_batch(column)[rows], read_batch(column.iloc[rows])
    assert len(part) == len(expected)
    assert (part.entries, part.errors.keys()) == (expected.entries, expected.errors.keys())
    assert part.labels.equals(expected.labels)
    assert_array_equal(part.fractions.toarray(), expected.fractions.toarray())


def test_a_batch_is_checked_again_for_elements_and_keeps_its_row_numbers():
    batch = read_batch(["NaCl", "SiOx", "Fe2O3", "UO2"])[1:]
    with pytest.warns(BadRowsWarning, match=r"2 of 3 .*\n  row 1, 'SiOx'.*\n  row 3, .*has no U"):
        matrix = dense(batch, allowed=SYMBOLS[:54], on_error="nan")
    assert_array_equal(matrix, [np.zeros(118), dense(["Fe2O3"])[0], np.zeros(118)])
    assert list(batch.errors) == [0]
