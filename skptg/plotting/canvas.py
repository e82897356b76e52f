"""What every matplotlib figure shares."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes


def own_or_new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax` or, if it is None, the axes of a new figure of that size in inches."""
    return plt.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def plain(text: object, width: int = 60) -> str:
    """Return a user's label in at most three lines, and safe from being read as mathtext."""
    return textwrap.fill(str(text), width, max_lines=3, placeholder=" …").replace("$", r"\$")


def add_legend(ax: Axes, handles: list[Any], labels: list[str], **options: Any) -> None:
    """Add a frameless legend of users' labels."""
    legend = ax.legend(handles, ["-"] * len(labels), frameon=False, fontsize=9, **options)
    # Given any earlier, a label that starts with an underscore would be left out.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(plain(label, 30))


def open_frame(ax: Axes) -> None:
    """Keep only the left and the bottom spine."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
