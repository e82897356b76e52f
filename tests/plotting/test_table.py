import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib import colormaps
from matplotlib.colors import to_rgba
from scipy.spatial.distance import pdist

from skptg import Layout, PeriodicTable, load_table
from skptg.chemistry import SYMBOLS
from skptg.gtm import LAYOUT_NAMES
from skptg.plotting import plot_table
from skptg.plotting.spreading import spread
from skptg.plotting.views import make_view

SOLIDS = ("cone", "cylinder", "cuboid", "free3")


def artist(ax, gid):
    return next(collection for collection in ax.collections if collection.get_gid() == gid)


def tile_labels(ax):
    return [text for text in ax.texts if text.get_text() in SYMBOLS or text.get_text().isdigit()]


def assert_readable(ax, smallest_symbol=0):
    """No rendered text touches another, and each label lies on its own tile."""
    ax.figure.draw_without_rendering()
    texts = [*ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else [])]
    boxes = np.array([text.get_window_extent().extents for text in texts])
    touching = (boxes[:, None, :2] < boxes[:, 2:]).all(axis=2)
    first, second = np.nonzero(np.triu(touching & touching.T, 1))
    assert [(texts[i], texts[j]) for i, j in zip(first, second, strict=True)] == []

    labels = tile_labels(ax)
    for path, symbol in zip(artist(ax, "tiles").get_paths(), labels[::2], strict=True):
        tile, box = path.get_extents(ax.transData), symbol.get_window_extent()
        assert tile.contains(*box.p0) and tile.contains(*box.p1)
        assert ax.bbox.contains(*box.p0) and ax.bbox.contains(*box.p1)
        assert symbol.get_size() >= smallest_symbol


@pytest.mark.parametrize(
    ("kind", "view"),
    [
        *((kind, "auto") for kind in (*LAYOUT_NAMES, "standard", "free1", "free2")),
        *((kind, "3d") for kind in SOLIDS),
        ("cone", "top"),
    ],
)
def test_118_labels_are_readable_and_never_overlap(make_table, kind, view):
    ax = plot_table(make_table(kind, 118), view=view)
    labels = [text.get_text() for text in tile_labels(ax)]
    assert labels[::2] == list(SYMBOLS)
    assert labels[1::2] == [str(number) for number in range(1, 119)]
    assert_readable(ax, smallest_symbol=6.5)


@pytest.mark.parametrize("n_elements", [1, 2, 10, 54, 103])
@pytest.mark.parametrize("kind", [*LAYOUT_NAMES, "free1", "free2", "free3", "free5"])
def test_tiles_are_apart_in_every_view(make_table, kind, n_elements):
    table = make_table(kind, n_elements)
    for name in ["auto", "flat", "top", *["3d"] * (kind in SOLIDS)]:
        view = make_view(table, name)
        gaps = pdist(view.centres[table.node_index], "euclidean" if view.round else "chebyshev")
        assert gaps.min(initial=1) > 0.999
        assert np.isfinite(view.bounds).all()


@pytest.mark.parametrize("inches", [(4, 3), (20, 4)])
def test_labels_follow_a_resized_figure(make_table, inches):
    ax = plot_table(make_table("square"), color="period")
    ax.figure.draw_without_rendering()
    ax.figure.set_size_inches(inches)
    assert_readable(ax)


def test_a_users_font_size_survives_drawing_and_pickling(make_table):
    ax = plot_table(make_table("square", 3))
    ax.texts[0].set_fontsize(2 * ax.texts[2].get_fontsize())
    ax = pickle.loads(pickle.dumps(ax))
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_fontsize() == pytest.approx(2 * ax.texts[2].get_fontsize())


@settings(derandomize=True, max_examples=30, deadline=None)
@given(arrays(float, st.tuples(st.integers(1, 40), st.just(2)), elements=st.floats(0, 6)))
def test_spreading_separates_any_points(points):
    centres = spread(points)
    assert pdist(centres).min(initial=1) > 0.999
    assert np.hypot(*(centres - points).T).max() < np.sqrt(len(points)) + 1


