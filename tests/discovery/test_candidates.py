import io
from itertools import product
from math import comb, gcd

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from pymatgen.core import Composition
from sklearn.linear_model import Ridge

from skptg import PeriodicTableFeaturizer, PeriodicTableRegressor, parse_formula
from skptg.chemistry import SYMBOLS, format_formula, fraction_matrix, is_plausible
from skptg.cli import main
from skptg.discovery import composition_grid, count_formulas, count_grid, enumerate_formulas
from skptg.discovery.candidates.lattice import Lattice

CATHODES = [["Li", "Na"], ["Fe", "Mn"], ["O"]]
STEELS = {"Al": (0, 15), "Cr": (10, 25)}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(1, 7)), min_size=1, max_size=4),
    st.integers(-3, 15),
    st.integers(-2, 40),
)
def test_the_lattice_is_the_filtered_product(axes, least, most):
    sizes, steps = zip(*axes, strict=True)
    expected = [list(k) for k in product(*map(range, sizes)) if least <= np.dot(k, steps) <= most]
    lattice = Lattice(sizes, steps, least=least, most=most)
    assert lattice.count == len(expected)
    assert [point for batch in lattice.batches(7) for point in batch.tolist()] == expected


def plain_formulas(lists, max_atoms):
    """Try every element in every amount, one formula at a time."""
    found = {}
    for symbols in product(*lists):
        for amounts in product(range(1, max_atoms), repeat=len(lists)):
            if len(set(symbols)) == len(lists) and sum(amounts) <= max_atoms and gcd(*amounts) == 1:
                atoms = dict(zip(symbols, amounts, strict=True))
                found[frozenset(atoms.items())] = atoms
    return {key for key, ok in zip(found, is_plausible(list(found.values())), strict=True) if ok}


@pytest.mark.parametrize(
    "lists",
    [
        CATHODES,
        [["Ti", "Fe", "K"], ["K", "Fe", "Ti"], ["O", "S"]],
        [["Ba", "Cu"], ["Cu", "V", "S"], ["S", "F"], ["O", "F"]],
        [["Ni", "Mg"], ["Al", "Si", "H"]],
    ],
)
def test_formulas_are_those_of_a_plain_search(lists):
    found = enumerate_formulas(lists, max_atoms=9)
    listed = [frozenset(parse_formula(formula).items()) for formula in found["formula"]]
    assert len(listed) == len(set(listed)) == count_formulas(lists, 9)
    assert set(listed) == plain_formulas(lists, 9)


def test_known_cathodes_come_with_their_states():
    states = enumerate_formulas(CATHODES).reset_index().set_index("formula")["oxidation_states"]
    assert states["LiFeO2"] == "Li+ Fe3+ O2-" and states["LiMn2O4"] == "Li+ Mn3.5+ O2-"
    whole = enumerate_formulas(CATHODES, mixed_valence=False)["formula"].tolist()
    assert "Li2MnO3" in whole and "LiMn2O4" not in whole


def test_states_can_be_chosen():
    oxides = enumerate_formulas([["Fe"], ["O"]], 7, states={"Fe": [2, 3]})
    assert oxides["formula"].tolist() == ["FeO", "Fe2O3", "Fe3O4"]
    assert enumerate_formulas(["Fe", "O"], 7, states={"Fe": 8})["formula"].tolist() == ["FeO4"]


def test_nothing_balancing_gives_no_rows():
    assert enumerate_formulas([["He"], ["O"]]).shape == (0, 1)
    assert list(enumerate_formulas([["He"], ["O"]], batch_size=5)) == []


def test_formulas_that_look_like_names_are_written_to_be_read():
    found = enumerate_formulas([["Ti"], ["Al"], ["V"]], 12)["formula"].tolist()
    assert "Ti6Al4V1" in found
    assert found == [format_formula(parse_formula(formula)) for formula in found]


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_stream_has_the_same_rows(size):
    for listing in (
        lambda **options: enumerate_formulas(CATHODES, 7, **options),
        lambda **options: composition_grid(STEELS, 3, balance="Fe", **options),
    ):
        batches = list(listing(batch_size=size))
        pd.testing.assert_frame_equal(pd.concat(batches), listing())
        assert {len(batch) for batch in batches[:-1]} <= {size}


