"""Reading and writing, below the commands."""

import csv
import datetime
import decimal
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skptg.io.columns import target_column
from skptg.io.parquet import ROW_GROUP_BYTES
from skptg.io.reading import read_batches, read_rows
from skptg.io.rows import PIECE_ROWS, InputFile
from skptg.io.values import labels, numbers, texts
from skptg.io.writing import with_columns, write_tables

CLEAN = "formula,gap\nFe2O3,2.2\nNaN,-0.5\n"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(table):
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()


def written_rows(table, path):
    write_tables([table], path)
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN, {}),
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.rstrip(), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", ", "), {}),
        (CLEAN.replace("\n", ",,\n"), {}),
        (CLEAN.replace("-", "−"), {}),
        (CLEAN.replace(",", ";").replace(".", ","), {}),
        (CLEAN.replace(",", ":"), {"sep": ":"}),
        ("sep=:\n" + CLEAN.replace(",", ":"), {}),
        ('"formula","gap"\n"Fe2O3","2,2"\n"NaN","-5e-1"\n', {}),
        ("\n,\nformula,gap\n\nFe2O3,2.2\n  \n , \n,,,\nNaN,-0.5\n,\n\n", {}),
        ('The "best; gaps\n\n' + CLEAN, {"skip_rows": 1}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (
            workbook(a=[[], [None, "formula", "gap"], [None, "Fe2O3", 2.2], [None, "NaN", -0.5]]),
            {"name": "IN.XLSX"},
        ),
        (
            workbook(
                a=[["notes"]],
                b=[["title"], ["formula", "gap"], ["Fe2O3", 2.2], [], ["NaN", "-0.5"]],
            ),
            {"name": "in.xlsx", "sheet": "B", "skip_rows": 1},
        ),
        (
            parquet(pa.table({"formula": ["Fe2O3", None, "NaN"], "gap": [2.2, None, -0.5]})),
            {"name": "in.parquet"},
        ),
    ],
    ids=lambda _: "",
)
def test_every_way_of_saving_reads_as_the_clean_file(read, content, options):
    rows = read(content, **options)
    assert rows.names == ["formula", "gap"]
    assert texts(rows, 0).tolist() == ["Fe2O3", "NaN"]
    assert numbers(rows, 1).tolist() == [2.2, -0.5]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "in.csv", "no header"),
        ("formula,gap\n,\n", "in.csv", "no rows"),
        ("formula\nNaCl,8.5\nKCl,8.4\n", "in.csv", "row 2: it has 2 "),
        ("formula band gap\nNaCl 8.5\nKCl 8.4\n", "in.dat", "row 2: it has 2 "),
        ("formula,gap,note\nC,5,\nGe,1,\nSi,1,1,\n", "in.csv", "row 4: it has 4 "),
        (CLEAN + "\nExported today\n", "in.csv", "row 5: it has 1 "),
        ('formula,note\nSi,a\nGe,"b\nSn,c\n', "in.csv", "row 3: a quotation mark"),
        (b"formula,\x81\xff\nSi,1\n", "in.csv", "`encoding`"),
        (gzip.compress(CLEAN.encode())[:-9], "in.csv.gz", "cut short"),
        (CLEAN, "in.xlsx", "not a workbook"),
        (workbook(a=[]), "in.xlsx", "no visible sheet"),
        (CLEAN, "in.xlsb", "Save it as"),
        (CLEAN, "in.parquet", "cannot be read as Parquet"),
    ],
    ids=lambda _: "",
)
def test_an_unreadable_file_gets_one_line_with_the_cause(read, content, name, message):
    with pytest.raises(ValueError, match=message) as error:
        read(content, name)
    assert "\n" not in str(error.value)


def test_a_workbook_damaged_inside_gets_a_message(read):
    content = bytearray(workbook(a=[["formula"], ["Si"]]))
    start = content.index(b"sheet1.xml") + 30
    content[start : start + 30] = b"x" * 30
    with pytest.raises(ValueError, match="damaged"):
        read(bytes(content), "in.xlsx")


