"""What a workbook holds beside its values, and writing one."""

import datetime
import io
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt

from skptg.io import read_frame, write_frame
from skptg.io.values import condition, labels, numbers, texts
from skptg.io.writing import write_tables

SAMPLES = Path(__file__).parent / "samples"


def xlsx_of(fill):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        fill(book, book.add_worksheet())
    return content.getvalue()


def ods_of(*cells):
    """Return a sheet with "formula" above these cells, each given as its attributes and content."""
    names = ("office", "style", "table", "text")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties style:text-position="{place}"/>'
        "</style:style>"
        for name, place in (("up", "33% 58%"), ("down", "sub 58%"))
    )
    rows = "".join(
        f"<table:table-row><table:table-cell {cell}</table:table-cell></table:table-row>"
        for cell in ('office:value-type="string"><text:p>formula</text:p>', *cells)
    )
    with ZipFile(SAMPLES / "clean.ods") as old, ZipFile(content := io.BytesIO(), "w") as new:
        for name in set(old.namelist()) - {"content.xml"}:
            new.writestr(name, old.read(name))
        new.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}"
            "</office:automatic-styles><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def rich_xlsx(raised):
    def fill(book, sheet):
        up, down = (book.add_format({"font_script": script}) for script in (1, 2))
        sheet.write("B2", "formula")
        sheet.write_rich_string("B3", "TiO", down, "2", up, raised)

    return xlsx_of(fill)


def rich_xls(raised):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    up, down = (xlwt.easyfont(f"escapement {place}") for place in ("superscript", "subscript"))
    sheet.write(1, 1, "formula")
    sheet.write_rich_text(2, 1, ["TiO", ("2", down), (raised, up)])
    book.save(content := io.BytesIO())
    return content.getvalue()


def rich_ods(raised):
    return ods_of(
        'office:value-type="string"><text:p>TiO<text:span text:style-name="down">2</text:span>'
        f'<text:span text:style-name="up">{raised}</text:span></text:p>'
    )


@pytest.mark.parametrize(("raised", "expected"), [("12", "TiO2¹²"), ("[1,2]", "TiO2^{[1,2]}")])
@pytest.mark.parametrize("make", [rich_xlsx, rich_xls, rich_ods])
def test_raised_text_stays_raised(read, make, raised, expected):
    rows = read(make(raised), make.__name__.replace("_", "."))
    assert texts(rows, 0).tolist() == [expected]


def test_a_raised_power_is_not_a_third_digit(read):
    with pytest.raises(ValueError, match="row 4 has '10³'"):
        numbers(read((SAMPLES / "raised_power.xlsx").read_bytes(), "in.xlsx"), 1)


def test_a_result_that_was_never_saved_is_no_blank_and_no_zero(read):
    def fill(book, sheet):
        sheet.write_column("A1", ["y", 1, "=A2+1"])
        sheet.write_formula("A4", "=A2+2", None, 3)

    for name, content in [
        ("in.xlsx", (SAMPLES / "unsaved_result.xlsx").read_bytes()),
        ("in.xlsx", xlsx_of(fill)),
        ("in.ods", ods_of('office:value-type="float" office:value="1">', 'table:formula="of:=1">')),
    ]:
        with pytest.warns(UserWarning, match="no saved result in row 3,"):
            rows = read(content, name)
        for reader in condition, labels:
            with pytest.raises(ValueError, match="row 3 has '#NO SAVED RESULT'"):
                reader(rows, len(rows.names) - 1)


def test_an_error_cell_is_no_blank(read):
    def fill(book, sheet):
        sheet.write_column("A1", ["y", 1, 2])
        sheet.write_formula("A4", "=1/0", None, "#DIV/0!")

    assert texts(read(xlsx_of(fill), "in.xlsx"), 0).tolist() == ["1", "2", "#DIV/0!"]


def test_a_cell_merged_downwards_holds_for_each_of_its_rows(read):
    def fill(book, sheet):
        sheet.merge_range("B1:C1", "Our samples")
        sheet.write_row("B2", ["formula", "T"])
        sheet.merge_range("B3:B4", "PbTe")
        sheet.write_column("C3", [300, 400])

    table = read(xlsx_of(fill), "in.xlsx").table
    assert table.to_pydict() == {"formula": ["PbTe", "PbTe"], "T": [300, 400]}


def test_a_merged_cell_of_an_ods_file_holds_too(read):
    number = '</table:table-cell><table:table-cell office:value-type="float" office:value="{}">'
    merged = 'table:number-rows-spanned="2" office:value-type="string"><text:p>PbTe</text:p>'
    rows = read(ods_of(merged + number.format(300), ">" + number.format(400)), "in.ods")
    assert texts(rows, 0).tolist() == ["PbTe", "PbTe"]


def test_a_far_stray_value_is_refused_before_it_takes_the_memory(read):
    def fill(book, sheet):
        sheet.write_column("A1", ["formula", "Si"])
        sheet.write("XFD20000", "x")

    with pytest.raises(ValueError, match="column XFD and row 20000"):
        read(xlsx_of(fill), "in.xlsx")


def test_written_text_stays_text_and_numbers_become_numbers(read, tmp_path):
    content = "=group,id,gap,note\n-43m,007,8.5,=1+1\n-1,12,,{=A1}\n2,2E3,1e-05,http://a.b\n"
    write_tables([read(content).table], tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [
        ("=group", "id", "gap", "note"),
        ("-43m", "007", 8.5, "=1+1"),
        ("-1", "12", None, "{=A1}"),
        ("2", "2E3", 1e-5, "http://a.b"),
    ]
    assert {cell.data_type for row in sheet.rows for cell in row} == {"s", "n"}


def test_a_frame_survives_a_workbook(tmp_path):
    frame = pd.DataFrame(
        {
            "formula": ["NaN", "Si"],
            "gap": [None, 1.25],
            "count": [1, 2],
            "is_metal": [True, False],
            "when": [datetime.datetime(2024, 2, 1), datetime.datetime(2024, 2, 1, 12, 30)],
        }
    )
    write_frame(frame, tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(read_frame(tmp_path / "out.xlsx"), frame, check_dtype=False)


def test_what_a_sheet_cannot_hold_is_refused(tmp_path):
    with pytest.raises(ValueError, match="32,767 characters"):
        write_frame(pd.DataFrame({"note": ["a" * 40_000]}), tmp_path / "out.xlsx")
    with pytest.raises(ValueError, match="holds 1,048,576 rows"):
        write_frame(pd.DataFrame({"n": range(2**20)}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
