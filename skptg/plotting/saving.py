"""Writing figures to files."""

import os
from io import BytesIO
from pathlib import Path
from typing import Any

from skptg._support.atomic import whole_file

# Without dates, the same figure gives the same bytes.
_METADATA = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# By default, plotly's toolbar has a button that uploads the figure.
_TOOLBAR = {"displaylogo": False, "showSendToCloud": False}


def save_figure(figure: Any, path: str | os.PathLike[str], *, dpi: float = 300) -> None:
    """Write a figure, whole or not at all, in the format that its file name ends in.

    Parameters
    ----------
    figure : matplotlib Figure or Axes, or plotly Figure
        What a plotting function returned.
    path : str or path
        For matplotlib, a name that ends in .png, .svg or .pdf. For plotly, one that ends in
        .html: the page holds all that it needs, and works offline.
    dpi : float, default=300
        Dots per inch of a PNG, and of the clouds of points in an SVG or PDF.
    """
    suffix = Path(path).suffix.lower()
    interactive = hasattr(figure, "write_html")
    if not interactive and not hasattr(figure, "figure"):
        raise TypeError(f"Expected a matplotlib or plotly figure, not {type(figure).__name__}.")
    if suffix not in (suffixes := [".html"] if interactive else list(_METADATA)):
        raise ValueError(
            f"Cannot write {path}: end the name of {'an interactive' if interactive else 'this'} "
            f"figure in {' or '.join(suffixes)}."
        )
    with whole_file(path) as draft:
        if interactive:
            figure.write_html(draft, div_id="figure", config=_TOOLBAR)
        else:
            # The figure of axes may be a subfigure, whose own figure is the whole one.
            _save_static(figure.figure.figure, draft, dpi)


def _save_static(figure: Any, path: Path, dpi: float) -> None:
    from matplotlib import rc_context  # an HTML file has no need of it

    # If the disk fills up, matplotlib's PDF writer hides the OSError behind an error of its own.
    content, suffix = BytesIO(), path.suffix.lower()
    # Journals refuse the Type 3 fonts that matplotlib embeds by default.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "skptg"}):
        figure.savefig(
            content, format=suffix[1:], dpi=dpi, bbox_inches="tight", metadata=_METADATA[suffix]
        )
    path.write_bytes(content.getvalue())
