"""``skptg compare``: rank descriptors on a file of formulas and a property."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skptg.cli import options
from skptg.cli.learning_options import Learning, learning_options
from skptg.cli.messages import is_watched, naming_target, note, show
from skptg.io.messages import quoted

if TYPE_CHECKING:
    from skptg.evaluation import Comparison
    from skptg.io.formulas import FormulaOptions
    from skptg.io.rows import InputFile


@click.command()
@options.formula_options
@learning_options
@click.option(
    "-d",
    "--descriptors",
    metavar="NAME,...",
    multiple=True,
    callback=options.split_at_commas,
    help="What to compare: names such as full, magpie or cone, or .json files of tables.",
)
@click.option(
    "--scoring",
    metavar="NAME",
    help="What to rank by: mae, rmse, r2, balanced_accuracy, accuracy, f1, roc_auc, or the name "
    "of a scikit-learn scorer.  [default: mae or balanced_accuracy]",
)
@click.option(
    "--split",
    type=click.Choice(["family", "composition", "system", "cluster", "element"]),
    help="The rows that a fold holds out together.  [default: family, or --group]",
)
@options.folds_option
@options.bad_rows_option
@options.output_option()
@options.plot_option()
@options.seed_option
@options.jobs_option
@options.input_files("file")
def compare(
    file: InputFile,
    formula_options: FormulaOptions,
    learning: Learning,
    descriptors: list[str],
    scoring: str | None,
    split: str | None,
    folds: int,
    bad_rows: Path | None,
    output: Path | None,
    plot: Path | None,
    seed: int,
    jobs: int,
) -> None:
    """Rank descriptors by how well they predict a property.

    FILE has a column of formulas, and one of numbers or classes. Every descriptor gets the same
    model, conditions and folds. Several targets get a ranking each.
    """
    import skptg
    from skptg.cli.bad_rows import bad_row_list
    from skptg.cli.examples import note_left_out, read_examples

    _check_scoring(scoring)
    with bad_row_list(bad_rows) as write_list:
        examples = read_examples(file, formula_options, learning, write_list)
    note_left_out(file, examples.reading)
    results = {}
    for name, task in examples.tasks.items():
        has_value = examples.targets[name].notna().to_numpy()
        cv: Any = folds
        if split:
            stratify = task == "classification"
            cv = skptg.CompositionKFold(folds, split, stratify=stratify, random_state=seed)
        with naming_target(name):
            results[name] = skptg.compare_descriptors(
                examples.inputs[has_value],
                examples.targets[name][has_value],
                list(dict.fromkeys(descriptors)) or None,
                cv=cv,
                groups=None if examples.groups is None else examples.groups[has_value],
                task=task,
                scoring=scoring,
                scale=learning.scale,
                allow_codes=learning.allow_codes,
                amounts=examples.inputs.batch.amounts,
                n_jobs=jobs,
                random_state=seed,
                verbose=is_watched(),
            )
        if results[name].scale == "log":
            note(f"The models fit the logarithm of {quoted(name)}, and are scored on it.")
    if output:
        _write(results, output)
    if plot:
        _draw(results, plot)
    heading = "{}\n" if len(results) > 1 else ""
    show("\n\n".join(heading.format(name) + str(result) for name, result in results.items()))


def _check_scoring(scoring: str | None) -> None:
    from sklearn.metrics import get_scorer_names

    from skptg.evaluation.metrics import LABELS

    if scoring not in (None, *LABELS, *get_scorer_names()):
        raise ValueError(
            f"--scoring must be {', '.join(LABELS)} or the name of a scikit-learn scorer, not "
            f"{quoted(scoring)}."
        )


def _write(results: dict[str, Comparison], path: Path) -> None:
    import pandas as pd

    from skptg.io.writing import from_frame, write_tables

    summaries = {name: result.summary for name, result in results.items()}
    frame = pd.concat(summaries, names=["target", "descriptor"]).reset_index()
    write_tables([from_frame(frame if len(results) > 1 else frame.drop(columns="target"))], path)


def _draw(results: dict[str, Comparison], path: Path) -> None:
    from skptg.plotting import save_figure
    from skptg.plotting.comparison import plot_comparisons

    first, *others = results.values()
    save_figure(plot_comparisons(results) if others else first.plot(), path)
