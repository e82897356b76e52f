"""Fitting a ready model to a file's examples, and telling how well it validated."""

from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd

from skptg import PeriodicTableClassifier, PeriodicTableRegressor, plotting
from skptg.cli.examples import Examples
from skptg.cli.learning_options import Bounds, Learning
from skptg.cli.messages import is_watched, naming_target, note
from skptg.io.messages import quoted

_SCORES = {
    "n_rows": "held-out rows",
    "log10_mae": "MAE of log10",
    "baseline_log10_mae": "  always guessing the median",
    "mae": "MAE",
    "baseline_mae": "  always guessing the median",
    "accuracy": "accuracy",
    "baseline_accuracy": "  always guessing the commonest",
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
}


def new_model(
    examples: Examples,
    learning: Learning,
    bounds: tuple[Bounds, ...],
    seed: int,
    jobs: int,
    *,
    pretrained: bool,
    effort: str,
) -> Any:
    """Return the regressor or the classifier that the examples call for, not yet fitted."""
    shared: dict[str, Any] = {
        "allow_codes": learning.allow_codes,
        "amounts": examples.inputs.batch.amounts,
        "pretrained": pretrained,
        "effort": effort,
        "n_jobs": jobs,
        "verbose": is_watched(),
        "random_state": seed,
    }
    names = {task: quoted(name) for name, task in examples.tasks.items()}
    if len(names) > 1:
        raise ValueError(
            f"{names['classification']} holds classes, but {names['regression']} is a quantity. "
            "One model learns one kind: give each its own command."
        )
    if "classification" in names:
        if bounds:
            raise ValueError(
                f"--bounds is for quantities, but {names['classification']} holds classes."
            )
        return PeriodicTableClassifier(**shared)
    if len(bounds) not in (0, 1, len(examples.tasks)):
        raise ValueError("Give --bounds once, or once for each --target.")
    by_target = dict(zip(examples.tasks, cycle(bounds)))
    return PeriodicTableRegressor(scale=learning.scale, bounds=by_target or None, **shared)


def train(model: Any, examples: Examples) -> None:
    """Fit a model, and make it remember how its file was read."""
    # With several targets, the model names the one that is at fault.
    with naming_target(examples.targets.columns[0]):
        model.fit(examples.inputs, examples.targets, groups=examples.groups)
    examples.reading.store_in(model)


def note_validation(model: Any) -> None:
    """Give each target's held-out scores, with the kinds of split side by side."""
    for one in model.models_:
        name = "the target" if one.name is None else quoted(one.name)
        if "log10_mae" in one.summary:
            note(f"The model fits the logarithm of {name}. Predictions are in its own unit.")
        scores = one.summary.filter(list(_SCORES)).T.rename(columns="new {}".format)
        cells = scores.map(_rounded).rename(index=_SCORES).rename_axis(columns=None)
        note(f"Cross-validation of {name}:\n{cells.to_string(col_space=12)}")


def write_validation(model: Any, plot: Path | None, report: Path | None) -> None:
    """Write the figure of the held-out predictions, and the report, where they are wanted."""
    if plot:
        plotting.save_figure(plotting.plot_validation(model), plot)
    if report:
        model.report(report)


def _rounded(value: float) -> str:
    if pd.isna(value):
        return "-"
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"
