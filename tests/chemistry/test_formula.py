import json
import math
import random
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymatgen.core import Composition

from skptg import parse_formula
from skptg.chemistry import SYMBOLS, format_formula
from skptg.chemistry.formula.grammar import MAX_DEPTH
from skptg.chemistry.formula.parsing import MAX_LENGTH, rewrite
from skptg.chemistry.formula.plain import not_plain
from skptg.chemistry.formula.terms import count_atoms

# Model-labelled spellings.
CASES = json.loads(Path(__file__).with_name("formula_cases.json").read_text(encoding="utf-8"))
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def close_to(amounts):
    return pytest.approx(dict(amounts), rel=1e-12, abs=0)


def refusal(text, **options):
    with pytest.raises(ValueError, match="Cannot read") as caught:
        parse_formula(text, **options)
    return str(caught.value)


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case["input"]))
def test_labelled_cases(case):
    try:
        amounts = parse_formula(case["input"])
    except ValueError:
        assert case["must"] != "read"
    else:
        assert case["must"] != "refuse"
        assert amounts == close_to(case["amounts"])


SPELLINGS = {
    "Fe2O3": r"""Fe$_{\rm 2}$O$_{\mathrm{3}}$ | $\mathrm{Fe_{2}O_{3}}$ | {Fe}$_2${O}$_3$ | 𝐅𝐞₂𝐎₃
        | Fe\textsubscript{2}O\textsubscript{3} | Fe<SUB>2</SUB>O<inf>3</inf> | Fe&#8322;&nbsp;O3
        | $\alpha$-Fe$_2$O$_3$ | &gamma;-Fe2O3 | β''-Fe2O3 | Alpha Fe2O3 | Fe2O3 (s, hematite)
        | Fe2O3_{(s)} | Fe^{3+}_2O_3 | Fe<sup>3+</sup>2O3 | Fe2.O3 | Fe4/2O30e-1""",
    "CuSO9H10": r"""CuSO$_4\cdot$5H$_2$O | \ce{CuSO4*5H2O} | CuSO₄.5H₂O | CuSO4 . 5H2O
        | CuSO4·5(H2O) | CuSO4·(H2O)5 | [Cu(H2O)4]SO4·H2O | (CuSO4·5D2O) | CuSO4·5H2O(s)""",
    "La0.7Sr0.3": r"""La$_0$$_.$$_7$Sr_0.3 | La<sub>0</sub>.<sub>7</sub>Sr<sub>0,3</sub>
        | La 0.7Sr 0.3 | La_{7/10}Sr$_{\frac{3}{10}}$ | La7.e-1Sr3E−1 | 0.7La–0.3Sr""",
    "Bi0.7Fe0.7Ba0.3Ti0.3O3": """(BiFeO3)0.7-(BaTiO3)0.3 | 0.7 BiFeO3 − 0.3 BaTiO3
        | 0.5(0.4BiFeO3-0.6BaTiO3)+0.5BiFeO3 | 0.7BiFeO3·0.3BaTiO3 | 0,7BiFeO3-0,3BaTiO3""",
    "Fe": "Fe(BCC) | BCC Fe | fcc-Fe | αFe | δ-Fe | ((Fe)) | Fe(Ni)0 | F\u200be | \tFe\r\n",
    "MoTe2": "1T'-MoTe2 | 2H-MoTe2 | MoTe2 (3R) | Mo½Te·Mo½Te",
    "Na2Ca2Si3O9": "Na2O·2CaO·3SiO2",
    "Ca3Al2O6": "3CaO.Al2O3",
    "BeTaO3": "BeTaO₃",
    "NiGaS": "Ni[GaS]",
    "CHI2Cl": "CHI₂Cl",
    "N2H9PO4": "(NH 4 ) 2 HPO 4",
    "C2H4O2": "CH3C(O)OH",
}


@pytest.mark.parametrize(
    ("plain", "text"),
    [(plain, text.strip(" \n")) for plain, texts in SPELLINGS.items() for text in texts.split("|")],
)
def test_spellings_agree_with_pymatgen_on_the_plain_formula(plain, text):
    assert parse_formula(text) == close_to(Composition(plain).get_el_amt_dict())


