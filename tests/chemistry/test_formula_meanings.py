"""Text that fits the grammar, but whose writer may have meant something else."""

import re

import pytest
from pymatgen.core import Composition

from skptg import parse_formula


def cases(text):
    return [case.strip() for case in re.split(r"[|\n]", text) if case.strip()]


def refusal(text, **options):
    with pytest.raises(ValueError, match="Cannot read") as caught:
        parse_formula(text, **options)
    return str(caught.value)


def amounts_of(plain):
    return pytest.approx(Composition(plain).get_el_amt_dict())


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("(Ni₆₀Nb₄₀)₉₅ Sn₅", "Ni57Nb38Sn5"),
        ("(Fe70Co30)0.8B0.2", "Fe0.56Co0.24B0.2"),
        ("(Fe0.7Co0.3)80B20", "Fe56Co24B20"),
        ("(CoCrFeNi)0.92Ti0.04Al0.04", "Co0.23Cr0.23Fe0.23Ni0.23Ti0.04Al0.04"),
        ("(CoCrFeNi)80(AlTi)20", "Co20Cr20Fe20Ni20Al10Ti10"),
        ("La62Al14(Cu5Ag1)12(Ni1Co1)12", "La62Al14Cu10Ag2Ni6Co6"),
        ("(FeCoNi)75(PCB)24Y", "Fe25Co25Ni25P8C8B8Y"),
        ("(Ge20Se80)90Ag10", "Ge18Se72Ag10"),
        ("[(Fe0.5Co0.5)72Mo4B24]50Dy50", "Fe18Co18Mo2B12Dy50"),
        ("[(CuNi)80Ti20]90B10", "Cu36Ni36Ti18B10"),
        ("(80GeS2-20Ga2S3)90(CsCl)10", "Ge72Ga36S198Cs10Cl10"),
        ("(Mg2Si)60(Mg2Sn)40", "Mg200Si60Sn40"),
        ("(CaZn0.4Ag0.2Sb)0.9(LiZnSb)0.1", "Ca0.9Zn0.46Ag0.18SbLi0.1"),
        ("(SnTe)40Sb2Te3", "Sn40Te43Sb2"),
        ("(CoCrFeNi)Al0.3", "CoCrFeNiAl0.3"),
        ("Fe38(CuAg)31", "Fe38Cu31Ag31"),
        ("(Fe0Co0)95Sn5", "Sn5"),
        ("Al98(CuNi)", "Al98CuNi"),
        ("Ba(FeCo)2O4", "BaFe2Co2O4"),
        ("Mg45Si32(H29O69)2", "Mg45Si32H58O138"),
        ("“Fe2O3”", "Fe2O3"),
        ("' β''-Al2O3 '", "Al2O3"),
    ],
)
def test_brackets_and_quotation_marks(text, plain):
    assert parse_formula(text) == amounts_of(plain)


REFUSED = {
    "may share its amount": """(Fe50Co50)3Al | (Ge20Se80)90(AgI)10 | (Ni3Al)95B5 | (WC)94Co6
        (MgCoNiCuZn)O | (BaSr)TiO3 | La2(TiZrHfSn)2O7 | (CoCrFeNi)90Ti4Al2 | (FeAl)0.9Cr0.1""",
    "in percent": "0.95Ni60Nb40-0.05Sn | 0.9(80GeS2-20Ga2S3)-0.1CsCl",
    "grade": "SS 304 | SUS430F | Al7075 | IN738 | S355 | S45C | Ti64 | Bi2212 | Y123 | TiO2 (P25)",
    "acronym": "BSCCO | YBCO7 | KNN | PVDF | BCC | LiPON | 0.7BFO-0.3BaTiO3 | BiFeO3(BFO)",
    "alloy's name": """Ti6Al7Nb | Ti15Mo | Ti6Al2Sn4Zr2Mo | Sn3.0Ag0.5Cu | Sn37Pb | Sn0.7Cu | Al12Si
        Mg3Al1Zn | Fe18Cr8Ni | Co28Cr6Mo | AlSi10Mg | TiAl6V4 | CuZn37 | Ti 6Al 4V | Ti₆Al₄V""",
    "variable": "SiOY | SiNY | Gd1Ba2Cu3 OY | YBa2Cu3O7-Y",
    "seems to be missing": "Bi2Sr2Ca1Cu2O",
    "second formula": """Al2O3 SiC | WC Co | CP Ti | Ag NW | NaCl KCl | ZnO Al | Fe2O3 Al2O3
        TiO 2 P25 | Fe₂O₃ TiO₂ | NiAl B2 | Pt CeO2 | Ni3Al Ti3Al | P2 Na0.67MnO2 | MgH2 Ni""",
}


