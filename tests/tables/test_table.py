import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pymatgen.core import Element

from skptg import Layout, PeriodicTable, load_table
from skptg.chemistry import SYMBOLS
from skptg.tables import as_table
from skptg.tables.builtin import LEARNED_NAMES

VERSION_1 = Path(__file__).parent / "saved" / "version_1.json"


def test_a_table_of_format_version_1_opens_whole():
    table = PeriodicTable.load(VERSION_1)
    assert (table.name, table.layout.kind, len(table.layout)) == ("learned square", "square", 9)
    assert str(table) == "Cl  ·   K\nF   ·   Na\nC   ·   Li"
    assert table.coordinates.loc["Li"].tolist() == [1.0, -1.0]
    assert table.properties.loc["Li"].to_dict() == {"mass": 6.94, "electronegativity": 0.98}
    for name, value in {"mass": 20.192689, "g": 0.664668, "length_scale": 1.013225}.items():
        assert table.landscape(name, [[0.5, -0.25]]) == pytest.approx([value], rel=1e-5)


def test_a_table_of_format_version_2_opens_whole():
    table, older = PeriodicTable.load(VERSION_1.with_stem("version_2")), as_table(VERSION_1)
    assert (table.name, table.supervised, str(table)) == ("renamed", True, str(older))
    assert table.landscape("mass") == pytest.approx(older.landscape("mass"))


def test_version_1_recorded_supervision_in_the_name(tmp_path):
    (tmp_path / "t.json").write_text(VERSION_1.read_text().replace("learned", "supervised"))
    assert as_table(str(tmp_path / "t.json")).supervised
    assert not as_table(VERSION_1).supervised


@pytest.mark.parametrize("supervised", [True, False])
def test_supervision_follows_a_table_into_its_file_and_its_coordinates(supervised, tmp_path):
    table = PeriodicTable.load(VERSION_1.with_stem("version_2"))
    table.name, table.supervised = "supervised once", supervised
    table.save(tmp_path / "t.json")
    for source in (tmp_path / "t.json", table.coordinates, table.coordinates.iloc[:3, :1] * 2):
        assert as_table(source).supervised == supervised
    assert not PeriodicTable(table.coordinates, supervised=False).coordinates.attrs


@pytest.mark.parametrize("name", ["standard", "cone"])
def test_saving_loses_nothing(name, tmp_path):
    table = load_table(name)
    table.save(tmp_path / "a.json")
    again = PeriodicTable.load(tmp_path / "a.json")
    again.save(tmp_path / "b.json")
    pd.testing.assert_frame_equal(again.coordinates, table.coordinates, check_exact=True)
    assert str(again) == str(table)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda parts: parts.update(version=3), "format version 3.*upgrade"),
        (lambda parts: parts.update(version=2, supervised="no"), "true or false"),
        (lambda parts: parts.update(format="other"), "not a saved table"),
        (lambda parts: parts.pop("symbols"), "'symbols' is missing"),
        (lambda parts: parts["symbols"].pop(), "damaged"),
        (lambda parts: parts["symbols"].__setitem__(0, "Xx"), "Unknown element"),
        (lambda parts: parts["coordinates"]["u1"].__setitem__(0, 0.123), "lie on a node"),
        (lambda parts: parts["coordinates"]["u1"].__setitem__(0, None), "missing or infinite"),
        (lambda parts: parts["smoothness"].update(beta=-1), "impossible value"),
        (lambda parts: parts["layout"]["cells"].pop(), "wrong shape"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    parts = json.loads(VERSION_1.read_text())
    change(parts)
    (tmp_path / "t.json").write_text(json.dumps(parts))
    with pytest.raises(ValueError, match=message):
        PeriodicTable.load(tmp_path / "t.json")


@pytest.mark.parametrize("content", [b"", b"[1]", b"\xff\x00\x81", b"[" * 10**5, b'{"format": '])
def test_a_file_that_is_no_table_is_refused(content, tmp_path):
    (tmp_path / "t.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a saved table"):
        PeriodicTable.load(tmp_path / "t.json")


def test_the_standard_table_agrees_with_pymatgen():
    coordinates = load_table("standard").coordinates
    assert not coordinates.duplicated().any()
    for number, (symbol, (group, period)) in enumerate(coordinates.iterrows(), 1):
        element = Element(symbol)
        assert (number, int(group), period) == (element.Z, element.group, element.row)
    assert len(coordinates) == 118


@pytest.mark.parametrize("name", [*LEARNED_NAMES, "materials"])
def test_built_in_tables_never_change(name):
    """Users store descriptors under these tables' names."""
    coordinates = load_table(name).coordinates
    assert tuple(coordinates.index) == SYMBOLS[:103]
    assert not coordinates.duplicated().any()
    checksum = np.sum(
        np.arange(1, 104) ** 2 @ coordinates.to_numpy() * np.sqrt([2, 3, 5])[: coordinates.shape[1]]
    )
    expected = {
        "square": 274298.673,
        "cone": -212591.383,
        "cylinder": 323853.539,
        "cuboid": 511450.178,
        "materials": -313341.964,
    }
    assert checksum == pytest.approx(expected[name], abs=1e-3)


def test_landscapes_follow_the_property_in_its_own_units():
    table = load_table("square")
    values = table.properties["melting_point"]
    at_elements = table.landscape("melting_point", table.coordinates)
    assert np.abs(at_elements - values).mean() < values.std() / 3
    np.testing.assert_allclose(table.landscape(values - 273, table.coordinates), at_elements - 273)
    assert table.landscape("g", [[0, 0], [9, 9]]).min() > 0
    with pytest.raises(ValueError, match="no landscape of 'colour'"):
        table.landscape("colour")


def test_a_table_without_properties_carries_the_users_values():
    table = load_table("standard")
    values = table.coordinates["group"] + table.coordinates["period"]
    hidden = table.landscape(values.drop("Rh"), [[9, 5]])
    assert hidden == pytest.approx([14], abs=0.2)
    with pytest.raises(ValueError, match="no properties"):
        table.landscape("g")


def test_every_element_is_printed_once_even_where_points_coincide():
    points = np.random.default_rng(0).normal(size=(40, 3)).round()
    assert sorted(str(PeriodicTable(pd.DataFrame(points, SYMBOLS[:40]))).split()) == sorted(
        SYMBOLS[:40]
    )


def test_changing_the_coordinates_leaves_the_table_alone():
    table = load_table("standard")
    frame = table.coordinates
    frame.iloc[0] = 99
    assert table.coordinates.iloc[0].tolist() == [1, 1]


def test_elements_must_lie_on_the_layout():
    with pytest.raises(ValueError, match="lie on a node"):
        PeriodicTable(pd.DataFrame([[0.3, 0]], ["H"]), layout=Layout.square(3))


def test_a_frame_of_points_is_read_by_its_column_names():
    table = load_table("square")
    points = table.coordinates.loc[["Fe", "Na"]]
    np.testing.assert_array_equal(
        *(table.landscape("density", points[c]) for c in (["u1", "u2"], ["u2", "u1"]))
    )
