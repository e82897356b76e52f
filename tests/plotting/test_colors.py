import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist

from skptg import load_table
from skptg.plotting.colors import color_elements, ink_on

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)


def linear(colors):
    rgb = np.array([to_rgb(color) for color in colors])
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def smallest_difference(colors, vision):
    """Return the CIE76 distance between the two colours that look most alike."""
    xyz = (linear(colors) @ np.transpose(VISION[vision])).clip(0, 1) @ RGB_TO_XYZ.T
    x, y, z = np.cbrt(xyz / RGB_TO_XYZ.sum(axis=1)).T
    return pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min()


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("scheme", ["family", "block", "period"])
def test_classes_stay_apart_for_colour_blind_readers(scheme, vision):
    colors = color_elements(load_table("standard"), scheme).classes.values()
    assert smallest_difference([*colors, "white"], vision) > 10


def test_the_simulation_confuses_matplotlibs_orange_and_green():
    assert smallest_difference(["tab:orange", "tab:green"], "protan") < 10


def test_ink_meets_wcag_aa_on_any_fill():
    fills = np.random.default_rng(0).random((2000, 3))
    fill, ink = (linear(colors) @ RGB_TO_XYZ[1] + 0.05 for colors in (fills, ink_on(fills)))
    assert np.maximum(fill / ink, ink / fill).min() >= 4.5
