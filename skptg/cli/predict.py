"""``skptg predict``: predict properties for a file, from a saved model or from examples."""

from __future__ import annotations

from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from skptg.cli import options
from skptg.cli.learning_options import (
    Bounds,
    Learning,
    bounds_option,
    effort_option,
    learning_options,
    pretrained_option,
)

if TYPE_CHECKING:
    from skptg.chemistry.compositions import OnError
    from skptg.chemistry.formula import Amounts
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile

# --formula-only also answers the question about NEW's columns, so it may go with a model.
_TRAINING_ONLY = {field.name for field in fields(Learning)} - {"formula_only"} | {
    "bounds",
    "no_pretrained",
    "effort",
    "seed",
}
_MODEL_SUFFIXES = (".skptg", ".pkl", ".pickle", ".joblib")
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


@click.command()
@learning_options
@bounds_option
@pretrained_option
@effort_option
@options.formula_options
@click.option("--new-formula", metavar="COLUMN", help="Column of formulas in NEW, if it differs.")
@click.option(
    "--new-amounts",
    type=click.Choice(["atoms", "weight"]),
    help="What the numbers in NEW measure, if that differs.",
)
@click.option(
    "--top", type=click.IntRange(1), metavar="N", help="Keep only the N best rows, best first."
)
@click.option(
    "--goal",
    metavar="[TARGET=]GOAL",
    help="What is best for --top: max, min, a value or a class.  [default: max]",
)
@options.coverage_option
@options.bad_rows_option
@options.on_error_option
@options.output_option()
@options.plot_option()
@options.report_option
@options.prefix_option
@options.seed_option
@options.jobs_option
@options.input_files("model_or_train", "new")
def predict(
    model_or_train: InputFile,
    new: InputFile,
    learning: Learning,
    bounds: tuple[Bounds, ...],
    no_pretrained: bool,
    effort: str,
    formula_options: FormulaOptions,
    new_formula: str | None,
    new_amounts: Amounts | None,
    top: int | None,
    goal: str | None,
    coverage: float,
    bad_rows: Path | None,
    on_error: OnError,
    output: Path | None,
    plot: Path | None,
    report: Path | None,
    prefix: str,
    seed: int,
    jobs: int,
) -> None:
    """Predict properties for NEW, from a MODEL that 'skptg fit' saved or from a file to TRAIN on.

    NEW comes out with each prediction, its interval or probability, and the evidence for it. The
    cross-validated error goes to standard error, and --plot draws the predictions behind it.
    """
    from sklearn.base import is_classifier

    from skptg import load_model
    from skptg.cli import training
    from skptg.cli.bad_rows import BadRowReport, bad_row_list
    from skptg.cli.examples import read_examples
    from skptg.cli.goals import typed_goal
    from skptg.cli.new_rows import Expected, read_new, with_progress
    from skptg.cli.predictions import best_rows, check_names, with_predictions
    from skptg.discovery.suggestions.goals import read_goal
    from skptg.io.writing import write_tables

    if _is_meant_as_model(new.path):
        raise click.UsageError(f"{new} is a model. Give it first, and then the rows to predict.")
    if goal is not None and top is None:
        raise click.UsageError("--goal says which rows are best for --top, so give --top N too.")
    given = replace(
        formula_options,
        formula=new_formula or formula_options.formula,
        amounts=new_amounts or formula_options.amounts,
    )
    with bad_row_list(bad_rows) as write_list:
        if _is_meant_as_model(model_or_train.path):
            examples, model = None, load_model(model_or_train.path)
            _refuse_training_options(model_or_train, new)
            model.set_params(n_jobs=jobs)
            expected = Expected.by_model(model, formula_only=learning.formula_only)
        else:
            examples = read_examples(model_or_train, formula_options, learning, write_list)
            model = training.new_model(
                examples, learning, bounds, seed, jobs, pretrained=not no_pretrained, effort=effort
            )
            expected = Expected.by_examples(examples)
        if is_classifier(model) and _typed({"coverage"}):
            raise ValueError("--coverage is for quantities, but the model predicts classes.")

        remedy = (
            f"--on-error nan leaves {'their predictions empty' if top is None else 'them out'}."
        )
        unusable = BadRowReport(on_error == "nan", remedy, write_list)
        batches = read_new(new, given, expected, unusable)
        # Whatever is wrong with NEW's columns or first rows should show before the training.
        first = next(batches)
        check_names(first[0], prefix)
        if examples:
            training.train(model, examples)
        training.note_validation(model)
        training.write_validation(model, plot, report)
        batches = chain([first], batches)
        if top is None:
            batches = with_progress(batches)
        else:
            (wanted,) = read_goal(model, typed_goal(model, [goal or "max"]))
            # A coverage that the model cannot give should show before the long part.
            model.assess(first[1][:1], coverage)
            batches = iter([best_rows(batches, wanted, top)])
        write_tables(with_predictions(batches, model, coverage, prefix), output)
    unusable.close("have empty predictions" if top is None else "were left out")


def _is_meant_as_model(path: Path) -> bool:
    """Take in pickles and damaged models too, which `load_model` refuses with the reason."""
    from skptg.models.storage import is_model_file

    if not path.is_file():  # Looking into a pipe would use up its first rows.
        return False
    with path.open("rb") as file:
        is_pickle = file.read(2) in _PICKLE_STARTS
    return is_pickle or path.suffix.lower() in _MODEL_SUFFIXES or is_model_file(path)


def _typed(names: set[str]) -> list[str]:
    """Return the flags of those of the named options that the user gave."""
    ctx = click.get_current_context()
    return [
        option.opts[-1]
        for option in ctx.command.params
        if option.name in names and ctx.get_parameter_source(option.name) != ParameterSource.DEFAULT
    ]


def _refuse_training_options(model: InputFile, new: InputFile) -> None:
    if flags := _typed(_TRAINING_ONLY):
        raise ValueError(
            f"{model} is already trained, so {', '.join(flags)} would have no effect. Give "
            "training options to 'skptg fit'."
        )
    if replace(model, path=new.path) != new:
        raise ValueError(f"{model} is a model, so give each reading option once, for {new}.")
