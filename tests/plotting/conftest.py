import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from skptg import Layout, PeriodicTable, load_table
from skptg.chemistry import SYMBOLS


@pytest.fixture(autouse=True)
def no_windows(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda *_, **__: pytest.fail("A plot called show()."))
    yield
    plt.close("all")


@pytest.fixture
def make_table():
    """Return a maker of tables that have their elements on random nodes."""

    def make(kind, n_elements=54):
        rng, symbols = np.random.default_rng(0), list(SYMBOLS[:n_elements])
        if kind == "standard":
            return load_table(kind)
        if kind.startswith("free"):
            # Heavy tails put most elements in one crowd, as a PCA does.
            points = rng.standard_t(2, size=(n_elements, int(kind[-1])))
            return PeriodicTable(pd.DataFrame(points, index=symbols))
        layout = Layout.for_size(kind, n_elements)
        points = layout.nodes[rng.permutation(len(layout))[:n_elements]]
        return PeriodicTable(pd.DataFrame(points, index=symbols), layout=layout)

    return make
