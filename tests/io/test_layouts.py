"""Finding the encoding, the separator, the header and the formulas."""

import bz2
import lzma
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skptg.io import read_frame, text
from skptg.io.columns import formula_column
from skptg.io.reading import read_rows
from skptg.io.rows import InputFile
from skptg.io.values import labels, numbers, texts

SAMPLES = Path(__file__).parent / "samples"
UNLIKE_CLEAN = ("class_named_na", "raised_citation", "raised_power", "sample_ids", "unsaved_result")
FORMULAS, GAPS = ["NaCl", "KCl", "Si"], [8.5, 8.4, 1.1]
BODY = "NaCl,8.5\nKCl,8.4\nSi,1.1\n"


def formulas_of(rows):
    return texts(rows, formula_column(rows, None)).tolist()


@pytest.mark.parametrize(
    "name", sorted(p.name for p in SAMPLES.glob("[!.]*") if p.stem not in UNLIKE_CLEAN)
)
def test_each_sample_reads_as_the_clean_one(name):
    rows = read_rows(InputFile(SAMPLES / name))
    assert formulas_of(rows) == FORMULAS
    if name != "no_header.txt":
        assert len(rows.names) == 2
        assert numbers(rows, 1).tolist() == GAPS


def test_samples_that_look_like_something_else():
    assert formulas_of(read_rows(InputFile(SAMPLES / "sample_ids.csv")))[1] == "SiOx"
    carriers = labels(read_rows(InputFile(SAMPLES / "class_named_na.csv")), 1)
    assert carriers.value_counts().to_dict() == {"Li": 10, "Na": 10}


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Exported by,Ann\nDate,2024-02-01\n\nname,Tc\n" + BODY, ["name", "Tc"]),
        ("Operator:,Ann\nTemperature:,300\nname,Tc\n" + BODY, ["name", "Tc"]),
        ("Instrument,UV-2600\nformula,gap\n" + BODY, ["formula", "gap"]),
        ("Material,Halides\nRuns,3\n\nformula,gap\n" + BODY, ["formula", "gap"]),
        ("Gaps, measured in May\nformula,gap\n" + BODY, ["formula", "gap"]),
        ("Alloy composition\nname,Tc\n" + BODY, ["name", "Tc"]),
        ("2024\nformula,gap\n" + BODY, ["formula", "gap"]),
        ("TiO2\n\nformula,gap\n" + BODY, ["formula", "gap"]),
        ("Title; one\nby me; two\nthree\nfour\nformula,gap\n" + BODY, ["formula", "gap"]),
        ('The "best gaps\nformula,gap\n' + BODY, ["formula", "gap"]),
        ("# a, b; c\n" * 150 + "formula,gap\n" + BODY + "# end\n", ["formula", "gap"]),
        ("a line of notes\n" * 30 + "formula,gap\n" + BODY, ["formula", "gap"]),
        ("# run 2\n# formula,gap\n" + BODY, ["formula", "gap"]),
        ("# run two\n# formula gap\n" + BODY.replace(",", " "), ["formula", "gap"]),
        ("```csv\nformula,gap\n" + BODY + "```\n", ["formula", "gap"]),
        ('formula,"gap\n(eV)"\n' + BODY, ["formula", "gap\n(eV)"]),
        ("formula,300\n" + BODY, ["formula", "300"]),
        ("formula,gap,\n" + BODY, ["formula", "gap"]),
        ("formula,gap\nNaCl,8.5,\nKCl,8.4\nSi,1.1,,\n", ["formula", "gap"]),
        ("  formula   gap\n  NaCl      8.5  \n  KCl\t8.4\n  Si        1.1\n", ["formula", "gap"]),
        ("Our band gaps\n\nformula gap\n" + BODY.replace(",", " "), ["formula", "gap"]),
        ('formula "band gap"\nNaCl 8,5\nKCl 8,4\nSi 1,1\n', ["formula", "band gap"]),
        ("formula|gap\n" + BODY.replace(",", "|"), ["formula", "gap"]),
        ("formula,Results,\n,gap,T\n" + BODY.replace("\n", ",1\n"), ["formula", "gap", "T"]),
        ("NaCl 8,5\nKCl 8,4\nSi 1,1\n", ["column 1", "column 2"]),
        (BODY, ["column 1", "column 2"]),
        ("# run 2\n" + BODY.replace(",", " "), ["column 1", "column 2"]),
    ],
    ids=lambda _: "",
)
def test_the_header_is_found(read, content, names):
    rows = read(content)
    assert rows.names == names
    assert formulas_of(rows) == FORMULAS
    assert numbers(rows, 1).tolist() == GAPS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("chemical formula\nFe2 O3\nAl2 O3\n", ["Fe2 O3", "Al2 O3"]),
        ("formula\nNi 60 Nb 40\nNi 50 Nb 50\n", ["Ni 60 Nb 40", "Ni 50 Nb 50"]),
        ("My list\n\nformula\nNi 60 Nb 40\nNi 50 Nb 50\n", ["Ni 60 Nb 40", "Ni 50 Nb 50"]),
        ("pretty formula\n0.7BiFeO3 - 0.3BaTiO3\n", ["0.7BiFeO3 - 0.3BaTiO3"]),
        ("Al1 Co1 Fe1\nAl1 Co1 Ni1\n", ["Al1 Co1 Fe1", "Al1 Co1 Ni1"]),
        ("CuSO4 · 5H2O\nCaSO4 · 2H2O\n", ["CuSO4 · 5H2O", "CaSO4 · 2H2O"]),
        ("SiOx\nNaCl\nKCl\n", ["SiOx", "NaCl", "KCl"]),
        ("Nacl\nNaCl\nKCl\n", ["Nacl", "NaCl", "KCl"]),
        ("Al2o3,1\nNaCl,2\nKCl,3\n", ["Al2o3", "NaCl", "KCl"]),
        ("NaN\nNaCl\nKCl\n", ["NaN", "NaCl", "KCl"]),
        ("# to try\nNaCl\nKCl\n", ["NaCl", "KCl"]),
        ("formula class\nNaCl salt\nSi metalloid\n", ["NaCl", "Si"]),
        ("Composition\nname Tc\nNaCl 1\nKCl 2\n", ["NaCl", "KCl"]),
        ("Salts\nNaCl\nKCl\n", ["NaCl", "KCl"]),
        ("Al1 Co1,5\nAl1 Ni1,6\n", ["Al1 Co1", "Al1 Ni1"]),
        ("Candidates\nNaCl\nKCl\n", ["NaCl", "KCl"]),
        ("Candidates for May\n\nformula\nNaCl\n", ["NaCl"]),
        ("name,y\nwater,n/a\nNaCl,1\nKCl,2\nSi,3\n", ["water", "NaCl", "KCl", "Si"]),
        ("name,kind\nice,compound\nNaCl,salt\nKCl,salt\n", ["ice", "NaCl", "KCl"]),
        ("formula,a,b,c,d\nH,,,,\nHe,1,2,3,4\nLi,1,2,3,4\n", ["H", "He", "Li"]),
        ("formula,y\n\nXx,\nH,1\nHe,2\n", ["Xx", "H", "He"]),
        ("#,formula\n#1,NaCl\n#2,KCl\n", ["NaCl", "KCl"]),
        ("sample formula\nS1 NaCl\nS2 KCl\n", ["NaCl", "KCl"]),
        ("well,ok,salt\nB2,Y,NaCl\nC3,N,KCl\n", ["NaCl", "KCl"]),
        ("run,salt\nSN-01,NaCl\nSN-02,KCl\n", ["NaCl", "KCl"]),
        ("run,salt\nS1a,NaCl\nS1b,KCl\n", ["NaCl", "KCl"]),
        ("Formula (nominal),substrate\nSiOx,Si\n", ["SiOx"]),
        ("compound name,substrate\nSiOx,Si\n", ["SiOx"]),
        ("name,substrate\nSiOx,Si\nquartz,Si\n", ["SiOx", "quartz"]),
        ("film,Substrate\nDLC,Si\nglass,MgO\n", None),
        ("name,y\nKOH,1\nWO3,2\nV2O5,3\n", ["KOH", "WO3", "V2O5"]),
        ("sample,y\nCS2,1\nHS2,2\nNS2,3\n", None),
        ("name,y\nS1C1,1\nS1C2,2\n", None),
        ("trial,y\nI,1\nII,2\nIV,3\n", None),
        ("Table 1\nMaterial   Band gap (eV)\nNaCl       8.5\nKCl        8.4\n", ["NaCl", "KCl"]),
        ("sample,y\nS1,1\nS2,2\nblank,3\n", None),
    ],
    ids=lambda _: "",
)
def test_no_formula_is_lost_split_or_taken_from_another_column(read, content, expected):
    if expected is None:
        with pytest.raises(ValueError, match="`formula`"):
            formulas_of(read(content))
    else:
        assert formulas_of(read(content)) == expected


