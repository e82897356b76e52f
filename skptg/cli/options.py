"""The arguments and options that commands share. Paths are checked here, before any work."""

import functools
import os
from collections.abc import Callable
from dataclasses import fields
from itertools import cycle
from pathlib import Path
from typing import Any

import click

from skptg.cli.messages import flag

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

TABULAR_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


class InputPath(click.Path):
    """A file that the command reads."""

    def __init__(self) -> None:
        super().__init__(exists=True, dir_okay=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Check the path."""
        return _claim(Path(str(super().convert(value, param, ctx))), ctx, writing=False)


class OutputPath(click.Path):
    """A file that the command writes, whose name ends in one of `suffixes` if there are any."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Check the path."""
        path = Path(str(super().convert(value, param, ctx)))
        folder = path.resolve().parent
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            raise ValueError(f"Cannot write {path}: end its name in {' or '.join(self.suffixes)}.")
        if not folder.is_dir():
            raise ValueError(f"Cannot write {path}: the folder {folder} does not exist.")
        if not os.access(folder, os.W_OK):
            raise ValueError(f"Cannot write {path}: the folder {folder} is read-only.")
        return _claim(path, ctx, writing=True)


def _claim(path: Path, ctx: click.Context | None, *, writing: bool) -> Path:
    """Refuse a file that one argument writes and another uses, under whatever name."""
    claims = ctx.meta.setdefault("skptg.paths", []) if ctx else []
    for other, other_writing in claims:
        both_exist = path.exists() and other.exists()
        same = path.samefile(other) if both_exist else path.resolve() == other.resolve()
        if same and (writing or other_writing):
            role = "another output" if writing and other_writing else "an input"
            raise ValueError(f"Cannot write {path if writing else other}: it is also {role}.")
    claims.append((path, writing))
    return path


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", r"\t") else text
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError("give one character, or 'tab'.")
    return separator


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding. Try cp1252 or utf-16.") from None
    return name


_READING_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "sep": (_separator, "CHAR", "Separator of a text file, such as ';' or 'tab'."),
    "decimal": (click.Choice([".", ","]), "[.|,]", "Decimal mark of the numbers."),
    "skip_rows": (click.IntRange(0, 10**6), "N", "Rows above the header, if it is not found."),
    "encoding": (_encoding, "NAME", "Encoding of a text file, if not UTF-8, UTF-16 or cp1252."),
    "sheet": (str, "NAME", "Sheet of a workbook, if not the first."),
}


def input_files(*names: str, required: bool = True) -> Decorator:
    """Add file arguments and the reading options; the command gets an `InputFile` for each name.

    A reading option given once holds for every file. Given once per file, it is taken in order.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_files(limit_as_value: bool, **arguments: Any) -> Any:
            from skptg.io.rows import InputFile

            settings: list[dict[str, Any]] = [{"limit_as_value": limit_as_value} for _ in names]
            for option in _READING_OPTIONS:
                values = arguments.pop(option)
                if len(values) not in (0, 1, len(names)):
                    raise click.UsageError(f"Give {flag(option)} once, or once for each file.")
                for setting, value in zip(settings, cycle(values)):
                    setting[option] = value
            for name, setting in zip(names, settings, strict=True):
                if arguments[name] is not None:
                    arguments[name] = InputFile(arguments[name], **setting)
            return command(**arguments)

        text = "Read a limit such as <1E-10 as that number."
        click.option("--limit-as-value", is_flag=True, help=text)(with_files)
        for option, (kind, metavar, text) in reversed(_READING_OPTIONS.items()):
            text += " Repeat it to set each file's." if len(names) > 1 else ""
            add = click.option(flag(option), type=kind, metavar=metavar, multiple=True, help=text)
            add(with_files)
        for name in reversed(names):
            click.argument(name, type=InputPath(), required=required)(with_files)
        return with_files

    return decorate


_FORMULA_OPTIONS = (
    click.option("--formula", metavar="COLUMN", help="Column of formulas, if it is not obvious."),
    click.option(
        "--components",
        metavar="COLUMN,...",
        multiple=True,
        help="Columns of elements or compounds, in place of a column of formulas.",
    ),
    click.option(
        "--balance", metavar="NAME", help="The component that makes up the rest of a row."
    ),
    click.option("--normalize", is_flag=True, help="Take rows of components with any total."),
    click.option(
        "--total",
        type=click.FloatRange(0, min_open=True),
        metavar="N",
        help="100 if the components are percentages, or 1 if fractions, where that is unclear.",
    ),
    click.option(
        "--amounts",
        type=click.Choice(["atoms", "weight"]),
        help="What the numbers in a formula, or of the components, measure.  "
        "[default: what the header says, or else atoms]",
    ),
)


def formula_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that find a file's formulas; the command gets them as `formula_options`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        from skptg.io.formulas import FormulaOptions

        given = FormulaOptions(**{f.name: arguments.pop(f.name) for f in fields(FormulaOptions)})
        if given.formula is not None and given.components:
            raise click.UsageError("Give --formula or --components, not both.")
        if given.balance is not None and given.normalize:
            raise click.UsageError("Give --balance or --normalize, not both.")
        return command(formula_options=given, **arguments)

    for option in reversed(_FORMULA_OPTIONS):
        option(with_options)
    return with_options


def output_option(*suffixes: str) -> Decorator:
    """Add ``--output FILE``, for a file of rows unless `suffixes` says otherwise."""
    suffixes = suffixes or TABULAR_SUFFIXES
    text = f"Write the result to this file ({', '.join(suffixes)})."
    return click.option("-o", "--output", type=OutputPath(*suffixes), help=text)


def plot_option(*more_suffixes: str) -> Decorator:
    """Add ``--plot FILE``, for a PNG, SVG or PDF file or one of `more_suffixes`."""
    suffixes = FIGURE_SUFFIXES + more_suffixes
    text = f"Draw the result in this file ({', '.join(suffixes)})."
    return click.option("--plot", type=OutputPath(*suffixes), help=text)


report_option = click.option(
    "--report",
    type=OutputPath(".html", ".htm"),
    help="Write a page on the model's validation to this file (.html).",
)


def split_at_commas(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[str]:
    """Let a repeatable option take several names at once."""
    return [name.strip() for value in values for name in value.split(",")]


task_option = click.option(
    "--task",
    type=click.Choice(["auto", "regression", "classification"]),
    default="auto",
    help="Whether the property is a quantity or a class, if it is not obvious.",
)
folds_option = click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="N",
    default=5,
    show_default=True,
    help="Folds of the cross-validation.",
)
coverage_option = click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    show_default=True,
    help="Share of true values that the intervals should hold.",
)
on_error_option = click.option(
    "--on-error",
    type=click.Choice(["raise", "nan"]),
    default="raise",
    show_default=True,
    help="Stop at a bad row, or leave its new cells empty.",
)
drop_option = click.option(
    "--drop-bad-rows", is_flag=True, help="Learn without the rows that cannot be used."
)
bad_rows_option = click.option(
    "--bad-rows",
    type=OutputPath(*TABULAR_SUFFIXES),
    help="List each row that was left out or left empty, with its reason, in this file.",
)
prefix_option = click.option(
    "--prefix", default="", help="Text to put before the names of the new columns."
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=0,
    help="Seed of the random numbers.  [default: 0]",
)
jobs_option = click.option(
    "-j", "--jobs", type=int, metavar="N", default=1, help="Cores to use; -1 is all.  [default: 1]"
)
