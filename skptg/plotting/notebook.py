"""What a notebook displays. All of a user's text is escaped."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import to_hex

from skptg.chemistry.elements import ATOMIC_NUMBER
from skptg.tables import PeriodicTable

from .colors import color_elements, ink_on
from .views import make_view

if TYPE_CHECKING:
    from skptg.evaluation import Comparison

_TILE_PIXELS = 38


def table_html(table: PeriodicTable) -> str:
    """Return a table as a piece of HTML with no scripts, coloured by family.

    Parameters
    ----------
    table : PeriodicTable

    Returns
    -------
    str
    """
    view, coloring = make_view(table, "auto"), color_elements(table, "family")
    (left, _), (_, top) = view.bounds
    width, height = np.ptp(view.bounds, axis=0) * 100

    def on_page(points: np.ndarray) -> np.ndarray:
        return ((points - [left, top]) * [100, -100]).round().astype(int)

    def tile(x: int, y: int, paint: str) -> str:
        corner = 47 if view.round else 9
        return f'<rect x="{x - 47}" y="{y - 47}" width="94" height="94" rx="{corner}" {paint}/>'

    # Translucent grey and the page's own text colour suit light and dark themes alike.
    faint = 'fill="grey" fill-opacity="0.12"'
    centres = on_page(view.centres)
    parts = [
        f'<polygon points="{" ".join(map(str, on_page(p).flat))}" {faint} stroke="grey"/>'
        for p in view.plates
    ]
    parts += [tile(x, y, faint) for x, y in np.delete(centres, table.node_index, axis=0)]
    for point, caption in view.captions.items():
        x, y = on_page(np.array(point))
        parts.append(f'<text x="{x}" y="{y + 15}" fill="currentColor">{escape(caption)}</text>')
    fills = coloring.fills
    for (symbol, family), (x, y), fill, ink in zip(
        coloring.values.items(), centres[table.node_index], fills, ink_on(fills), strict=True
    ):
        parts += [
            f'<g fill="{ink}"><title>{symbol}: {family}</title>',
            tile(x, y, f'fill="{to_hex(fill)}"'),
            f'<text x="{x}" y="{y - 17}" font-size="23">{ATOMIC_NUMBER[symbol]}</text>',
            f'<text x="{x}" y="{y + 24}">{symbol}</text></g>',
        ]
    key = " ".join(
        f'<span style="white-space:nowrap;margin-right:0.8em">'
        f'<span style="color:{color}">■</span> {family}</span>'
        for family, color in coloring.classes.items()
    )
    pixels = width / 100 * _TILE_PIXELS
    return as_is(
        f'<div style="max-width:{max(pixels, 400):.0f}px"><p>{escape(repr(table)[1:-1])}</p>'
        f'<svg viewBox="0 0 {width:.0f} {height:.0f}" width="{pixels:.0f}" style="max-width:100%" '
        f'font-family="sans-serif" font-size="42" text-anchor="middle">{"".join(parts)}</svg>'
        f'<p style="font-size:85%">{key}</p></div>'
    )


def comparison_html(result: Comparison) -> str:
    """Return a comparison's summary as an HTML table with no scripts.

    Parameters
    ----------
    result : Comparison

    Returns
    -------
    str
    """
    summary = result.summary.drop(index=list(result.errors), columns="error")
    table = summary.rename_axis(None).to_html(border=0, na_rep="", float_format="{:.4g}".format)
    notes = [
        f"{result.estimator} on {len(result.y):,} rows in {len(result.folds)} folds. "
        f"The difference is in {result.metric_label}, from the best, "
        f"with its {100 * result.confidence:g}% interval.",
        *result.notes,
    ]
    return as_is(table + "".join(f"<p>{escape(note)}</p>" for note in notes))


def as_is(html: str) -> str:
    """Keep a notebook from typesetting what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