def test_a_stream_starts_at_once_however_long():
    ranges = dict.fromkeys(["Co", "Cr", "Fe", "Mn", "Ni", "Al"], (0, 100))
    assert count_grid(ranges) == comb(105, 5)
    assert next(composition_grid(ranges, batch_size=2))["formula"].tolist() == ["Al100", "NiAl99"]
    assert count_grid(dict.fromkeys(SYMBOLS[20:45], (0, 100)), 0.1) == comb(1024, 24)


def test_a_grid_is_that_of_plain_loops():
    ranges = {"C": (0.1, 0.35), "Cr": (10, 40), "Ni": (5, 30), "Mo": 2, "Fe": (50, 80)}
    grid = composition_grid(ranges, {"C": 0.1, "Cr": 7.5, "Ni": 5}, balance="Fe")
    expected = [
        {"Fe": fe, "C": c, "Cr": cr, "Ni": ni, "Mo": 2}
        for c, cr, ni in product([0.1, 0.2, 0.3], [10, 17.5, 25, 32.5, 40], range(5, 31, 5))
        if 50 <= (fe := round(98 - c - cr - ni, 6)) <= 80
    ]
    assert [parse_formula(formula) for formula in grid["formula"]] == expected
    assert grid.index.to_frame().to_dict("records") == expected


def test_weights_become_atoms_as_pymatgen_has_it():
    grid = composition_grid(STEELS | {"C": 0.003}, 5, balance="Fe", amounts="weight")
    for shares, formula in zip(grid.index, grid["formula"], strict=True):
        weights = Composition(formula).as_weight_dict()
        found = [100 * weights.get(symbol, 0) for symbol in grid.index.names]
        assert found == pytest.approx(shares, rel=1e-5)


def test_compounds_mix_by_moles_or_by_weight():
    ranges = {"Na2O": (10, 20), "CaO": 10}
    glass = composition_grid(ranges, 10, balance="SiO2")["formula"].tolist()
    assert glass == ["Si0.8Na0.2Ca0.1O1.8", "Si0.7Na0.4Ca0.1O1.7"]
    by_weight = composition_grid(ranges, 10, balance="SiO2", amounts="weight")
    expected = fraction_matrix(["80SiO2-10Na2O-10CaO", "70SiO2-20Na2O-10CaO"], amounts="weight")
    assert fraction_matrix(by_weight).toarray() == pytest.approx(expected.toarray(), rel=1e-5)


def test_a_model_that_was_trained_by_weight_reads_a_grid_as_atoms():
    shares = np.arange(4.0, 30)
    model = PeriodicTableRegressor(
        featurizer=PeriodicTableFeaturizer(),
        estimators=[("ridge", Ridge(1e-3))],
        amounts="weight",
        pretrained=False,
    ).fit([f"Fe{100 - share:g}Al{share:g}" for share in shares], shares)
    grid = composition_grid({"Al": (10, 20)}, 10, balance="Fe", amounts="weight")
    expected = model.predict(["Fe90Al10", "Fe80Al20"])
    assert model.predict(grid) == pytest.approx(expected, rel=1e-4)
    assert model.assess(grid[1:])["predicted"].to_dict() == pytest.approx({(80, 20): expected[1]})


