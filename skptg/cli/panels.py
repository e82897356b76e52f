"""A figure with a panel for each target."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from skptg.plotting import save_figure


@contextmanager
def panels(n_panels: int, size: tuple[float, float], path: Path) -> Iterator[Any]:
    """Yield axes of `size` inches each, side by side, and then save their figure."""
    figsize = (size[0] * n_panels, size[1])
    figure, axes = plt.subplots(1, n_panels, squeeze=False, figsize=figsize, layout="constrained")
    yield axes[0]
    save_figure(figure, path)
