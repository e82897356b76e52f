"""The report and the figures of a ready model."""

from base64 import b64decode

import lxml.html
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from lxml import etree
from matminer.featurizers.structure import DensityFeatures
from matplotlib.colors import LogNorm
from pymatgen.core import Lattice, Structure

from skptg import (
    PeriodicTableClassifier,
    PeriodicTableFeaturizer,
    PeriodicTableRegressor,
    load_table,
    plotting,
)
from skptg.chemistry import parse_formula
from skptg.datasets import load_formation_enthalpies
from skptg.ensemble import Forest

FORMULAS, ENTHALPIES = (values[::25] for values in load_formation_enthalpies(return_X_y=True))
TREES = {"estimators": [("trees", Forest(16))], "random_state": 0}
# A report refits the model for each group of descriptors, so a few columns save most of its time.
QUICK = TREES | {"featurizer": PeriodicTableFeaturizer("standard")}
ODD = '<script>"$x^$"&強'


def artists(ax, gid):
    return [one for one in ax.collections if one.get_gid() == gid]


@pytest.fixture(scope="module")
def regressor():
    y = pd.DataFrame({"enthalpy": ENTHALPIES, "rate": 10 ** (4 * ENTHALPIES)})
    return PeriodicTableRegressor(**QUICK).fit(FORMULAS, y)


def test_users_text_stays_text_and_the_page_stands_alone(tmp_path):
    plt.close("all")  # Other files' tests may have left figures open.
    labels = [f"{ODD}{row}" for row in range(len(FORMULAS))]
    X = pd.DataFrame({"formula": FORMULAS, f"c{ODD}": ODD, "T": range(len(labels))}, labels)
    y = pd.Series(np.where(ENTHALPIES < -1, "<b>$a$", "_weak"), labels, name=ODD)
    report = PeriodicTableClassifier(**QUICK).fit(X, y).report(tmp_path / "report.html")
    assert not plt.get_fignums()
    assert "mathjax_ignore" in report._repr_html_()
    page = lxml.html.parse(tmp_path / "report.html").getroot()
    assert not page.xpath("//script | //b | //link | //*[@href]")
    assert page.findtext(".//h1") == f"A model of {ODD}"
    assert {f"c{ODD}", ODD, "<b>$a$"} <= set(page.xpath("//th/text() | //td/text()"))
    sources = page.xpath("//@src")
    assert len(sources) == 4
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    words = set(etree.fromstring(b64decode(sources[0].partition(",")[2])).itertext())
    assert {f"observed {ODD}", "<b>$a$", "_weak"} <= words


def test_each_target_has_its_sections_and_its_own_error(regressor):
    page = lxml.html.fromstring(regressor.report().html)
    assert page.xpath("//h2/text()") == ["enthalpy", "rate", "References"]
    assert f"(MAE) is {regressor.validation_mae_['enthalpy']:.3g}," in page.text_content()
    assert "the logarithm of “rate”" in page.text_content()


@pytest.mark.parametrize("formulas", [FORMULAS[:6], ["Bi2Te3"] * 6])
@pytest.mark.parametrize(
    ("kind", "y"), [(PeriodicTableRegressor, [0.5, 1.5]), (PeriodicTableClassifier, [0, 1])]
)
def test_the_smallest_data_have_a_report(kind, y, formulas):
    X = pd.DataFrame({"formula": formulas, "T": range(6)})
    assert "too few different rows" in kind(**QUICK).fit(X, np.repeat(y, 3)).report().html


def test_a_model_of_structures_has_a_report_without_refits():
    sides = np.linspace(3, 4, 8)
    cells = [
        Structure(Lattice.cubic(side), [metal], [[0, 0, 0]])
        for side, metal in zip(sides, ["Li", "Na", "K", "Fe", "Co", "Ni", "Cu", "W"], strict=True)
    ]
    model = PeriodicTableRegressor(featurizer=DensityFeatures(["vpa"]), **TREES).fit(cells, sides)
    assert "keeps no structures" in model.report().html
    with pytest.raises(ValueError, match="reads structures"):
        model.explain(cells)


def test_the_parity_plots_have_intervals_and_each_targets_scale(regressor):
    linear, log = plotting.plot_validation(regressor).axes
    assert linear.get_title() == "Held out by family, with 90% intervals"
    assert (linear.get_xscale(), log.get_xscale()) == ("linear", "log")
    bars, dots = linear.collections
    assert len(bars.get_segments()) == len(FORMULAS)
    np.testing.assert_allclose(dots.get_offsets(), regressor.validation_.loc["enthalpy"])


@pytest.mark.parametrize("name", ["standard", "cone"])
def test_substitution_tiles_show_the_prediction_and_the_domain(regressor, name):
    table = load_table(name)
    results = regressor.substitutions(FORMULAS[0], first := next(iter(parse_formula(FORMULAS[0]))))
    results = results.reindex(table.coordinates.index)
    ax = regressor.plot_substitutions(FORMULAS[0], first, table=name, target="rate")
    (tiles,), rates = artists(ax, "tiles"), results["rate predicted"].to_numpy()
    known = ~np.isnan(rates)
    expected = plt.get_cmap("viridis")(LogNorm()(rates[known]))
    np.testing.assert_allclose(tiles.get_facecolors()[known], expected)
    for gid, column, value in [
        ("out of domain", "in_domain", 0),
        ("in training", "in_training", 1),
    ]:
        marked = {path.vertices.tobytes() for one in artists(ax, gid) for path in one.get_paths()}
        is_marked = [path.vertices.tobytes() in marked for path in tiles.get_paths()]
        assert any(is_marked)
        assert is_marked == (results[f"rate {column}"] == value).tolist()
    with pytest.raises(ValueError, match="Give target="):
        regressor.plot_substitutions("NaCl", "Na")


def test_legends_say_what_0_and_1_answer():
    is_strong = pd.Series(1 * (ENTHALPIES < -1), name="strong")
    legend = plotting.plot_compounds("square", FORMULAS, is_strong).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["strong = 0", "strong = 1"]


def test_only_a_shipped_property_is_titled_in_words():
    celsius = load_table("square").properties["melting_point"] - 273
    own = plotting.plot_landscape("square", celsius)
    assert (own.get_title(), own.child_axes[0].get_ylabel()) == ("melting_point", "")
    shipped = plotting.plot_table("square", "melting_point")
    assert shipped.child_axes[0].get_ylabel() == "Melting point (K)"
