import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgba
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from skptg.discovery import SiteFeaturizer, enumerate_candidates, examine, screen
from skptg.plotting import plot_projection, plot_roc_curves

TRIALS = {"X": ["F", "Cl"], "B": ["Zn", "Ba", "Al"], "A": ["Cs", "Li", "Ba"]}


def tree(amounts=None):
    return make_pipeline(
        SiteFeaturizer(["covalent_radius_cordero"], amounts=amounts),
        DecisionTreeClassifier(random_state=0),
    )


@pytest.fixture(scope="module")
def screening(halides):
    X, y = halides
    keep = (X["X"] != "Cl").to_numpy()
    X = pd.concat([X[keep], pd.DataFrame({"A": ["Li"], "B": "Ba", "X": "F"})])
    y = [*y[keep], "forms"]
    return screen(tree("ABX3").fit(X, y), enumerate_candidates(TRIALS), X, y)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_candidates_are_counted_and_checked():
    assert len(enumerate_candidates(TRIALS)) == 16
    assert len(enumerate_candidates(TRIALS, distinct=False)) == 18
    assert enumerate_candidates({"A": "Cl", "B": ["K", "K"]}).to_numpy().tolist() == [["Cl", "K"]]
    with pytest.raises(ValueError, match="'Xx'"):
        enumerate_candidates({"A": ["Xx"]})
    with pytest.raises(ValueError, match="no candidates"):
        enumerate_candidates({"A": ["K"], "B": []})
    with pytest.raises(ValueError, match="more than 5,000,000"):
        enumerate_candidates(dict.fromkeys("ABCDEFGHIJ", ("H", "B", "C", "N", "O")))


def test_the_table_tells_known_predicted_and_uncertain_cells_apart(screening):
    table = screening.table()
    assert table.columns.tolist() == TRIALS["A"]
    assert table.index.tolist() == [(x, b) for x in TRIALS["X"] for b in TRIALS["B"]]
    assert table.loc[("F", "Zn"), "Cs"] == "#forms"
    assert table.loc[("Cl", "Zn"), "Cs"] == "forms"
    assert table.loc[("Cl", "Zn"), "Li"] == "absent"
    assert table.loc[("F", "Ba"), "Li"] == "?"  # recorded with both classes
    assert table.loc[("F", "Al"), "Cs"] == "?"  # CsAlF3 cannot be neutral
    assert table.loc[("F", "Ba"), "Ba"] == ""
    assert screening.results.loc[("Cs", "Al", "F"), "net_charge"] == 1


@pytest.mark.parametrize(("n_like_it", "status"), [(0, "uncertain"), (3, "predicted")])
def test_a_rare_oxidation_state_is_shown_and_doubted_unless_the_examples_have_it(n_like_it, status):
    known = ["La Al O", "Sr Zr O", "Ca Ti O", *["Y Zr O", "Nd Zr O", "Gd Zr O"][:n_like_it]]
    X = pd.DataFrame(map(str.split, known), columns=["A", "B", "X"])
    y, trials = X["A"] != "Ca", enumerate_candidates({"A": ["La", "Ba"], "B": "Zr", "X": "O"})
    results = screen(tree("ABX3").fit(X, y), trials, X, y).results.set_index("formula")
    assert results["oxidation_states"].tolist() == ["La3+ Zr3+ O2-", "Ba2+ Zr4+ O2-"]
    assert results["status"].to_dict() == {"LaZrO3": status, "BaZrO3": "predicted"}
    assert results.loc["LaZrO3", "reason"] == ("" if n_like_it else "rare state Zr3+")


def test_a_mixed_valence_of_common_states_is_not_doubted():
    X = pd.DataFrame(map(str.split, ["Mg Al O", "Zn Cr O", "Cd In S"]), columns=["A", "B", "X"])
    y, trials = X["X"] == "O", enumerate_candidates({"A": "Li", "B": ["Mn", "Al"], "X": "O"})
    results = screen(tree("AB2X4").fit(X, y), trials, X, y).results
    assert results["oxidation_states"].iloc[0] == "Li+ Mn3.5+ O2-"
    assert results["reason"].tolist() == ["", "no states balance"]


def test_the_figure_shows_the_table(screening):
    figure, table = screening.plot(), screening.table().loc["F"].to_numpy()
    assert [ax.get_title() for ax in figure.axes] == ["X = F", "X = Cl"]
    cells, known, uncertain = figure.axes[0].collections
    assert (
        known.get_offsets()[:, ::-1].tolist()
        == np.argwhere(np.char.startswith(table.astype(str), "#")).tolist()
    )
    assert uncertain.get_offsets()[:, ::-1].tolist() == np.argwhere(table == "?").tolist()
    legend = next(ax.get_legend() for ax in figure.axes if ax.get_legend())
    assert legend.get_texts()[1].get_text() == "forms"
    assert to_rgba(cells.get_array()[0, 0].tolist()) == legend.get_patches()[1].get_facecolor()


@pytest.mark.parametrize("n_sites", [1, 2])
def test_fewer_sites_and_plain_arrays(halides, n_sites):
    X = halides[0].iloc[::3, :n_sites].to_numpy()
    y = X[:, 0] == "Li"
    found = screen(tree().fit(X, y), [["Li", "Be"][:n_sites], ["Fr", "Be"][:n_sites]], X, y)
    assert found.table().to_numpy().tolist() == [["#True", "False"]]
    assert len(found.plot().axes) == 1


def test_candidates_must_have_the_examples_sites(halides):
    with pytest.raises(ValueError, match="the examples' sites"):
        screen(tree(), pd.DataFrame({"A": ["K"]}), *halides)


def test_projection_and_roc_curves(halides):
    X, y = halides
    points = pd.DataFrame({"cost ($)": range(len(y)), "size": 1.0})
    ax = plot_projection(points, y)
    assert ax.collections[1].get_offsets()[:, 0].tolist() == np.flatnonzero(y == "forms").tolist()
    assert ax.get_ylabel() == "size"
    with pytest.raises(ValueError, match="two attributes"):
        plot_projection(points[["size"]], y)

    found = examine(tree(), X, X["A"].isin(["Li"]) ^ (X.index % 7 == 0), cv=2, random_state=0)
    curves = plot_roc_curves(found).lines[:2]
    areas = [np.trapezoid(curve.get_ydata(), curve.get_xdata()) for curve in curves]
    assert areas == pytest.approx(found.by_class["roc_auc"].tolist())
