"""The options that say what to learn from a file, which fit, predict and compare share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal

import click

from skptg.cli import options

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Learning:
    """What to learn, and from which columns. Each field is the value of one option."""

    targets: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    formula_only: bool = False
    group: str | None = None
    task: Literal["auto", "regression", "classification"] = "auto"
    scale: Literal["auto", "linear", "log"] = "auto"
    allow_codes: bool = False
    drop_bad_rows: bool = False

    @property
    def chooses_conditions(self) -> bool:
        """Whether the user has said which columns are conditions, or that none is."""
        return bool(self.conditions or self.categories or self.formula_only)


def _columns_option(flag: str, name: str, text: str) -> options.Decorator:
    return click.option(flag, name, metavar="COLUMN", multiple=True, help=text)


_OPTIONS = (
    _columns_option("--target", "targets", "Column of a property, if not obvious; repeat it."),
    _columns_option(
        "--with", "conditions", "Column of a condition, such as a temperature; repeat it."
    ),
    _columns_option(
        "--category",
        "categories",
        "As --with, for numbers that only name kinds, such as space groups.",
    ),
    click.option("--formula-only", is_flag=True, help="No other column is a condition."),
    click.option(
        "--group",
        metavar="COLUMN",
        help="Column of labels, such as papers, whose rows validation keeps together.",
    ),
    options.task_option,
    click.option(
        "--scale",
        type=click.Choice(["auto", "linear", "log"]),
        default="auto",
        help="'auto' fits the logarithm of a positive property that spans many decades.",
    ),
    click.option("--allow-codes", is_flag=True, help="Take -999, 9999 and the like as measured."),
    options.drop_option,
)


def learning_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say what to learn; the command gets them as `learning`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        given = Learning(**{field.name: arguments.pop(field.name) for field in fields(Learning)})
        if given.formula_only and (given.conditions or given.categories):
            raise click.UsageError("--formula-only does not go with --with or --category.")
        return command(learning=given, **arguments)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options


def parse_bounds(text: str) -> Bounds:
    """Read LOW,HIGH, of which either may be empty."""
    try:
        low, high = (float(end) if end.strip() else None for end in text.split(","))
    except ValueError:
        raise ValueError("give LOW,HIGH, as in 0,100. An end may be empty, as in '0,'.") from None
    if low is not None and high is not None and low >= high:
        raise ValueError(f"{low:g} is not below {high:g}.")
    return low, high


pretrained_option = click.option(
    "--no-pretrained",
    is_flag=True,
    help="Leave out the estimates that were learned from open DFT data.",
)
effort_option = click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "thorough"]),
    default="normal",
    show_default=True,
    help="How much time to spend for accuracy.",
)
bounds_option = click.option(
    "--bounds",
    type=parse_bounds,
    metavar="LOW,HIGH",
    multiple=True,
    help="Limits of the property, such as 0,100 or '0,'. Repeat it to set each target's.",
)
