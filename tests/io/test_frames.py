"""The public functions, Parquet's round trip, and columns as conditions and targets."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from skptg.io import read_frame, write_frame
from skptg.io.rows import PIECE_ROWS
from skptg.io.values import condition, numbers, target
from skptg.io.writing import with_columns, write_tables

TIMES = pd.DataFrame(
    {
        "formula": ["Si", "Ge", "Sn"],
        "anneal": pd.to_timedelta(["2h", None, "90s"]),
        "month": pd.period_range("2024-01", periods=3, freq="M"),
        "range": pd.interval_range(0, 3),
    }
)


def test_read_frame_makes_numbers_only_of_what_is_surely_numbers(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("Run 2\nid; formula ;gap;sigma\n007;NaN;1,5;<1E-10\n008;Si;n/a;2E-3\n")
    expected = pd.DataFrame(
        {"id": ["007", "008"], "formula": ["NaN", "Si"], "gap": [1.5, None]},
    )
    pd.testing.assert_frame_equal(read_frame(path), expected.assign(sigma=["<1E-10", "2E-3"]))
    assert read_frame(path, limit_as_value=True)["sigma"].tolist() == [1e-10, 2e-3]


def test_a_column_of_sodium_nitride_alone_is_no_gap(tmp_path):
    write_frame(pd.DataFrame({"formula": ["NaN"]}), tmp_path / "out.csv")
    assert read_frame(tmp_path / "out.csv")["formula"].tolist() == ["NaN"]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.RangeIndex(5, 11, 2),
        pd.RangeIndex(1, 4, name="sample"),
        pd.Index([7, 3, 9]),
        pd.Index(["a", "b", "c"], name="formula"),
        pd.period_range("2020", periods=3, freq="Y", name="year"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["batch", "run"]),
    ],
)
def test_parquet_round_trips_with_new_columns(read, tmp_path, index):
    frame = TIMES.set_axis(index).rename_axis(columns="field")
    frame.attrs = {"source": "lab"}
    rows = read(frame.to_parquet(), "in.parquet")
    write_tables([with_columns(rows, pd.DataFrame({"u1": [1.0, 2, 3]}))], tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written, frame.assign(u1=[1.0, 2, 3]))
    assert written.attrs == frame.attrs


@pytest.mark.parametrize(
    "columns", [[0, 1], pd.MultiIndex.from_tuples([("a", "formula"), ("b", "gap")])]
)
def test_parquet_stays_readable_whatever_the_labels_were(read, tmp_path, columns):
    rows = read(pd.DataFrame([["Si", 1.1]], columns=columns).to_parquet(), "in.parquet")
    write_tables([with_columns(rows, pd.DataFrame({"u1": [0.5]}))], tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").to_numpy().tolist() == [["Si", 1.1, 0.5]]


def test_an_index_keeps_its_rows_across_pieces(read):
    formulas = ["Si", *["Sn"] * PIECE_ROWS, "Ge"]
    frame = pd.DataFrame({"formula": formulas}, pd.RangeIndex(5, PIECE_ROWS + 7))
    found = read(frame.to_parquet(), "in.parquet").table.to_pandas()["formula"]
    pd.testing.assert_series_equal(found, frame["formula"])


def test_times_and_the_index_are_spelled_out_in_text(tmp_path):
    TIMES.rename_axis("sample").to_parquet(tmp_path / "in.parquet")
    # In this process, pandas has already told Arrow of its types.
    command = [sys.executable, "-m", "skptg", "featurize", tmp_path / "in.parquet"]
    header, first, *_ = subprocess.check_output(command, text=True).splitlines()
    assert header.startswith("formula,anneal,month,range,sample,")
    assert first.startswith('Si,0 days 02:00:00,2024-01,"(0, 1]",0,')


def test_write_frame_writes_only_a_named_index(tmp_path):
    frame = pd.DataFrame({"group": ["-43m"], "gap": [np.nan]}, index=[4])
    write_frame(frame, tmp_path / "a.csv")
    write_frame(frame.rename_axis("run"), tmp_path / "b.tsv")
    assert (tmp_path / "a.csv").read_text() == "group,gap\n'-43m,\n"
    assert (tmp_path / "b.tsv").read_text() == "run\tgroup\tgap\n4\t'-43m\t\n"


def column(read, *cells, **options):
    return read("formula;y\n" + "".join(f"Si;{cell}\n" for cell in cells), **options)


def test_a_limit_is_named_and_can_be_the_value(read):
    with pytest.raises(ValueError, match=r"row 2 has '<1E-10'.* a limit.*`limit_as_value`"):
        target(column(read, "<1E-10", "3"), 1)
    rows = column(read, "<1E-10", "≥ 2,5", "3", limit_as_value=True)
    assert target(rows, 1).tolist() == [1e-10, 2.5, 3]


def test_powers_of_ten_are_read_as_papers_write_them(read):
    rows = column(read, "1.2×10⁻³", "3 x 10^4", "5×10^{-2}")
    assert numbers(rows, 1).tolist() == [1.2e-3, 3e4, 5e-2]


def test_a_condition_is_numbers_or_else_categories(read):
    np.testing.assert_array_equal(condition(column(read, "300", "", "4,5"), 1), [300, np.nan, 4.5])
    polytypes = condition(column(read, "2H", "3R", "n/a", "2H"), 1)
    assert polytypes.cat.codes.tolist() == [0, 1, -1, 0]
    assert condition(column(read, "+", "-"), 1).tolist() == ["+", "-"]
    with pytest.raises(ValueError, match="row 2 has '300 K'"):
        condition(column(read, "300 K", "400 K"), 1)
    bad = {}
    assert condition(column(read, "300", "RT", "400"), 1, bad).isna().tolist() == [0, 1, 0]
    assert list(bad) == [3]


def test_a_target_is_numbers_or_classes_and_asks_if_it_is_both(read):
    assert target(column(read, "1", ""), 1, allow_missing=True).isna().tolist() == [False, True]
    assert target(column(read, "1", "2"), 1, "classification").tolist() == ["1", "2"]
    with pytest.raises(ValueError, match="`task`"):
        target(column(read, "1", "low", "low"), 1, bad={})