METALS = SYMBOLS[20:30] + SYMBOLS[38:48] + SYMBOLS[56:80]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: enumerate_formulas([METALS] * 3 + [["O"]], 20), "5,000,000.*batch_size"),
        (lambda: enumerate_formulas([METALS] * 4, 100, batch_size=9), "1,000,000,000"),
        (lambda: count_formulas([METALS] * 8, 100), "Try fewer elements"),
        (lambda: enumerate_formulas([["Xx"], ["O"]]), "'Xx'"),
        (lambda: enumerate_formulas("LiO"), "lists of symbols"),
        (lambda: enumerate_formulas([["Li"], []]), "no candidates"),
        (lambda: enumerate_formulas([["O"], ["O"]]), "no candidates"),
        (lambda: enumerate_formulas(CATHODES, 2), "max_atoms"),
        (lambda: enumerate_formulas(CATHODES, states={"Fe": [2.5]}), "whole numbers"),
        (lambda: enumerate_formulas(CATHODES, states={"Co": [2]}), "none of the lists"),
        (lambda: enumerate_formulas(CATHODES, batch_size=0), "batch_size"),
        (lambda: composition_grid(dict.fromkeys(METALS[:6], (0, 100))), "96,560,646"),
        (lambda: composition_grid(STEELS), "adds up to 100"),
        (lambda: composition_grid({"Cr": (25, 10)}, balance="Fe"), "range of Cr"),
        (lambda: composition_grid({"Cr": (0, np.nan)}, balance="Fe"), "range of Cr"),
        (lambda: composition_grid({"Cr": (0, 0.2)}, balance="Fe"), "wider than the range"),
        (lambda: composition_grid(STEELS, 0, balance="Fe"), "multiple of 0.001"),
        (lambda: composition_grid(STEELS, {"Al": 1}, balance="Fe"), "Cr has a range but no"),
        (lambda: composition_grid(STEELS, balance="FE"), "Cannot read 'FE'"),
        (lambda: composition_grid(STEELS, balance="Fe", amounts="wt"), "amounts must be"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def run(line):
    return CliRunner().invoke(main, ["candidates", *line.split()])


def test_the_command_lists_formulas():
    result = run("Li Fe O --max-atoms 5 --states Fe=2,3 --whole-states")
    assert result.stdout.splitlines() == [
        "formula,oxidation_states",
        "LiFeO2,Li+ Fe3+ O2-",
        "Li2FeO2,Li+ Fe2+ O2-",
    ]
    assert int(run("Li,Na Fe,Mn O --count").stdout) == len(enumerate_formulas(CATHODES))


def test_the_command_lists_a_grid():
    line = "Cr=10:20 C=0:0.1:0.1 Ni=8 --step 10 --balance Fe --amounts weight"
    grid = pd.read_csv(io.StringIO(run(line).stdout))
    assert grid.columns[:3].tolist() == ["formula (at%)", "Fe (wt%)", "Cr (wt%)"]
    assert grid["Fe (wt%)"].tolist() == [82, 81.9, 72, 71.9]
    assert parse_formula(grid.iloc[2, 0])["Cr"] == pytest.approx(
        100 * parse_formula("Fe72Cr20Ni8", amounts="weight")["Cr"]
    )
    assert run(f"{line} --count").stdout == "4\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Li, Na O", "ends with a comma"),
        ("He O", "No formula balances"),
        ("Li O --balance Fe", "--balance is for ranges"),
        ("Cr=0:10 --balance Fe --max-atoms 4", "--max-atoms is for lists"),
        ("Cr=0:10 Fe", "'Fe' is no range"),
        ("Cr=0:10 Cr=5", "two ranges"),
        ("Cr=0:10", "name a --balance"),
        ("Fe O --states Fe=II", "as in Fe=2,3"),
    ],
)
def test_the_command_names_the_cause_and_writes_nothing(line, message, tmp_path):
    result = run(f"{line} -o {tmp_path / 'out.csv'}")
    assert result.exit_code and message in result.stderr and not list(tmp_path.iterdir())


def test_a_model_of_more_components_predicts_a_grid_from_its_formulas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = pd.DataFrame({"Al (wt%)": range(4, 24), "Si (wt%)": [0, 1] * 10, "HV": range(104, 124)})
    known.to_csv("known.csv", index=False)
    run("Al=10:20:10 --balance Fe --amounts weight -o grid.csv")
    options = "--components=Al (wt%),Si (wt%)", "--balance=Fe", "--effort=quick", "--no-pretrained"
    assert CliRunner().invoke(main, ["fit", "known.csv", *options, "-o", "m.skptg"]).exit_code == 0
    result = CliRunner().invoke(main, ["predict", "m.skptg", "grid.csv"])
    predicted = pd.read_csv(io.StringIO(result.stdout)).filter(like="predicted").iloc[:, 0]
    assert predicted.tolist() == pytest.approx([110, 120], abs=1.5)
