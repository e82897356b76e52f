import json
import re
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from skptg import PeriodicTable, plotting
from skptg.chemistry import SYMBOLS
from skptg.evaluation import Comparison

#: Invalid mathtext, so a figure that parsed it would fail to draw.
LABEL = r"<b>x</b> $\oops$ & y"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture
def result():
    scores = pd.DataFrame(
        {"descriptor": [LABEL] * 3 + ["good"] * 3, "fold": [0, 1, 2] * 2, "mae": [2, 4, 3, 1, 1, 1]}
    ).assign(rmse=5.0, r2=0.5, n_features=2, featurize_seconds=0.0, model_seconds=0.0)
    folds = [(np.delete(range(3), row), np.array([row])) for row in range(3)]
    y, errors = pd.Series([1.0, 2, 3]), {"<i>broken": "<u>why"}
    return Comparison(
        scores, pd.DataFrame(), y, folds, errors, "regression", "Ridge", 0.95, "mae", "linear"
    )


@pytest.fixture
def labelled_table():
    points = pd.DataFrame(np.eye(3), index=["H", "O", "Fe"], columns=[LABEL, "v", "w"])
    return PeriodicTable(points, name=LABEL)


def test_comparison_shows_the_ranking_its_intervals_and_its_failures(result):
    ax = result.plot(unit="eV")
    ax.figure.draw_without_rendering()
    assert [tick.get_text() for tick in ax.get_yticklabels()][::2] == ["good", "<i>broken"]
    scores = [tick.get_text() for tick in ax.child_axes[0].get_yticklabels()]
    assert scores == ["1.000", "3.000", "failed"]
    margin = 4.3027 * np.sqrt(1 / 3 + 1 / 2)  # Student's t for 2 degrees of freedom; s = 1
    bar = ax.collections[0].get_segments()[0]
    np.testing.assert_allclose(bar, [[3 - margin, 1], [3 + margin, 1]], atol=1e-3)
    assert ax.yaxis_inverted()
    assert ax.get_xlabel() == "MAE (eV), lower is better"


def test_predictions_state_their_error_and_coverage():
    bounds = [[0, 2], [2.5, 3], [1, 3], [4, 9]]
    ax = plotting.plot_predictions([1, 2, 3, 4], [1, 3, 2, 4], intervals=bounds)
    assert ax.texts[0].get_text() == "n = 4\nMAE = 0.5\nR² = 0.600\n75% within interval"
    assert ax.collections[-1].get_offsets().tolist() == [[1, 1], [2, 3], [3, 2], [4, 4]]
    assert ax.get_xlim() == ax.get_ylim()


def test_many_predictions_are_all_counted():
    measured = np.random.default_rng(0).normal(size=100_000)
    assert plotting.plot_predictions(measured, -measured).collections[0].get_array().sum() == 1e5


@pytest.mark.parametrize(
    ("predicted", "intervals", "message"),
    [
        ([1], None, "predicted has 1"),
        ([1, np.nan], None, "missing or infinite in 1 rows, first in row 1"),
        (np.ma.masked_equal([1, -999], -999), None, "missing"),
        ([1, 2], [1, 2], "2 rows"),
    ],
)
def test_bad_predictions_are_refused(predicted, intervals, message):
    with pytest.raises(ValueError, match=message):
        plotting.plot_predictions([1, 2], predicted, intervals=intervals)


def test_trace_has_a_line_for_each_chain():
    columns = {"chain": [0, 0, 1, 1], "sweep": [0, 1] * 2, "beta": [1, 2, 3, 4]}
    upper, lower = plotting.plot_trace(pd.DataFrame(columns).assign(log_likelihood=-7)).axes
    assert [list(line.get_ydata()) for line in lower.lines] == [[1, 2], [3, 4]]
    assert [list(line.get_ydata()) for line in upper.lines] == [[-7, -7]] * 2
    with pytest.raises(ValueError, match="fitted"):
        plotting.plot_trace(object())