def test_a_nul_in_a_cell_is_kept(read):
    assert texts(read("formula,note\nSi,a\0\nGe,b c\n"), 1).tolist() == ["a\0", "b c"]


def test_skip_rows_fixes_the_header(read):
    assert read("H,1\nHe,2\n", skip_rows=0).names == ["H", "1"]
    assert read("a,b\nformula,y\nHe,2\n", skip_rows=0).names == ["a", "b"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
)
def test_the_encoding_is_found(read, encoding):
    rows = read(("formula,Å at 25 °C\n" + "CuSO4·5H2O,µ–µ–µ–µ–µ–µ\n" * 3).encode(encoding))
    assert rows.table.to_pylist() == [{"formula": "CuSO4·5H2O", "Å at 25 °C": "µ–µ–µ–µ–µ–µ"}] * 3


def test_a_character_across_the_end_of_the_sample_does_not_change_the_encoding(read):
    start = "formula,note\n" + "Si,µm\n" * 500 + "Ge,"
    note = "a" * (text.ENCODING_SAMPLE_BYTES - len(start.encode()) - 1) + "µ"
    assert read(f"{start}{note}\n").table["note"][-1].as_py()[-2:] == "aµ"


@pytest.mark.parametrize(("suffix", "compress"), [("bz2", bz2.compress), ("xz", lzma.compress)])
def test_compressed_text_is_read(read, suffix, compress):
    content = compress(b"formula\tgap, eV\nSi\t1,1\n")
    assert read(content, f"in.tsv.{suffix}").names == ["formula", "gap, eV"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    separator=st.sampled_from(";\t|"),
    mark=st.sampled_from(".,"),
    title=st.sampled_from(["", "Gaps, May 2024\n", "# a b c\n", "Run 7\n\n"]),
    headers=st.lists(st.sampled_from(["gap, eV", "T (K, ±1)", "a b", "y"]), min_size=1, max_size=3),
    formulas=st.lists(st.sampled_from(["Si", "Ca(OH)2", "Fe2 O3", "Li0.5CoO2"]), min_size=1),
    value=st.integers(-9999, 9999).map(lambda n: n / 100),
)
def test_commas_and_spaces_in_cells_never_pass_for_the_separator(
    tmp_path_factory, separator, mark, title, headers, formulas, value
):
    cells = [str(value).replace(".", mark)] * len(headers)
    lines = [["formula", *headers], *([formula, *cells] for formula in formulas)]
    path = tmp_path_factory.getbasetemp() / "layout.txt"
    path.write_text(title + "\n".join(map(separator.join, lines)), encoding="utf-8")
    frame = read_frame(path)
    assert frame.columns.tolist() == lines[0]
    assert frame.to_numpy().tolist() == [[f, *[value] * len(headers)] for f in formulas]
