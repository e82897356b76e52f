"""The pieces of a self-contained page. Every text that goes in is escaped here."""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from .notebook import as_is

# The rules are all under one class, so that they leave the rest of a notebook alone.
_STYLE = """
.skptg-report {max-width: 58rem; margin: auto; padding: 1rem 1.5rem; background: white;
  color: #1d2129; font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word}
.skptg-report h2 {margin-top: 1.8em; border-bottom: 2px solid #332288}
.skptg-report h3 {margin: 1.8em 0 0.3em}
.skptg-report img {display: block; max-width: 100%; margin: 0.5em auto}
.skptg-report .scrolls {overflow-x: auto}
.skptg-report table {border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums}
.skptg-report th, .skptg-report td {padding: 0.3em 0.5em; text-align: right; color: inherit;
  background: white; border-bottom: 1px solid #d9dde3}
.skptg-report td.long {min-width: 9em}
.skptg-report thead th {vertical-align: bottom}
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def text(tag: str, words: object) -> str:
    """Return an element that holds only text."""
    return f"<{tag}>{escape(str(words))}</{tag}>"


def table(frame: pd.DataFrame, figures: int = 3) -> str:
    """Return a frame as a table, with its index as the first column."""
    frame = frame.reset_index(allow_duplicates=True)
    head = "".join(text("th", name) for name in frame.columns)
    rows = ("".join(_cell(one, figures) for one in row) for row in frame.itertuples(index=False))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="scrolls"><table><thead><tr>{head}</tr></thead>{body}</table></div>'


def _cell(value: Any, figures: int) -> str:
    if isinstance(value, float):
        value = "" if pd.isna(value) else number(value, figures)
    # A long formula with spaces would otherwise break at every one.
    tag = "td class=long" if len(str(value)) > 20 else "td"
    return f"<{tag}>{escape(str(value))}</td>"


def number(value: float, figures: int = 3) -> str:
    """Return a number to some significant figures, but whole if it is large."""
    digits = f"{value:,.0f}" if 10 ** (figures - 1) <= abs(value) < 1e9 else f"{value:.{figures}g}"
    return digits.replace("-", "−")


def image(figure: Figure, description: str) -> str:
    """Return a figure as an image that the page holds. Nothing in an image can run."""
    file = BytesIO()
    # The browser sets the text, so it may be in a script that matplotlib's font lacks.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "skptg"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def article(parts: list[str]) -> str:
    """Return the parts with their style, as a piece of a page or of a notebook."""
    body = "\n".join(parts)
    return as_is(f'<style>{_STYLE}</style><article class="skptg-report">\n{body}\n</article>')


def document(title: str, body: str) -> str:
    """Return a whole page, which is allowed no script and no request."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{text('title', title)}</head>\n<body>{body}</body></html>\n"
    )