def test_labels_are_never_read_as_mathtext(labelled_table):
    axes = plt.subplots(2, 2)[1].ravel()
    plotting.plot_table(labelled_table, {"H": LABEL}, title=LABEL, ax=axes[0])
    plotting.plot_compounds(labelled_table, ["H2O"], [1], label=LABEL, ax=axes[1])
    plotting.plot_landscape("standard", pd.Series({"H": 1}, name=LABEL), unit=LABEL, ax=axes[2])
    plotting.plot_predictions([1], [1], label=LABEL, ax=axes[3])
    axes[0].figure.draw_without_rendering()
    assert axes[0].get_title() == LABEL.replace("$", r"\$")


def test_labels_stay_text_in_a_notebook(result, labelled_table):
    for shown in (result, labelled_table):
        page = Page(shown._repr_html_())
        assert not {"b", "i", "u", "script"} & {tag for tag, _ in page.tags}
        assert LABEL in page.words
        assert "mathjax_ignore" in page.tags[0][1]["class"]
    words = [word for word in Page(result._repr_html_()).words if word.strip()]
    assert "<i>broken failed: <u>why" in words
    assert words[words.index("good") + 1] == "1"
    assert words[words.index(LABEL) + 1] == "3"


def test_a_notebook_shows_every_element(make_table):
    words = Page(make_table("cone")._repr_html_()).words
    assert [word for word in words if word in SYMBOLS] == list(SYMBOLS[:54])


@pytest.mark.parametrize("values", [[LABEL, "other"], [1.0, 2.0]])
def test_labels_stay_text_in_plotly(labelled_table, values):
    color = pd.Series(values, index=["H", "O"], name=LABEL)
    figure = plotting.plot_interactive_table(labelled_table, color, title=LABEL, path=True)
    text = json.dumps(json.loads(figure.to_json()))
    assert "&lt;b&gt;x" in text
    assert not re.search(r"[<$]", text)


@pytest.mark.parametrize("color", ["family", {"H": 1, "O": 2}])
def test_interactive_table_has_each_element_at_its_point(make_table, color):
    table = make_table("cone")
    traces = plotting.plot_interactive_table(table, color).select_traces({"mode": "markers+text"})
    drawn = pd.concat(pd.DataFrame({"x": t.x, "y": t.y, "z": t.z}, index=t.text) for t in traces)
    assert len(drawn) == 54
    np.testing.assert_array_equal(drawn.loc[table.coordinates.index], table.coordinates)


def test_html_file_loads_nothing_from_elsewhere(tmp_path):
    plotting.save_figure(plotting.plot_interactive_table("standard"), tmp_path / "table.html")
    html = (tmp_path / "table.html").read_text(encoding="utf-8")
    assert not [tag for tag, attributes in Page(html).tags if {"src", "href"} & set(attributes)]
    assert len(html) > 1e6
    assert '"showSendToCloud": false' in html


@pytest.mark.parametrize(
    ("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_saved_files_are_of_their_kind_and_repeatable(tmp_path, labelled_table, name, start):
    contents = set()
    for _ in range(2):
        plotting.save_figure(labelled_table.plot(legend=False), tmp_path / name, dpi=40)
        contents.add((tmp_path / name).read_bytes())
    (content,) = contents
    assert content.startswith(start)
    assert b"/Type3" not in content


def test_axes_of_a_subfigure_save_the_whole_figure(tmp_path):
    left, _ = (part.subplots() for part in plt.figure(figsize=(8, 2)).subfigures(1, 2))
    plotting.save_figure(left, tmp_path / "a.png", dpi=50)
    assert Image.open(tmp_path / "a.png").width > 300


def test_a_failed_save_keeps_the_old_file(tmp_path):
    path, ax = tmp_path / "a.svg", plt.subplots()[1]
    path.write_text("old")
    ax.set_title(LABEL)
    with pytest.raises(ValueError, match="oops"):
        plotting.save_figure(ax, path)
    with pytest.raises(ValueError, match=r"\.png or \.svg or \.pdf"):
        plotting.save_figure(ax, tmp_path / "a.html")
    with pytest.raises(TypeError, match="not str"):
        plotting.save_figure("a figure", path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.svg", "old")]
