"""The report: one page on how well a model validates, what it relies on, and how it was made."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from sklearn.base import is_classifier

from skptg._support.atomic import whole_file
from skptg.descriptors.any_featurizer import reads_structures
from skptg.models import diagnostics
from skptg.models.refits import Refits
from skptg.tables import load_table

from . import page
from .canvas import short_number
from .colors import color_elements
from .explanations import page_size, plot_importances
from .methods import methods, references
from .page import image, number, table, text
from .tiles import draw_frame, draw_key, draw_tiles
from .validation import PANEL_INCHES, draw_classes, draw_learning_curve, draw_parity
from .views import make_view

_SPLITS = {
    "family": "a new family",
    "composition": "a new composition",
    "conditions": "new conditions",
    "cluster": "a new cluster of chemistry",
    "element": "a new element",
}
_SCORES = {
    "n_rows": "predictions",
    "log10_mae": "MAE of log10",
    "baseline_log10_mae": "baseline MAE of log10",
    "mae": "MAE",
    "baseline_mae": "baseline MAE",
    "width": "mean width",
    "log10_width": "mean width in decades",
    "roc_auc": "ROC AUC",
}
_SHARES = ("coverage", "accuracy", "baseline_accuracy", "balanced_accuracy")
_FEWEST_FOR_ELEMENT = 3


@dataclass(frozen=True)
class Report:
    """A page with no scripts and no links to other files, which displays itself in a notebook.

    ``model.report()`` makes one.
    """

    title: str
    body: str

    @property
    def html(self) -> str:
        """The whole page."""
        return page.document(self.title, self.body)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file, whole or not at all."""
        with whole_file(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        return self.body


def make_report(model: Any) -> Report:
    """Return the report of a fitted regressor or classifier."""
    unnamed = "a class" if is_classifier(model) else "a property"
    names = [unnamed if name is None else str(name) for name in model.targets_]
    title = f"A model of {', '.join(names)}"
    parts = [text("h1", title)]
    for name, one in zip(names, model.models_, strict=True):
        if len(names) > 1:
            parts.append(text("h2", name))
        parts += [*_validation(one), *_by_split(one), *_by_element(one)]
        if reads_structures(one.stack.features.featurizer):
            parts.append(
                text(
                    "p",
                    "The model keeps no structures, so it cannot be fitted again "
                    "for a learning curve or for the importance of its descriptors.",
                )
            )
        else:
            refits = model._refits(one)
            parts += [*_importances(refits), *_learning_curve(refits)]
        parts += [*_suspects(one), text("h3", "Methods"), text("p", methods(model, one))]
    cited = "".join(text("li", source) for source in references(model))
    parts += [text("h2", "References"), f"<ul>{cited}</ul>"]
    return Report(title, page.article(parts))


def _figure(width: float, height: float) -> Figure:
    """Return a figure that pyplot does not know, and so a notebook does not show a second time."""
    return Figure((width, height), layout="constrained")


def _validation(model: Any) -> Iterator[str]:
    n_rows, scores = len(model.stack.domain.training_rows().target), model.summary.iloc[0]
    start = f"The model learned from {n_rows:,} rows. For {_SPLITS[model.summary.index[0]]}"
    if hasattr(model, "classes"):
        claim = (
            f"it is right {scores['accuracy']:.0%} of the time, where always guessing the "
            f"commonest class is right {scores['baseline_accuracy']:.0%} of the time."
        )
        note = (
            "Shading is by the share of each observed class. Probabilities can be taken at their "
            "word where the points, with their 90% intervals, meet the diagonal."
        )
        figure = _figure(2 * PANEL_INCHES, PANEL_INCHES)
        draw_classes(model, *figure.subplots(1, 2))
    else:
        score, unit = ("log10_mae", " decades") if model.transform.is_log else ("mae", "")
        claim = (
            f"its mean absolute error (MAE) is {number(scores[score])}{unit}, where always "
            f"guessing the median gives {number(scores['baseline_' + score])}."
        )
        note = "An interval holds the measured value if its bar crosses the diagonal."
        figure = _figure(1.15 * PANEL_INCHES, 1.1 * PANEL_INCHES)
        draw_parity(model, figure.subplots())
    yield text("p", f"{start}, {claim}")
    yield text("h3", "Held-out predictions")
    yield text("p", f"Each row was predicted by members that were fitted without it. {note}")
    yield image(figure, "Held-out predictions against observations")


def _by_split(model: Any) -> Iterator[str]:
    scores = model.summary.rename(index=_SPLITS).rename_axis("predicting for")
    for name in scores.columns.intersection(_SHARES):
        scores[name] = scores[name].map("{:.0%}".format)
    note = "The baseline always guesses the commonest class."
    if "coverage" in scores:
        note = (
            "The baseline always guesses the median. Coverage is the share of values within "
            f"their {diagnostics.held_out_coverage(model):.0%} intervals."
        )
    yield text("h3", "By kind of split")
    yield text(
        "p",
        f"Quote the row that is most like your use. {note} The model was calibrated on these same "
        "rows, so only new measurements can test the calibration.",
    )
    yield table(scores.rename(columns=lambda name: _SCORES.get(name, name.replace("_", " "))))


def _by_element(model: Any) -> Iterator[str]:
    errors = diagnostics.error_by_element(model)
    errors = errors.loc[errors["n_rows"] >= _FEWEST_FOR_ELEMENT, "error"]
    if errors.empty:
        return
    name = "share misclassified"
    if not hasattr(model, "classes"):
        name = "MAE of log10" if model.transform.is_log else "MAE"
    standard, figure = load_table("standard"), _figure(9.2, 4.9)
    view, coloring = make_view(standard, "auto"), color_elements(standard, errors.rename(name))
    notes = coloring.values.map(short_number, na_action="ignore").fillna("").tolist()
    ax = draw_frame(view, figure.subplots())
    draw_tiles(ax, standard, view, coloring.fills, numbers=notes)
    draw_key(ax, view, coloring)
    yield text("h3", "Error by element")
    yield text(
        "p",
        "The held-out error of the rows that hold each element. One that is in fewer than "
        f"{_FEWEST_FOR_ELEMENT} of them is white.",
    )
    yield image(figure, "The periodic table, coloured by held-out error")


def _importances(refits: Refits) -> Iterator[str]:
    groups = refits.importances()
    figure = _figure(*page_size(groups))
    plot_importances(groups, metric=refits.metric, ax=figure.subplots())
    yield text("h3", "What the model relies on")
    yield text(
        "p",
        "Left: how much the held-out error rises when a group of properties or a condition is "
        "shuffled, with its standard error. Groups that carry the same information stand in for "
        "each other there, so the right shows how much of the baseline's error each removes by "
        "itself. Neither proves a cause.",
    )
    yield image(figure, "The importance of each group of properties")


def _learning_curve(refits: Refits) -> Iterator[str]:
    curve = refits.learning_curve()
    yield text("h3", "Would more data help?")
    if len(curve) < 2:
        yield text("p", "There are too few different rows for a learning curve.")
        return
    figure = _figure(5.4, 3.2)
    draw_learning_curve(curve, figure.subplots())
    yield text("p", "If the learning curve still falls at its right end, more rows should help.")
    yield image(figure, "The learning curve")


def _suspects(model: Any) -> Iterator[str]:
    worst = diagnostics.suspects(model)
    note = "The miss is the error in half-widths of the interval."
    if hasattr(model, "classes"):
        note = "The probability is the model's for the observed class."
    yield text("h3", "Suspected data errors")
    if worst.empty:
        yield text("p", "No held-out row disagrees with the model.")
        return
    yield text(
        "p",
        "The held-out rows that the model most firmly disagrees with, beside the nearest other "
        f"training row. {note} Check them against their sources: each may be a slip, or a real "
        "surprise. Dropping rows because they fit badly would flatter the scores.",
    )
    yield table(worst.set_axis(worst.index.to_flat_index().rename("row")), figures=5)