def test_parquet_columns_of_unusual_types_do_no_harm(read):
    table = pa.table(
        {
            "formula": pa.array(["Si", None, "Ge"], pa.string_view()),
            "image": pa.array([b"\xff", None, b"1"], pa.large_binary()),
            "sites": [[1], None, [2]],
            "day": [datetime.date(2024, 2, 1), None, None],
            "gap": [decimal.Decimal("1.125"), None, decimal.Decimal("0.5")],
        }
    )
    rows = read(parquet(table), "in.parquet")
    assert numbers(rows, target_column(rows, None, [0])).to_dict() == {1: 1.125, 3: 0.5}


def test_rows_keep_their_numbers_across_pieces(read):
    blank = "\n" * PIECE_ROWS
    rows = read(f'title\nformula,note\nH,"two\nlines"\n{blank}He,\n{blank}Li,\n', skip_rows=1)
    second, third = PIECE_ROWS + 4, 2 * PIECE_ROWS + 5
    assert texts(rows, 0).to_dict() == {3: "H", second: "He", third: "Li"}
    batches = [batch.row_numbers.tolist() for batch in read_batches(rows.file, 2)]
    assert batches == [[3, second], [third]]
    sheet = read(workbook(a=[[], ["formula"], ["H"], [], [], ["He"]]), "in.xlsx")
    assert texts(sheet, 0).to_dict() == {3: "H", 6: "He"}


def test_a_late_value_in_a_nameless_column_is_not_lost(read):
    with pytest.raises(ValueError, match=f"row {PIECE_ROWS + 2}: column 2 needs a name"):
        read("formula,\n" + "He,\n" * PIECE_ROWS + "Li,soft\n")