@pytest.mark.parametrize(
    "text",
    [
        "Li1.2H2O4",
        "Ca1.5H2Os",
        "Na0.3(H2O)1.3CoO2",
        "LaO.9F.1FeAs",
        "Ba2In2O4.5(OH)",
        "LaO1.5FeAs",
        "Ca10(PO4)5.5(OH)2",
        "(GeTe)2.5Sb2Te3",
        "Na3V2(PO4)2.5O2F",
        "(NH4)2.5HPW12O40",
        "CuSO4.5H2O1",
        "CsVI3",
        "(I2)3",
        "Li7P3S10.5BrO",
        "S3.25Fe2H4",
    ],
)
def test_text_that_only_resembles_a_doubtful_kind_is_read_as_written(text):
    assert parse_formula(text) == close_to(Composition(text).get_el_amt_dict())


@pytest.mark.parametrize(
    ("text", "position", "cause", "spelling"),
    [
        ("CuSO4.5H2O", 6, "amount of water", "CuSO4·5H2O"),
        (r"\ce{CuSO4.5H2O}", 10, "amount of water", "CuSO4·5H2O"),
        ("K4[Fe(CN)6].3D2O", 12, "amount of water", "K4[Fe(CN)6]·3D2O"),
        ("NaCl 2H2O", 5, "amount of water", "NaCl·2H2O"),
        ("CuSO4-5H2O", 6, "middle dot", "CuSO4·5H2O"),
        ("CuSO4×5H2O", 6, "middle dot", "CuSO4·5H2O"),
        ("CuSO₄5H₂O", 6, "two numbers", None),
        (r"CuSO_\mathrm{4}5H_2O", 16, "two numbers", None),
        ("Mg(NO3)2.6H20", 9, "amount of H20", "Mg(NO3)2·6H2O"),
        ("Al2O3.2SiO2", 6, "amount of SiO2", "Al2O3·2SiO2"),
        ("CuCO3.3Cu(OH)2", 6, "amount of Cu(OH)2", "CuCO3·3Cu(OH)2"),
        ("LiBH4.2NH3", 6, "amount of NH3", "LiBH4·2NH3"),
        ("ZnCl2.2CH3OH", 6, "amount of CH3OH", "ZnCl2·2CH3OH"),
        ("NaF.2AlCl3", 4, "amount of AlCl3", "NaF·2AlCl3"),
        ("La0·7Sr0·3MnO3", 4, "decimal point", "La0.7Sr0.3MnO3"),
        ("Li1·2Mn1·8O4", 4, "decimal point", "Li1.2Mn1.8O4"),
        ("Fe(II)Fe(III)2O4", 3, "oxidation state", "FeFe2O4"),
        ("FeIII2O3", 3, "oxidation state", "Fe2O3"),
        ("NaI(Tl)", 4, "dopant", None),
        ("Ti02", 3, "letter O", "TiO2"),
        ("СаО", 1, "CYRILLIC CAPITAL LETTER ES", "CaO"),
        ("FE2O3", 2, "no element", "Fe2O3"),
        ("MAPbI3", 1, "abbreviation", "(CH3NH3)PbI3"),
        ("Ti-6Al-4V", 1, "Ti90Al6V4, with amounts='weight'", None),
        ("63Sn-37Pb", 1, "Sn63Pb37, with amounts='weight'", None),
        ("94WC-6Co", 1, "by weight", None),
        ("Li2O-2SiO2", 1, "share", None),
        ("0.5CuSO4·5H2O-0.5NaCl", 14, "brackets", None),
        ("45S5", 1, "leading number", None),
        ("\ufeff Fe<sub>2</sub>O<sub>3</sub>Qq", 30, "'Qq' is no element", None),
        ("La$_{1-x}$Sr$_x$", 4, "variable", None),
        ("V_{O}", 2, "must be a number", None),
        ("{TiO}$_2$", 5, "braces", None),
        ("Fe²O³", 3, "superscript", None),
        ("SO42⁻", 5, "charge", None),
        ("Fe^+2O", 3, "superscript", None),
        ("Cu(acac)", 4, "known label", None),
        ("Fe1½O", 4, "two numbers", None),
        ("Bi2E3", 4, "no element", None),
        ("Fe1e-400Ni", 3, "too small", None),
        ("Fe٢O٣", 3, "ARABIC-INDIC", None),
        ("Fe2O3\nTiO2", 6, "several formulas", None),
    ],
)
def test_refusals_give_the_position_the_cause_and_a_spelling(text, position, cause, spelling):
    message = refusal(text)
    assert f"at character {position}, " in message
    assert cause in message
    assert re.findall("Did you mean '(.*)'", message) == ([spelling] if spelling else [])


