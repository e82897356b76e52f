"""``skptg discover``: learn which combinations of elements form a compound, and screen others."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli.messages import naming_target, note, show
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
    task_option,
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


@click.command()
@click.option(
    "--site",
    "sites",
    metavar="COLUMN",
    multiple=True,
    help="Column of a site's symbols; repeat it. By default, every column of symbols.",
)
@click.option(
    "--target",
    metavar="COLUMN",
    help="Column of the classes or the property, if it is not obvious.",
)
@task_option
@click.option("--allow-codes", is_flag=True, help="Take -999, 9999 and the like as measured.")
@click.option(
    "--try",
    "trials",
    type=_assignment,
    metavar="SITE=Li,Na",
    multiple=True,
    help="Elements to screen on a site; repeat it. By default, those that it has in FILE.",
)
@click.option(
    "--amounts",
    metavar="AB2X4",
    help="The stoichiometry, as a pattern or as atoms per site (1,2,4); not 'atoms' or 'weight', "
    "as in other commands. Without it, charges and ionic radii are left out.",
)
@click.option(
    "--function",
    "functions",
    type=_assignment,
    metavar="NAME=EXPR",
    multiple=True,
    help="One more attribute, as arithmetic such as 't=A.bond_length/B.bond_length'; repeat it.",
)
@click.option(
    "--attributes",
    type=InputPath(),
    multiple=True,
    help="Attributes of simpler compounds: columns named after sites, and numbers; repeat it.",
)
@click.option(
    "--member",
    "members",
    metavar="NAME",
    multiple=True,
    help="A candidate for the committee, in place of the default ones; repeat it. Among them are "
    "default, estimates, deadlock, syndromes, pyramid and regularities.",
)
@click.option(
    "--rule", help="Collective rule of the committee.  [default: mean; for a property, blend]"
)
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
    help="Draw the examples by two of the best attributes.",
)
@seed_option
@jobs_option
@input_files("file")
def discover(
    file: InputFile,
    sites: tuple[str, ...],
    target: str | None,
    task: str,
    allow_codes: bool,
    trials: tuple[tuple[str, str], ...],
    amounts: str | None,
    functions: tuple[tuple[str, str], ...],
    attributes: tuple[Path, ...],
    members: tuple[str, ...],
    rule: str | None,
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
    """Predict which combinations of elements form a compound, or a property of each.

    FILE has a column of element symbols for each site, and a column of classes or of numbers. The
    report gives the held-out accuracy, rules, suspect examples and predictions. --output and --plot
    hold every candidate's prediction.
    """
    from skptg import discovery, plotting
    from skptg.discovery.members import by_name
    from skptg.io.reading import read_rows
    from skptg.io.writing import from_frame, write_tables

    by_name(members)  # A wrong name is refused before any work.
    X, y = _examples(read_rows(file), sites, target, task)
    is_numeric = y.dtype.kind == "f"
    if is_numeric and (members or roc):
        raise ValueError(f"`member` and `roc` are for classes, but {quoted(y.name)} holds numbers.")
    if len(dict(functions)) < len(functions):
        raise ValueError("Each `function` needs a name of its own.")
    kind = discovery.CommitteeRegressor if is_numeric else discovery.CommitteeClassifier
    committee = kind(list(dict.fromkeys(members)) or None)
    committee.rule = rule or committee.rule
    featurizer = discovery.SiteFeaturizer(
        amounts=amounts,
        functions=dict(functions),
        attributes=[_attributes(path, list(X)) for path in attributes],
    )
    candidates: dict[str, list[str]] = {}
    for site, symbols in trials:
        candidates.setdefault(site, []).extend(symbols.replace(",", " ").split())
    note(
        f"Learning {quoted(y.name)} as {'a number' if is_numeric else 'classes'} from {len(X):,} "
        f"examples, with the sites {first_few(map(quoted, X))}."
    )
    with naming_target(y.name):
        found = discovery.discover(
            X,
            y,
            candidates,
            featurizer=featurizer,
            committee=committee,
            min_probability=min_probability,
            cv=folds,
            allow_codes=allow_codes,
            n_jobs=jobs,
            random_state=seed,
        )
    show(found)
    for path, frame in ((output, found.screening.results), (suspects, found.suspects)):
        if path:
            write_tables([from_frame(frame.reset_index(allow_duplicates=True))], path)
    if roc:
        plotting.save_figure(plotting.plot_roc_curves(found.examination), roc)
    if projection:
        plotting.save_figure(plotting.plot_projection(found.plane, y), projection)
    if plot:
        plotting.save_figure(found.screening.plot(), plot, dpi=150)


def _examples(
    rows: Rows, sites: tuple[str, ...], target: str | None, task: str
) -> tuple[pd.DataFrame, pd.Series]:
    """Find the sites and the target, which are indexed by their rows in the file."""
    import pandas as pd

    from skptg.io.columns import named_column, other_columns, target_column
    from skptg.io.values import texts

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
    if unlikely == others or task == "regression":
        unlikely = []  # The target holds numbers, which differ from row to row too.
    y = _target(rows, target_column(rows, target, columns + unlikely), task)
    return pd.concat([texts(rows, column) for column in columns], axis=1), y


def _target(rows: Rows, column: int, task: str) -> pd.Series:
    from skptg.discovery.workflow import repeats_like_classes
    from skptg.io.values import share_of_numbers, target, texts

    if task == "auto":
        cells = texts(rows, column).str.strip()
        is_measured = cells.str.contains(r"[.,]\d*[1-9]").any() or not repeats_like_classes(cells)
        is_numeric = is_measured and share_of_numbers(rows, column) > 0.5
        task = "regression" if is_numeric else "classification"
    return target(rows, column, task)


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
