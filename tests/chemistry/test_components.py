import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Composition

from skptg import compositions_from_columns, parse_formula
from skptg.chemistry.components import component_of, read_components, stated_amounts


def read(columns, **options):
    return list(map(parse_formula, compositions_from_columns(pd.DataFrame(columns), **options)))


def fractions(composition):
    return pytest.approx(Composition(composition).fractional_composition.get_el_amt_dict())


@pytest.mark.parametrize(
    ("component", "amounts", "headers"),
    [
        ("Cr", None, "Cr| Cr |Cr %|%Cr|Cr (%)|Cr content|Cr [ppm]|Chromium (%)|Cr_pct"),
        ("Cr", "weight", "Cr (wt%)|Cr wt.%|Cr_wt|wt% Cr|Cr, mass %|Cr (% by weight)|w(Cr)|Crwt%"),
        ("Cr", "weight", "CR (WT%)|cr_wt_pct|Cr content (wppm)|Cr (ppmw)|Cr (% w/w)|Cr/wt.-%"),
        ("Cr", "atoms", "Cr (at%)|Cr [at.%]|at% Cr|x_Cr|x(Cr)|Cr atomic fraction|Cr_at"),
        ("Cr", "weight", "Cr in wt%|Cr content (in wt.%)|Cr (w/o)"),
        ("In", "atoms", "In in at%|In (a/o)"),
        ("SiO2", "weight", "W% SiO2|SIO2(WT%)|SiO₂ (wt %)|Weight percent of SiO2"),
        ("SiO2", "atoms", "M% SiO2|SiO2 (mol%)|mol% SiO2|SiO2_mol"),
        ("W", None, "W|W%|W (%)"),
        ("W", "weight", "W% W|W (wt%)"),
        ("Tm", "atoms", "Tm (at%)"),
        ("WC", None, "WC"),
        ("Ca(OH)2", None, "Ca(OH)2|Ca(OH)2 (%)"),
    ],
)
def test_headers_as_people_write_them(component, amounts, headers):
    for header in headers.split("|"):
        assert (component_of(header), stated_amounts([header])) == (component, amounts), header


def test_other_columns_are_no_components():
    others = "NT CT TG RR dA dB HV YS UTS BCC pH Tc Tm No No. ID y n Ac3 S1 HV10 YS0.2 Hardness"
    with_units = ["P (GPa)", "T (K)", "Elongation (%)", "RA (%)", "at%", "wt%", "", 3]
    assert [header for header in others.split() + with_units if component_of(header)] == []


def test_steel_by_weight_agrees_with_pymatgen():
    frame = pd.DataFrame({"C": [0.4, 0.1], "Cr": [1.0, None]}, index=["a", "b"])
    formulas = compositions_from_columns(frame, amounts="weight", balance="Fe")
    assert list(formulas.index) == ["a", "b"]
    assert list(map(parse_formula, formulas)) == [
        fractions(Composition.from_weight_dict({"Fe": 98.6, "C": 0.4, "Cr": 1})),
        fractions(Composition.from_weight_dict({"Fe": 99.9, "C": 0.1})),
    ]


def test_oxides_take_their_unit_from_the_headers():
    assert read({"SiO2 (mol%)": [75], "Na2O (mol%)": [25]}) == [fractions("Si75Na50O175")]
    silica, soda = Composition("SiO2"), Composition("Na2O")
    glass = silica * (75 / silica.weight) + soda * (25 / soda.weight)
    assert read({"W% SiO2": [75], "W% Na2O": [25]}) == [fractions(glass)]
    assert read({"SiO2": [75], "Na2O": [25]}, amounts="weight") == [fractions(glass)]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Fe": [0.8], "Ni": [0.2]}, {}),
        ({"Fe": [" 80"], "Ni": ["20"], "Cr": ["-"]}, {}),
        ({"FE": [80], "NI": [20], "CO": [0]}, {}),
        ({"iron": [80], "ni": [20]}, {}),
        ({"Fe": [4], "Ni": [1]}, {"normalize": True}),
        ({"Fe": ["Bal."], "Ni": [20]}, {"balance": "Fe"}),
        ({"Fe": [0.8], "Ni": [0.2]}, {"balance": "Fe"}),
        ({"Ni": [0.2]}, {"balance": "Fe", "total": 1}),
        ({"Ni (atomic fraction)": [0.2]}, {"balance": "Fe"}),
        ({"Fe (%)": [80], "Ni (ppm)": [200_000]}, {}),
        ({"Fe": [80.0], "Ni": pd.array([20], "Int64"), "Cr": [pd.NA]}, {"balance": "Co"}),
    ],
)
def test_ways_to_give_one_alloy(columns, options):
    assert read(columns, **options) == [fractions("Fe4Ni")]