@pytest.mark.parametrize(
    ("cause", "text"), [(cause, text) for cause, texts in REFUSED.items() for text in cases(texts)]
)
def test_other_meanings_are_refused_with_a_spelling_that_is_read(cause, text):
    message = refusal(text)
    assert cause in message
    for spelling in re.findall("(?:write|Did you mean) '([^']+)'", message):
        assert parse_formula(spelling)


@pytest.mark.parametrize(
    "formula",
    cases(
        """Fe3O4 | LiMn2O4 | Y3Al5O12 | YBa2Cu3O6.9 | P2O5 | H2O | CuSO4·5H2O | LiNi0.5Mn1.5O4
        Ba0.5Sr0.5Co0.8Fe0.2O3 | W18O49 | C6H12O6 | Gd2O2S | NaOH | BiOCl | BaTiO3 | Li3V2(PO4)3"""
    ),
)
def test_a_zero_for_the_last_oxygen_is_mended(formula):
    assert f"Did you mean {formula!r}?" in refusal("0".join(formula.rsplit("O", 1)))


@pytest.mark.parametrize(
    ("text", "literal", "meant"),
    [
        ("(Bi2Te3)95Cu5", "Bi190Te285Cu5", "Bi38Te57Cu5"),
        ("(BaSr)TiO3", "Ba1Sr1Ti1O3", "Ba0.5Sr0.5Ti1O3"),
        ("YBCO", "Y1B1C1O1", "YBa2Cu3O7"),
        ("Al203", "Al203.0", "Al2O3"),
        ("CeIVO2", "Ce1I1V1O2", "CeO2"),
        ("Fe2IIIO3", "Fe2I3O3", "Fe2O3"),
        ("CuICl", "Cu1I1Cl1", "CuCl"),
        ("SIO2", "S1I1O2", "SiO2"),
        ("NaCI", "Na1C1I1", "NaCl"),
        ("PbS NCs", "Pb1S1N1Cs1", "PbS"),
        ("CuSO4.5H2O", "Cu1S1O5.5H2", "CuSO4·5H2O"),
    ],
)
def test_a_refusal_spells_both_meanings(text, literal, meant):
    assert refusal(text).endswith(f"write {literal!r}. Did you mean {meant!r}?")


def test_an_alloy_name_is_spelled_in_percent_and_in_atoms():
    assert re.search("Ti90Al6V4, with amounts='weight'.*'Ti6Al4V1'", refusal("Ti6Al4V"))
    assert "Ti90Al6V4" in refusal("Ti6Al4V", amounts="weight")
    assert "grade" in refusal("Al6061", amounts="weight")


@pytest.mark.parametrize(
    "text",
    cases("Ni60W05Cr35 | Cu95Sn05 | La0.75Y00.25 | La07Sr03MnO3 | Zr5Cu03 | GDC10 | IN706 | SS304"),
)
def test_no_hint_invents_chemistry(text):
    assert "Did you mean" not in refusal(text)


@pytest.mark.parametrize(
    "text",
    cases(
        """Al0.25 Co1 Fe1 Ni1 | Ba O3 Ti | La0.7Sr0.3 MnO3 | Li6PS5 Cl | LiFe PO4 | CH3NH3 PbI3
        Li1.4Al0.4Ti1.6 (PO4)3 | Ca5(PO4)3 OH | Fe75P15 C10 | Li1Fe1 P1O4 | Bi2Te2.7 Se0.3
        B105 | Si136 | LiMg149 | Zr15Si302 | Cu0.898Zn0.102 | Mg2Si0.3Sn0.703 | Al0CoCrFeNi
        Al7Cu2Fe | Ni3Al | TiAl3 | Al12Mo | Mg2.1Sn | Fe80Ni19Mo | HCOOH | COS | YBO3 | INO3
        Bi0.8Ba0.2CuSeO | Ti4Cu2O | Yb3Y | LaVI5O16 | Zr6CI12 | Fe(NCO)2"""
    ),
)
def test_real_formulas_that_look_like_names_or_slips_are_read(text):
    assert parse_formula(text) == amounts_of(text.replace(" ", ""))


def test_ten_atoms_are_round_atomic_percentages_unless_they_name_a_known_alloy():
    assert parse_formula("Ti7Al2Cu") == {"Ti": 7, "Al": 2, "Cu": 1}
    for name in ("AlSi9", "Sn9Zn", "Mg8Al1Zn", "Ti7Al3Cr"):
        assert "alloy's name" in refusal(name)
