"""``skptg predict``: learn a property from one file, and predict it for another."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.messages import is_watched, note
from skptg.io.messages import quoted

if TYPE_CHECKING:
    import pandas as pd

    from skptg import PeriodicTableRegressor
    from skptg.chemistry.compositions import Batch, OnError
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import BadRows, InputFile

NEW_COLUMNS = ("predicted", "lower", "upper", "unseen elements")


@click.command()
@options.formula_options
@click.option("--new-formula", metavar="COLUMN", help="Column of formulas in NEW, if it differs.")
@options.target_option
@click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    show_default=True,
    help="Share of true values that the intervals should hold.",
)
@options.drop_option
@options.bad_rows_option
@options.on_error_option
@options.output_option()
@options.plot_option()
@options.prefix_option
@options.seed_option
@options.jobs_option
@options.input_files("train", "new")
def predict(
    train: InputFile,
    new: InputFile,
    formula_options: FormulaOptions,
    new_formula: str | None,
    target: str | None,
    coverage: float,
    drop_bad_rows: bool,
    bad_rows: Path | None,
    on_error: OnError,
    output: Path | None,
    plot: Path | None,
    prefix: str,
    seed: int,
    jobs: int,
) -> None:
    """Learn a property from TRAIN, and predict it for NEW.

    NEW comes out with a prediction, the ends of its interval, and any elements that TRAIN lacks.
    The cross-validated error goes to standard error, and --plot draws the predictions behind it.
    """
    import skptg
    from skptg.cli.bad_rows import BadRowReport, bad_row_list
    from skptg.cli.training import read_examples
    from skptg.io.formulas import FormulaOptions, read_formulas
    from skptg.io.reading import read_rows
    from skptg.io.writing import check_new_names, with_columns, write_tables

    with bad_row_list(bad_rows) as write_list:
        formulas, y = read_examples(
            train,
            formula_options,
            target,
            "regression",
            drop_bad_rows=drop_bad_rows,
            write_list=write_list,
        )
        # Whatever is wrong with NEW should show before the training, and not after it.
        bad: BadRows = {}
        rows = read_rows(new, bad)
        check_new_names(rows, [prefix + name for name in NEW_COLUMNS])
        if new_formula:
            formula_options = FormulaOptions(new_formula, amounts=formula_options.amounts)
        allowed = skptg.datasets.load_elements().frame.index
        batch = read_formulas(rows, formula_options, bad, allowed).batch
        remedy = "--on-error nan leaves their predictions empty."
        report = BadRowReport(on_error == "nan", remedy, write_list)
        report.add(rows, bad)
        report.close("have empty predictions")
    candidates = batch[batch.good_rows()]

    model = skptg.PeriodicTableRegressor(n_jobs=jobs, verbose=is_watched(), random_state=seed)
    model.fit(formulas, y)
    note(
        f"Cross-validated MAE of {quoted(y.name)}: {model.validation_mae_:.4g}, on "
        f"{len(model.validation_):,} held-out rows. Always guessing the median would err by "
        f"{(y - y.median()).abs().mean():.4g}."
    )
    if plot:
        figure = skptg.plotting.plot_predictions(*model.validation_.to_numpy().T, label=y.name)
        skptg.plotting.save_figure(figure, plot)
    predictions = _predictions(model, candidates, coverage).reindex(rows.row_numbers)
    write_tables([with_columns(rows, predictions.add_prefix(prefix))], output)


def _predictions(model: PeriodicTableRegressor, batch: Batch, coverage: float) -> pd.DataFrame:
    import pandas as pd

    from skptg.models import UnseenElementWarning

    formulas = batch
    with warnings.catch_warnings(action="ignore", category=UnseenElementWarning):
        lower, upper = model.predict_interval(formulas, coverage=coverage).T
        predicted = model.predict(formulas)
    unseen = [" ".join(symbols) for symbols in model.unseen_elements(formulas)]
    if n_unseen := sum(map(bool, unseen)):
        note(
            f"Warning: {n_unseen:,} of {len(formulas):,} formulas hold elements that training "
            "never saw, and may err by more than their intervals say. The last column lists them."
        )
    columns = zip(NEW_COLUMNS, (predicted, lower, upper, unseen), strict=True)
    return pd.DataFrame(dict(columns), batch.labels)