@pytest.mark.parametrize(
    ("columns", "options", "amounts"),
    [
        ({"C": [0.2, 3.4], "Si": [0.3, 2.5], "Mn": [0.5, 0.4]}, {"balance": "Fe"}, "weight"),
        ({"Fe": [73.9], "Cr": [18], "Ni": [8], "C": [0.1]}, {}, "weight"),
        ({"Fe": [0.97], "Mn": [0.02], "C": [0.01]}, {}, "atoms"),
        ({"Mn": [0.02], "C": [0.01]}, {"balance": "Fe", "total": 1}, "atoms"),
        ({"Mn": [30], "Co": [20], "Cr": [20], "C": [1]}, {"balance": "Fe"}, "atoms"),
        ({"Cr": [4], "P": [13], "C": [5]}, {"balance": "Fe"}, "atoms"),
    ],
)
def test_only_steels_in_percent_are_by_weight_unasked(columns, options, amounts):
    assert read(columns, **options) == read(columns, amounts=amounts, **options)


def test_a_plain_carbon_steel_is_in_percent():
    steel = Composition.from_weight_dict({"Fe": 99.3, "C": 0.2, "Mn": 0.5})
    assert read({"C": [0.2], "Mn": [0.5]}, amounts="weight", balance="Fe") == [fractions(steel)]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"C": [0.4, 0.2], "Mn": [0.6, 1.5]}, {}, "2 of 2 rows(.|\n)*Name the balance"),
        ({"C": [0.4], "Mn": [0.6]}, {}, "total is 1, not about 100"),
        ({"Cu (%)": [0.4], "Mg": [0.6]}, {}, "total is 1, not about 100"),
        ({"Cr": [60], "Ni": [60]}, {"balance": "Fe"}, "total is 120"),
        ({"Fe": [50], "Ni": [20]}, {"balance": "Fe"}, "total is 70"),
        ({"C": [1, 1], "Mn": [1, 60]}, {"balance": "Fe"}, "Some rows look like steels"),
        ({"SiO2": [75], "Na2O": [25]}, {}, "SiO2 may be listed by weight or in moles"),
        ({"SiO2": [0.75], "Na2O": [0.25]}, {}, "by weight or in moles"),
        ({"Co (%)": [6]}, {"balance": "WC"}, "WC may be listed by weight or in moles"),
        ({"Cr": [0.18]}, {"balance": "Fe"}, "percentages or fractions"),
        ({"Fe (wt%)": [100]}, {"amounts": "atoms"}, "headers say"),
        ({"Fe (wt%)": [50], "Ni (at%)": [50]}, {}, "one kind"),
        ({"SiC (vol%)": [100]}, {}, "by volume"),
        ({"Fe": [100], "HV": [200]}, {"normalize": True}, "'HV' names no element"),
        ({"Fe": [50], "Fe (%)": [50]}, {}, "both give Fe"),
        ({"CO": [50], "CO2": [50]}, {}, "'Co' or 'C1O1'"),
        ({"Fe": [101], "Ni": [-1]}, {}, "'Ni' holds -1"),
        ({"Fe": [100], "S": ["<0.01"]}, {}, "is a limit"),
        ({"Fe": ["bal"], "Ni": [20]}, {}, "named as the balance"),
        ({"Fe": [0]}, {"normalize": True}, "it is empty"),
        ({"Ni": [20]}, {"balance": "steel"}, "balance must be"),
    ],
)
def test_refusals_name_the_cause(columns, options, message):
    with pytest.raises(ValueError, match=message):
        read(columns, **options)


def test_bad_rows_keep_their_places():
    formulas, errors = read_components(pd.DataFrame({"Fe": [100, "?", 50, 100]}))
    assert formulas.tolist() == ["Fe1", None, None, "Fe1"]
    assert list(errors) == [1, 2]


@pytest.mark.parametrize("bad", [-1, np.inf, True])
def test_a_bad_number_spoils_only_its_row(bad):
    frame = pd.DataFrame({"Fe": [100, 100, 100], "Ni": [0, bad, None]}, index=[5, 5, 2])
    formulas, errors = read_components(frame)
    assert formulas.tolist() == ["Fe1", None, "Fe1"]
    assert errors == {
        1: f"'Ni' holds {frame['Ni'].tolist()[1]}, which is no finite amount from 0 up."
    }


def test_every_formula_written_is_read_back():
    rng = np.random.default_rng(0)
    symbols = ["Ti", "Al", "V", "I", "H", "O", "Y", "S", "C"]
    shares = rng.dirichlet(np.full(9, 0.2), 300) * (rng.random((300, 9)) < 0.6)
    shares = shares[shares.any(axis=1)]
    rows = read(pd.DataFrame(shares, columns=symbols), normalize=True)
    found = pd.DataFrame(rows, columns=symbols).fillna(0)
    np.testing.assert_allclose(found, shares / shares.sum(axis=1, keepdims=True), rtol=1e-10)
