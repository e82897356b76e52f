import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from scipy.interpolate import RegularGridInterpolator

from skptg import PeriodicTable, load_table
from skptg.gtm import LAYOUT_NAMES
from skptg.plotting import plot_compounds, plot_landscape, plot_landscapes
from skptg.plotting.terrain import Terrain

CORNERS = PeriodicTable(
    pd.DataFrame([[0, 0, 5], [10, 0, 5], [0, 10, 0]], index=["Fe", "O", "Na"], columns=list("abc"))
)


@pytest.mark.parametrize("kind", [*LAYOUT_NAMES, "standard", "free1", "free2"])
def test_the_ground_under_a_tile_is_its_elements_own_point(make_table, kind):
    table = make_table(kind)
    terrain = Terrain.of(table)
    view, axes = terrain.view, (terrain.y[:, 0], terrain.x[0])
    places = (view.centres if view.anchors is None else view.anchors)[table.node_index] * view.scale
    under = RegularGridInterpolator(axes, terrain.latent.reshape(*terrain.x.shape, -1))
    # The tolerance is for the tip of the cone, which a grid rounds off.
    np.testing.assert_allclose(under(places[:, ::-1]), table.coordinates, atol=0.05)
    assert terrain.outline.contains_points(places).all()


@pytest.mark.parametrize("kind", ["cone", "cylinder", "cuboid", "line"])
def test_the_ground_between_tiles_runs_towards_the_neighbour(make_table, kind):
    table = make_table(kind)
    terrain, nodes = Terrain.of(table), table.layout.nodes
    under = RegularGridInterpolator(
        (terrain.y[:, 0], terrain.x[0]), terrain.latent.reshape(*terrain.x.shape, -1)
    )
    start, end = terrain.view.centres[:2] * terrain.view.scale
    point = under((0.7 * start + 0.3 * end)[::-1])[0]
    np.testing.assert_allclose(point, 0.7 * nodes[0] + 0.3 * nodes[1], atol=0.03)


def test_a_landscape_is_in_the_propertys_unit_and_peaks_where_it_does():
    table = load_table("square")
    ax = plot_landscape(table, "melting_point", unit="K")
    (bar,), values = ax.child_axes, table.properties["melting_point"]
    assert (bar.get_ylabel(), ax.get_title()) == ("K", "Melting point")
    assert bar.get_ylim() == pytest.approx((values.min(), values.max()))
    bands, place = ax.collections[1], {text.get_text(): text.get_position() for text in ax.texts}

    def height(symbol):
        # Where a band has a hole, the point lies within both its edge and the hole's.
        inside = [
            sum(type(band)(ring).contains_point(place[symbol]) for ring in band.to_polygons()) % 2
            for band in bands.get_paths()
        ]
        return np.array([values.min(), *bands.levels])[np.argmax(inside)]

    assert height("W") > 2500 > 600 > height("Ar")


def test_a_grid_has_a_panel_each_and_no_label_strays_into_the_next():
    names = ["density", "g", "length_scale"]
    figure = plot_landscapes("square", names, units={"density": "g/cm³"}, n_columns=2)
    titles = ["Density of the condensed element", "Local amplitude g", "Local length scale"]
    assert [ax.get_title() for ax in figure.axes] == titles
    assert [ax.child_axes[0].get_ylabel() for ax in figure.axes] == ["g/cm³", "", ""]
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1]
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)


def test_own_values_may_be_constant_and_leave_elements_out(make_table):
    frame = pd.DataFrame({"flat": [2, 2, 2], "gap": [1, None, 3]}, index=["H", "Li", "B"])
    figure = plot_landscapes(make_table("square", 6), frame)
    low, high = figure.axes[0].child_axes[0].get_ylim()
    assert low < 2 < high
    assert figure.axes[1].child_axes[0].get_ylim() == (1, 3)


def test_compounds_lie_at_the_mean_of_their_atoms_in_the_colour_of_their_value():
    ax = plot_compounds(CORNERS, ["Fe2O3", "NaO", "Fe"], [1.0, 3.0, None], dimensions=(0, 2))
    missing, known = ax.collections[1:3]
    np.testing.assert_allclose(missing.get_offsets(), [[0, 5]])
    order = np.argsort(known.get_offsets()[:, 0])
    np.testing.assert_allclose(known.get_offsets()[order], [[5, 2.5], [6, 5]])
    np.testing.assert_allclose(known.get_facecolors()[order], colormaps["viridis"]([1.0, 0.0]))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "c")


def test_100000_compounds_become_means_or_counts_and_none_is_lost():
    formulas = ["Fe", "O", "Na", "Na"] * 25_000
    means = plot_compounds(CORNERS, formulas, np.tile([1, 2, 3, 5], 25_000), label="E")
    assert sorted(means.collections[2].get_array()) == [1, 2, 4]
    assert means.child_axes[0].get_ylabel() == "mean E"
    counts = plot_compounds(CORNERS, formulas).collections[1].get_array()
    assert sorted(counts) == [25_000, 25_000, 50_000]


def test_compounds_take_classes_of_any_container():
    for classes in (["b", "a"], pd.Categorical(["b", "a"]), np.array([["b"], ["a"]])):
        legend = plot_compounds(CORNERS, ["Fe", "O"], classes).get_legend()
        assert [text.get_text() for text in legend.get_texts()] == ["a", "b"]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot_compounds(CORNERS, ["Fe", "FeS"]), "row 1"),
        (lambda: plot_compounds(CORNERS, ["Fe"], [1, 2]), "values has 2"),
        (lambda: plot_compounds(CORNERS, ["Fe"], [[1, 2]]), "one column"),
        (lambda: plot_compounds(CORNERS, ["Fe"], dimensions=(1, 3)), "two different dimensions"),
        (lambda: plot_compounds(CORNERS, []), "no compounds"),
        (lambda: plot_landscape(CORNERS, {"Fe": 1}), "no surface"),
        (lambda: plot_landscape("square", "charm"), "charm"),
        (lambda: plot_landscapes("standard"), "no properties"),
        (lambda: plot_landscapes("square", ["g"] * 500), "1 to 120"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert plt.get_fignums() == []
