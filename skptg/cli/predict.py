"""``skptg predict``: learn a property from one file, and predict it for another."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.messages import is_watched, note, quoted

if TYPE_CHECKING:
    import pandas as pd

    from skptg import PeriodicTableRegressor
    from skptg.chemistry.compositions import OnError
    from skptg.chemistry.formula import Amounts
    from skptg.cli.reading import InputFile, Rows

NEW_COLUMNS = ("predicted", "lower", "upper", "unseen elements")


@click.command()
@options.formula_option
@click.option("--new-formula", metavar="COLUMN", help="Column of formulas in NEW, if it differs.")
@options.target_option
@click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    show_default=True,
    help="Share of true values that the intervals should hold.",
)
@options.amounts_option
@options.drop_option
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
    formula: str | None,
    new_formula: str | None,
    target: str | None,
    coverage: float,
    amounts: Amounts,
    drop_bad_rows: bool,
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
    from skptg.cli.training import read_examples
    from skptg.cli.writing import check_new_names, with_columns, write_tables

    formulas, y = read_examples(
        train.read(), formula, target, "regression", amounts, drop_bad_rows=drop_bad_rows
    )
    # Whatever is wrong with NEW should show before the training, and not after it.
    rows = new.read()
    check_new_names(rows, [prefix + name for name in NEW_COLUMNS])
    candidates = _candidates(rows, new_formula or formula, amounts, on_error)

    model = skptg.PeriodicTableRegressor(
        amounts=amounts, n_jobs=jobs, verbose=is_watched(), random_state=seed
    )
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


def _candidates(rows: Rows, formula: str | None, amounts: Amounts, on_error: OnError) -> pd.Series:
    """Return the formulas that can be predicted, and report the others."""
    from skptg.chemistry.compositions import read_batch
    from skptg.cli import values
    from skptg.cli.columns import formula_column
    from skptg.datasets import load_elements

    formulas = values.formulas(rows, formula_column(rows, formula))
    batch = read_batch(formulas, amounts=amounts, allowed=load_elements().frame.index)
    with values.naming_the_file(rows, "--on-error nan leaves their predictions empty."):
        batch.report(on_error)
    return formulas.iloc[batch.good_rows()]


def _predictions(
    model: PeriodicTableRegressor, formulas: pd.Series, coverage: float
) -> pd.DataFrame:
    import pandas as pd

    from skptg.models import UnseenElementWarning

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
    return pd.DataFrame(dict(columns), formulas.index)