@pytest.mark.parametrize("scale", [[1, 1], [1e-12, 1e-12], [1e9, 1e-3]])
def test_free_coordinates_are_drawn_where_they_are(scale):
    points = np.array([[0.03, 0], [1, 0.11], [0.37, 1], [0.8, 0.6]]) * scale
    ax = plot_table(PeriodicTable(pd.DataFrame(points, index=["H", "Am", "O", "Fe"])))
    centres = [path.get_extents().get_points().mean(0) for path in artist(ax, "tiles").get_paths()]
    np.testing.assert_allclose(np.divide(centres, scale), points / scale, atol=1e-6)
    assert_readable(ax, smallest_symbol=8)


def test_a_moved_tile_is_declared():
    ax = plot_table(PeriodicTable(pd.DataFrame(np.zeros((5, 2)), index=SYMBOLS[:5])))
    assert "crowded tiles are moved aside" in [text.get_text() for text in ax.texts]
    assert_readable(ax)


def test_the_standard_table_is_the_right_way_up():
    ax = plot_table("standard")
    place = {text.get_text(): ax.transData.transform(text.get_position()) for text in ax.texts}
    assert place["H"][1] > place["Li"][1] > place["Fr"][1] > place["La"][1]
    assert place["H"][0] == place["Fr"][0] < place["Fe"][0] < place["He"][0]


def test_a_ring_in_3d_keeps_its_order_and_the_apex_is_on_top():
    layout = Layout.cone(4)
    table = PeriodicTable(pd.DataFrame(layout.nodes, index=SYMBOLS[: len(layout)]), layout=layout)
    centres = make_view(table, "3d").centres
    assert centres[:, 1].argmax() == 0
    base = centres[-16:] - centres[-16:].mean(axis=0)
    assert (np.diff(np.unwrap(np.arctan2(*base.T[::-1]))) > 0).all()


def test_path_follows_atomic_number_whatever_the_rows_order():
    points = pd.DataFrame([[0, 0], [2, 0], [1, 0]], index=["Li", "H", "He"])
    steps = artist(plot_table(PeriodicTable(points), path=True), "path").get_segments()
    assert [step[:, 0].tolist() for step in steps] == [[2, 1], [1, 0]]


def test_values_are_matched_by_symbol_and_gaps_are_white(make_table):
    ax = plot_table(make_table("square", 4), {"Be": 10, "H": 0, "He": 5, "U": 1000})
    expected = [*colormaps["viridis"]([0, 0.5]), to_rgba("white"), colormaps["viridis"](1.0)]
    np.testing.assert_allclose(artist(ax, "tiles").get_facecolors(), expected)
    assert [text.get_color() for text in ax.texts[::2]] == ["white", "black", "black", "black"]


@pytest.mark.parametrize(
    ("classes", "prefix"), [((True, False), "class "), ((1, 0), "class "), (("_a", "b"), "")]
)
def test_classes_take_your_colours(make_table, classes, prefix):
    values, palette = (dict(zip(*pair, strict=True)) for pair in [("HB", classes), (classes, "rb")])
    ax = plot_table(make_table("square", 5), values, cmap=palette)
    expected = [to_rgba(color) for color in "rwwwb"]
    np.testing.assert_allclose(artist(ax, "tiles").get_facecolors(), expected)
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend == [*(f"{prefix}{label}" for label in classes), "no value"]


def test_draws_into_given_axes_and_changes_no_settings():
    before, (figure, axes) = dict(plt.rcParams), plt.subplots(2)
    assert load_table("square").plot(color="melting_point", ax=axes[1]) is axes[1]
    assert plt.get_fignums() == [figure.number]
    assert dict(plt.rcParams) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "colour"}, "one of family, block"),
        ({"color": [1, 2]}, "by element symbol"),
        ({"color": {"Xx": 1}}, "'Xx'"),
        ({"color": {"H": np.nan}}, "all are missing"),
        ({"color": {"H": np.inf, "He": 1}}, "infinite"),
        ({"color": dict(zip(SYMBOLS, SYMBOLS, strict=True))}, "118 classes"),
        ({"color": "block", "cmap": {"s": "red"}}, "no colour for 'd'"),
        ({"color": "group", "cmap": "no such map"}, "no such map"),
        ({"view": "side"}, "Unknown view"),
        ({"view": "3d"}, "no 3-D view"),
        ({"table": np.eye(2)}, "PeriodicTable"),
    ],
)
def test_bad_options_are_named_and_leave_no_figure(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot_table(**{"table": "standard"} | options)
    assert plt.get_fignums() == []
