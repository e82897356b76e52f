"""``skptg discover``: learn which combinations of elements form a compound, and screen others."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli.messages import note
from skptg.cli.options import (
    FIGURE_SUFFIXES,
    TABULAR_SUFFIXES,
    InputPath,
    OutputPath,
    input_files,
    jobs_option,
    output_option,
    plot_option,
    seed_option,
)
from skptg.io.messages import first_few, quoted

if TYPE_CHECKING:
    import pandas as pd

    from skptg.io.rows import InputFile, Rows


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise ValueError(f"{quoted(text)} needs a name, '=' and a value.")
    return name, value


def _amounts(text: str) -> list[float]:
    return [float(amount) for amount in text.split(",")]


@click.command()
@click.option(
    "--site",
    "sites",
    metavar="COLUMN",
    multiple=True,
    help="Column of a site's symbols; repeat it. By default, every column of symbols.",
)
@click.option("--target", metavar="COLUMN", help="Column of the classes, if it is not obvious.")
@click.option(
    "--try",
    "trials",
    type=_assignment,
    metavar="SITE=Li,Na",
    multiple=True,
    help="Elements to screen on a site; repeat it. By default, those that it has in FILE.",
)
@click.option("--amounts", type=_amounts, metavar="1,1,3", help="Atoms per site, if not guessed.")
@click.option(
    "--function",
    "functions",
    type=_assignment,
    metavar="NAME=EXPR",
    multiple=True,
    help="One more attribute, such as 't=A.bond_length/B.bond_length'; repeat it.",
)
@click.option(
    "--attributes",
    type=InputPath(),
    multiple=True,
    help="Attributes of simpler compounds: columns named after sites, and numbers; repeat it.",
)
@click.option("--rule", default="mean", help="Collective rule of the committee.  [default: mean]")
@click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    default=0.8,
    show_default=True,
    help="An answer of lower probability is uncertain.",
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=5,
    show_default=True,
    help="Folds of the examination.",
)
@output_option()
@click.option(
    "--suspects", type=OutputPath(*TABULAR_SUFFIXES), help="Write the examples, most suspect first."
)
@plot_option()
@click.option("--roc", type=OutputPath(*FIGURE_SUFFIXES), help="Draw each class's ROC curve.")
@click.option(
    "--projection",
    type=OutputPath(*FIGURE_SUFFIXES),
    help="Draw the examples by the two best attributes.",
)
@seed_option
@jobs_option
@input_files("file")
def discover(
    file: InputFile,
    sites: tuple[str, ...],
    target: str | None,
    trials: tuple[tuple[str, str], ...],
    amounts: list[float] | None,
    functions: tuple[tuple[str, str], ...],
    attributes: tuple[Path, ...],
    rule: str,
    min_probability: float,
    folds: int,
    output: Path | None,
    suspects: Path | None,
    plot: Path | None,
    roc: Path | None,
    projection: Path | None,
    seed: int,
    jobs: int,
) -> None:
    """Predict which combinations of elements form a compound.

    FILE has a column of element symbols for each site, and a column of classes. The report gives
    the held-out accuracy, rules, suspect examples and predictions. --output and --plot hold every
    candidate's prediction.
    """
    from skptg import discovery, plotting
    from skptg.io.reading import read_rows
    from skptg.io.writing import from_frame, write_tables

    X, y = _examples(read_rows(file), sites, target)
    featurizer = discovery.SiteFeaturizer(
        amounts=amounts or "auto",
        functions=dict(functions),
        attributes=[_attributes(path, list(X)) for path in attributes],
    )
    candidates: dict[str, list[str]] = {}
    for site, symbols in trials:
        candidates.setdefault(site, []).extend(symbols.replace(",", " ").split())
    note(f"Learning from {len(X):,} examples, with the sites {first_few(map(quoted, X))}.")
    found = discovery.discover(
        X,
        y,
        candidates,
        featurizer=featurizer,
        committee=discovery.CommitteeClassifier(rule=rule),
        min_probability=min_probability,
        cv=folds,
        n_jobs=jobs,
        random_state=seed,
    )
    click.echo(found)
    for path, frame in ((output, found.screening.results), (suspects, found.suspects)):
        if path:
            write_tables([from_frame(frame.reset_index(allow_duplicates=True))], path)
    if roc:
        plotting.save_figure(plotting.plot_roc_curves(found.examination), roc)
    if projection:
        plotting.save_figure(plotting.plot_projection(found.attributes.iloc[:, :2], y), projection)
    if plot:
        plotting.save_figure(found.screening.plot(), plot, dpi=150)


def _examples(
    rows: Rows, sites: tuple[str, ...], target: str | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Find the sites and the classes, which are indexed by their rows in the file."""
    import pandas as pd

    from skptg.io.columns import named_column, other_columns, target_column
    from skptg.io.values import labels, texts

    named = [] if target is None else [named_column(rows, target, "target")]
    columns = [named_column(rows, site, "site") for site in dict.fromkeys(sites)] or [
        column for column in other_columns(rows, named) if _holds_symbols(texts(rows, column))
    ]
    if not columns:
        raise ValueError(
            f"{rows.file} has no column of element symbols among "
            f"{first_few(map(quoted, rows.names))}. Give each site a column, as in A,B,X,class."
        )
    others = other_columns(rows, columns) if target is None else []
    unlikely = [column for column in others if not _may_hold_classes(texts(rows, column))]
    classes = target_column(rows, target, columns + (unlikely if unlikely != others else []))
    return pd.concat([texts(rows, column) for column in columns], axis=1), labels(rows, classes)


def _may_hold_classes(cells: pd.Series) -> bool:
    """Rule out empty columns, and formulas and names, which differ from row to row."""
    return (cells != "").any() and cells.nunique() <= len(cells) / 2


def _holds_symbols(cells: pd.Series) -> bool:
    """Be lenient, so that a site with mistakes is reported rather than left out."""
    from skptg.chemistry.elements import SYMBOLS
    from skptg.io.columns import YES_OR_NO

    words = cells.str.strip().str.capitalize()
    symbols = words[words.isin(SYMBOLS)]
    is_yes_or_no = any(pair <= set(words) and set(symbols) <= pair for pair in YES_OR_NO)
    return len(symbols) > len(words) / 2 and not is_yes_or_no


def _attributes(path: Path, sites: list[str]) -> pd.DataFrame:
    import pandas as pd

    from skptg.io.columns import other_columns
    from skptg.io.reading import read_rows
    from skptg.io.rows import InputFile
    from skptg.io.values import numbers, texts

    rows = read_rows(InputFile(path))
    columns = [
        texts(rows, i) if rows.names[i].strip() in sites else numbers(rows, i, allow_missing=True)
        for i in other_columns(rows, [])
    ]
    return pd.concat(columns, axis=1)