def test_parquet_keeps_every_row_across_row_groups(tmp_path):
    zeros = pa.table({"x": np.zeros(ROW_GROUP_BYTES // 8 // 16)})
    write_tables([*[zeros] * 16, pa.table({"x": [1.0]})], tmp_path / "out.parquet")
    with pq.ParquetFile(tmp_path / "out.parquet") as file:
        assert file.metadata.num_rows == 16 * len(zeros) + 1
        assert file.read_row_group(file.num_row_groups - 1).to_pydict() == {"x": [1.0]}


def test_other_sheets_are_mentioned(read, caplog):
    caplog.set_level("INFO")
    content = workbook(empty=[], old=[["formula"], ["Si"]], new=[["formula"], ["Ge"]])
    assert texts(read(content, "in.xlsx"), 0).tolist() == ["Si"]
    assert "`sheet` for 'new'" in caplog.text
    with pytest.raises(ValueError, match=r"no sheet 'newer'.*'old', 'new'"):
        read(content, "in.xlsx", sheet="newer")


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (["1,234", "0,567"], None, [1.234, 0.567]),
        (["1,234", "12"], ",", [1.234, 12]),
        (["1.234", "12"], ".", [1.234, 12]),
        (["1,234", "950"], None, "row 2.* two readings.*`decimal` ','"),
        (["950", "1.234"], None, "row 3.* two readings.*`decimal` '.'"),
        (["1,5", "2,5", "1.234"], None, "one decimal mark.* row 4"),
        (["1,5", "1.234"], ",", "row 3 has '1.234'"),
        (["1.234,5"], None, "thousands"),
        (["1 234"], None, "thousands"),
        (["1_000"], None, "finite number"),
        (["1", "", "n/a", "inf", "1e999", "2 eV"], None, "row 3 has '', .* and 2 more"),
    ],
)
def test_numbers_have_one_reading_or_none(read, cells, mark, expected):
    rows = read("formula;y\n" + "".join(f"Si;{cell}\n" for cell in cells), decimal=mark)
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            numbers(rows, 1)
    else:
        assert numbers(rows, 1).tolist() == expected


def test_only_a_missing_value_may_be_missing(read):
    assert numbers(read("a,y\n1,n/a\n2,\n"), 1, allow_missing=True).isna().all()
    with pytest.raises(ValueError, match="about 3"):
        numbers(read("a,y\n1,about 3\n"), 1, allow_missing=True)


def test_classes_are_neither_missing_nor_spelt_twice(read):
    assert labels(read("a,y\n1,metal \n2,none\n"), 1).tolist() == ["metal", "none"]
    with pytest.raises(ValueError, match="row 3 has 'N/A'"):
        labels(read("a,y\n1,metal\n2,N/A\n"), 1)
    for slip in "Half metal", "half metal.", "half  metal":
        with pytest.raises(ValueError, match="one spelling"):
            labels(read(f"a,y\n1,half metal\n2,{slip}\n"), 1)
    assert labels(read("a,y\n1,coul\u00e9\n2,coule\u0301\n"), 1).tolist() == ["coulé"] * 2


def test_text_comes_out_byte_for_byte(read, tmp_path):
    content = (
        ",id,id,when,note\n"
        '0,007,12345678901234567890,01/02/2024,"a, ""b""\nc"\n'
        "1,NA,1.50,NaN, µm \n"
        '2,-1e5,+3,"-2,5",-\n'
    )
    write_tables([read(content).table], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == content.encode()


def test_parquet_keeps_its_types_and_index(read, tmp_path):
    frame = pd.DataFrame(
        {
            "formula": pd.Categorical(["Si", "Ge"]),
            "count": pd.array([2**62 + 1, None], dtype="Int64"),
            "when": pd.to_datetime(["2024-02-01", None], utc=True),
            "price": [decimal.Decimal("1.10"), None],
            "sites": [[1, 2], []],
            "small": np.float32([0.1, 0.2]),
        },
        index=pd.Index(["a", "b"], name="sample"),
    )
    rows = read(frame.to_parquet(), "in.parquet")
    table = with_columns(rows, pd.DataFrame({"u1": [0.5, np.nan]}))
    write_tables([table], tmp_path / "out.parquet")
    expected = pd.read_parquet(rows.file.path).assign(u1=[0.5, np.nan])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)
    with pytest.raises(ValueError, match="'sites' holds list"):
        write_tables([table], tmp_path / "out.csv")


def test_excel_cells_keep_their_values(read, tmp_path):
    day = datetime.datetime(2024, 2, 1)
    sheet = [["id", "n", "day", "mixed"], ["007", 3, day, 1.5], ["NA", None, None, "n/a"]]
    table = read(workbook(a=sheet), "in.xlsx").table
    assert table.schema.types == [pa.string(), pa.int64(), pa.date32(), pa.string()]
    assert written_rows(table, tmp_path / "out.csv")[1:] == [
        ["007", "3", "2024-02-01", "1.5"],
        ["NA", "", "", "n/a"],
    ]


def test_text_that_a_spreadsheet_would_run_is_escaped_and_numbers_are_not(tmp_path):
    runs = ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "-2-3"]
    safe = ["-1.5", "+2", "-1e-3", "-2,5", "-1,234.5", "-.5", "-inf", "-", "a=b"]
    table = pa.table({"=name": runs + safe, "x": [-1.5] * len(runs + safe)})
    header, *rows = written_rows(table, tmp_path / "out.csv")
    assert header == ["'=name", "x"]
    assert rows == [["'" + cell, "-1.5"] for cell in runs] + [[cell, "-1.5"] for cell in safe]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.text('a1 ,;"\t\r\né'), st.floats(allow_nan=False)), min_size=1))
def test_any_text_and_float_survive_writing(tmp_path_factory, cells):
    table = pa.table(list(map(list, zip(*cells, strict=True))), names=["text", "number"])
    path = tmp_path_factory.getbasetemp() / "round_trip.tsv"
    write_tables([table], path)
    rows = read_rows(InputFile(path))
    assert list(zip(texts(rows, 0), map(float, texts(rows, 1)), strict=True)) == cells


def test_an_interruption_leaves_the_old_file_and_no_draft(tmp_path):
    def tables():
        yield pa.table({"a": [1]})
        raise KeyboardInterrupt

    path = tmp_path / "out.parquet"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_tables(tables(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
