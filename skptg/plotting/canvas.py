"""What every matplotlib figure shares."""

import textwrap
from numbers import Number
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

#: More dots than this hide each other, and make a vector file slow.
MANY_POINTS = 5000


def own_or_new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax` or, if it is None, the axes of a new figure of that size in inches."""
    return plt.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def plain(text: object, width: int = 60) -> str:
    """Return a user's label in at most three lines, and safe from being read as mathtext."""
    return textwrap.fill(str(text), width, max_lines=3, placeholder=" …").replace("$", r"\$")


def short_number(value: float) -> str:
    """Return a number in few enough characters for a tile."""
    if value and not 0.01 <= abs(value) < 1e5:
        digits = np.format_float_scientific(value, 0, trim="-", exp_digits=1).replace("+", "")
    elif abs(value) >= 100:
        digits = f"{value:.0f}"
    else:
        digits = f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"
    return digits.replace("-", "−")


def class_label(label: object, name: object = None) -> str:
    """Return a class as a legend says it: a bare 0 or True gets the name of what it answers."""
    is_bare = isinstance(label, Number | np.bool_) or str(label).isdecimal()
    if not is_bare:
        return str(label)
    shown = f"{label:.15g}" if isinstance(label, float) else label
    return f"{name} = {shown}" if name else f"class {shown}"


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


def marker_area(n_points: int) -> float:
    """Return the area of a dot, in points squared, that suits a cloud of this many."""
    return float(np.clip(800 / np.sqrt(n_points), 3, 28))