def test_limits():
    assert parse_formula("CO" * (MAX_LENGTH // 2)) == {"C": MAX_LENGTH / 2, "O": MAX_LENGTH / 2}
    assert parse_formula("(" * MAX_DEPTH + "H" + ")2" * MAX_DEPTH) == {"H": 2.0**MAX_DEPTH}
    assert len(message := refusal("H" * 10**7)) < 200
    assert "limit is 5,000" in message
    assert "limit is 5,000" in refusal("Fe2" * 1667)
    assert "nested more than 32" in refusal("(" * 2000 + "H" + ")" * 2000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["(Fe1e200)1e200", "Fe1e308O1e308", "((Fe0)1e300)1e300"])
def test_overflow_is_refused(text):
    assert "too large" in refusal(text)


def test_a_missing_value_is_not_the_compound():
    assert parse_formula("NaN") == {"Na": 1, "N": 1}
    assert "keep_default_na=False" in refusal(float("nan"))
    assert "type bytes" in refusal(b"Fe")


@pytest.mark.parametrize("text", ["Ti90Al6V4", "Ti0.9 Al0.06 V0.04", "Ti-6Al-4V", "90Ti–6Al–4V"])
def test_weights_agree_with_pymatgen(text):
    expected = Composition.from_weight_dict({"Ti": 90, "Al": 6, "V": 4}).fractional_composition
    assert parse_formula(text, amounts="weight") == close_to(expected.get_el_amt_dict())


def test_a_mixture_by_weight_weighs_its_compounds():
    silica, lime = Composition("SiO2"), Composition("CaO")
    expected = (silica * (70 / silica.weight) + lime * (30 / lime.weight)).fractional_composition
    assert parse_formula("70SiO2-30CaO", amounts="weight") == close_to(expected.get_el_amt_dict())


@pytest.mark.parametrize("text", ["FeCr18Ni8", "18Cr-8Ni", "(FeCo)90Zr10", "CuSO4·5H2O", "D2O16"])
def test_unclear_weights_are_refused(text):
    refusal(text, amounts="weight")


def test_an_unknown_option_is_refused():
    with pytest.raises(ValueError, match="amounts must be"):
        parse_formula("Fe", amounts="mass")


# Without iodine, vanadium and hydrogen, no Roman numeral or hydrate comes up by chance.
symbols = st.sampled_from([symbol for symbol in SYMBOLS if symbol not in ("I", "V", "H")])
# Nor do these amounts add up to the 1 or the 100 of an alloy.
numbers = st.integers(2, 29).map(str) | st.sampled_from(["0.21", "0.007", "1/7", "2.5e-07"])
trees = st.recursive(
    st.lists(st.tuples(symbols, numbers), min_size=1, max_size=3),
    lambda inner: st.lists(st.tuples(symbols | inner, numbers), min_size=1, max_size=3),
    max_leaves=5,
)
SUBSCRIPT_STYLES = [
    str,
    " {} ".format,
    "$_{{{}}}$".format,
    "<sub>{}</sub>".format,
    lambda number: number.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")),
]


def spell(tree, subscript, brackets):
    return "".join(
        (unit if isinstance(unit, str) else spell(unit, subscript, brackets).join(brackets))
        + subscript(number)
        for unit, number in tree
    )


def count(tree):
    atoms = Counter()
    for unit, number in tree:
        for symbol, amount in ({unit: 1} if isinstance(unit, str) else count(unit)).items():
            atoms[symbol] += amount * Fraction(number)
    return atoms


@seeded
@given(trees, st.sampled_from(SUBSCRIPT_STYLES), st.sampled_from(["()", "[]", "（）"]))
def test_nested_formulas_agree_with_exact_arithmetic(tree, subscript, brackets):
    expected = {symbol: float(amount) for symbol, amount in count(tree).items()}
    assert parse_formula(spell(tree, subscript, brackets)) == close_to(expected)


@seeded
@given(st.dictionaries(st.sampled_from(SYMBOLS), st.floats(1e-300, 1e300), min_size=1, max_size=6))
def test_amounts_round_trip_exactly(amounts):
    assert parse_formula("".join(f"{symbol}{n}" for symbol, n in amounts.items())) == amounts


def test_writing_every_amount_gets_a_formula_read():
    rng = random.Random(0)
    suspects = ["Ti", "Al", "V", "I", "Y", "O", "H", "C", "N", "S", "Cl", "Cu", "Ba", "Si", "B"]
    for _ in range(3000):
        chosen = rng.sample(suspects, rng.randint(2, 5))
        atoms = {symbol: rng.choice([1, 1, 2, 3, 4, 6, 20, 0.5, 1.5, 2.6]) for symbol in chosen}
        for space in ("", " "):
            assert parse_formula(space.join(f"{s}{n}" for s, n in atoms.items())) == atoms
        assert parse_formula(format_formula(atoms)) == atoms


@pytest.mark.parametrize(
    ("atoms", "formula"),
    [
        ({"K": 1, "O": 1, "H": 1, "Fe": 0}, "KOH"),
        ({"B": 1, "F": 1, "O": 1}, "B1F1O1"),
        ({"Al": 203}, "Al203.0"),
        ({"Li": 1, "Ni": 0.8, "Co": 0.202}, "Li1Ni0.8Co0.202"),
        ({"Li": 4, "Ti": 5012}, "Li4.0Ti5012.0"),
        ({"Fe": 1, "B": 1e-9}, "FeB1e-09"),
    ],
)
def test_formulas_are_written_so_that_they_are_read_back(atoms, formula):
    assert format_formula(atoms) == formula
    assert parse_formula(formula) == {symbol: n for symbol, n in atoms.items() if n}


@pytest.mark.parametrize("atoms", [{}, {"Fe": 0}, {"Fe": -1}, {"FeO": 1}, {"Fe": math.nan}])
def test_impossible_amounts_are_not_written(atoms):
    with pytest.raises(ValueError, match="Cannot write"):
        format_formula(atoms)


@pytest.mark.parametrize(
    "formula", ["Li4Ti5012F1", "Ba1P6013", "C102H204", "Al2Si205H4", "Fe203 Ni100", "Al6061Si1"]
)
def test_a_formula_with_every_amount_is_read_as_it_stands(formula):
    assert parse_formula(formula) == Composition(formula).get_el_amt_dict()


@pytest.mark.parametrize(
    "text", ["Al2Si205(OH)4", "Y1Ba2Cu307", "Y1Ba2Cu3OW", "Au20Sn", "V4Cr4Ti", "KDP", "TiO2 NTs"]
)
def test_slips_and_names_are_refused_on_either_path(text):
    with pytest.raises(ValueError, match=r"may|looks like|acronym"):
        parse_formula(text)


PLAIN_PIECES = [*"HOIVCFBPS()()0125. ", "Fe", "Ga", "Be", "Ta", "H2O", "BCC", "e-5", "0.5", "NH3"]
PIECES = [*PLAIN_PIECES, *"[]{}·*-+/,_^$\\₂⁺½αδxeED\n\u200b", "<sub>", "</sub>", "(s)", "\\ce{"]


@settings(seeded, max_examples=400)
@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join),
    st.sampled_from(["atoms", "weight"]),
)
def test_any_text_gives_a_result_or_a_value_error(text, amounts):
    try:
        atoms = parse_formula(text, amounts=amounts)
    except ValueError as error:
        assert str(error).startswith("Cannot read")
    else:
        assert atoms
        assert all(symbol in SYMBOLS and 0 < n < math.inf for symbol, n in atoms.items())


def test_skipping_the_first_stages_changes_nothing():
    rng = random.Random(0)
    pieces = [
        *PLAIN_PIECES,
        *"YW346789",
        "Ti",
        "Al",
        "Cu",
        "Ba",
        "Ni",
        "Sn",
        "10",
        "25",
        "95",
        "203",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(20_000)]
    texts += [case["input"] for case in CASES] + ["Fe(BCC)", "BCC Fe"]
    for amounts in ("atoms", "weight"):
        passed = set(texts) - not_plain(texts, amounts)
        assert len(passed) > 100
        # A formula is judged alone, whichever lines are beside it.
        assert passed == set(texts) - not_plain(sorted(texts), amounts)
        for text in passed:
            assert count_atoms(text) == count_atoms(rewrite(text, amounts)), text
