import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from skptg import Layout
from skptg.gtm import LAYOUT_NAMES
from skptg.gtm.layouts import resolve_layout


@pytest.mark.parametrize(
    ("kind", "n_items", "coarse", "fine"),
    [
        ("square", 54, 25, 81),
        ("cone", 54, 25, 85),
        ("square", 103, 36, 121),
        ("cone", 103, 41, 145),
    ],
)
def test_sizes_are_the_papers_and_coarse_nodes_are_among_the_fine(kind, n_items, coarse, fine):
    layout = Layout.for_size(kind, n_items)
    assert (len(layout.coarse_nodes), len(layout)) == (coarse, fine)
    assert cdist(layout.coarse_nodes, layout.nodes).min(axis=1).max() < 1e-12


def test_the_rectangle_for_54_elements_is_5_by_18():
    assert [len(np.unique(axis)) for axis in Layout.for_size("rectangle", 54).nodes.T] == [18, 5]


def test_the_cone_is_the_papers():
    x, y, z = Layout.cone(3).nodes.T
    assert np.unique(z, return_counts=True)[1].tolist() == [12, 8, 4, 1]
    np.testing.assert_allclose(np.hypot(x, y), (1 - z) / 2, atol=1e-12)


def test_the_hexagons_centre_has_six_neighbours():
    radii = np.sort(np.linalg.norm(Layout.hexagonal(3).nodes, axis=1))
    np.testing.assert_allclose(radii[:8], [0, *[1 / 3] * 6, 3**-0.5])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(LAYOUT_NAMES), st.integers(1, 130))
def test_named_layouts_hold_their_items_and_draw_without_overlap(kind, n_items):
    layout = Layout.for_size(kind, n_items)
    assert layout.kind == kind
    assert len(layout) >= max(n_items, len(layout.coarse_nodes))
    assert np.abs(layout.nodes).max() <= 1 + 1e-12
    assert pdist(layout.nodes).min() > 1e-3
    assert pdist(layout.cells, "chebyshev").min() > 1 - 1e-9


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 60), st.integers(1, 4), st.integers(-12, 12), st.booleans())
def test_own_points_draw_without_overlap_in_any_units(n_nodes, n_dimensions, power, ties):
    points = np.random.default_rng(n_nodes).normal(size=(n_nodes, n_dimensions))
    layout = Layout.from_points((points.round() if ties else points) * 10.0**power)
    assert pdist(layout.cells, "chebyshev").min() >= 1
    assert np.ptp(layout.nodes / layout.unit, axis=0).max() < 20


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Layout.square(10**6), "limit is 2,000"),
        (lambda: Layout.cone(40), "limit is 2,000"),
        (lambda: Layout.from_points(np.zeros((2001, 2))), "limit is 2,000"),
        (lambda: Layout.square(0), "positive whole"),
        (lambda: Layout.line(2.5), "positive whole"),
        (lambda: Layout.for_size("torus", 9), "Unknown layout 'torus'"),
        (lambda: Layout.from_points([[0, np.nan]]), "missing or infinite"),
        (lambda: resolve_layout([[0, 1], [0, 1]], 2), "same point twice"),
    ],
)
def test_bad_layouts_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_two_or_three_numbers_are_a_grids_size():
    assert resolve_layout((5, 18), 1).nodes.shape == (90, 2)
    assert resolve_layout([4, 4, 3], 1).nodes.shape == (48, 3)


def test_axes_in_different_units_both_order_the_drawing():
    points = np.random.default_rng(0).random((50, 2)) * [3000, 3]
    cells = Layout.from_points(points).cells * [1, -1]
    assert np.diag(np.corrcoef(points.T, cells.T), 2).min() > 0.9
