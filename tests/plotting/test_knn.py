import pytest
from matplotlib.colors import to_hex

from skptg import KNNElementClassifier
from skptg.chemistry import SYMBOLS
from skptg.datasets import load_main_group
from skptg.models import knn_report
from skptg.plotting import plot_knn_errors, plot_knn_line
from skptg.plotting.colors import INDIGO, ROSE


@pytest.fixture(scope="module")
def report():
    return knn_report(KNNElementClassifier().fit(*load_main_group(return_X_y=True, as_frame=True)))


def test_each_element_has_a_line_that_is_dashed_if_it_is_misclassified(report):
    lines = dict(zip(report.labels.index, plot_knn_line(report).lines, strict=True))
    dashed = {symbol for symbol, line in lines.items() if line.get_linestyle() == "--"}
    assert dashed == {"Ge", "Po", "B", "Si", "P", "As", "Te"}
    assert lines["F"].get_ydata()[[1, 3]].tolist() == [1, 1]


def test_the_misclassified_elements_have_dark_tiles(report):
    (tiles,) = plot_knn_errors(report).findobj(lambda artist: artist.get_gid() == "tiles")
    fills = dict(zip(SYMBOLS, map(to_hex, tiles.get_facecolors()), strict=True))
    assert [symbol for symbol in fills if fills[symbol] == to_hex(INDIGO)] == ["Ge", "Po"]
    assert [s for s in fills if fills[s] == to_hex(ROSE)] == ["B", "Si", "P", "As", "Te"]
