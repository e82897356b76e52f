"""``skptg candidates``: write a list of formulas to predict."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skptg.cli.messages import note, progress_bar, show
from skptg.cli.options import output_option
from skptg.io.messages import quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

BATCH_ROWS = 2**16
_NUMBER = r"(\d+\.?\d*|\.\d+)"
_RANGE = re.compile(rf"(.+)={_NUMBER}(?:[-:]{_NUMBER}(?::{_NUMBER})?)?")
_STATES = re.compile(r"([A-Za-z]+)=([-+]?\d(?:,[-+]?\d)*)")


@click.command()
@click.argument("parts", metavar="LIST... | RANGE...", nargs=-1, required=True)
@click.option(
    "--max-atoms", type=int, metavar="N", help="The most atoms in a formula.  [default: 12]"
)
@click.option(
    "--states",
    metavar="Fe=2,3",
    multiple=True,
    help="The only oxidation states to try for an element; repeat it.",
)
@click.option("--whole-states", is_flag=True, help="Leave out formulas with a mixed valence.")
@click.option(
    "--step",
    type=float,
    metavar="PERCENT",
    help="The step of each range that has none of its own.  [default: 1]",
)
@click.option("--balance", metavar="NAME", help="The element or compound that makes up the rest.")
@click.option(
    "--amounts",
    type=click.Choice(["atoms", "weight"]),
    help="What the percentages measure.  [default: atoms]",
)
@click.option("--count", is_flag=True, help="Print only the number of candidates.")
@output_option()
def candidates(
    parts: tuple[str, ...],
    max_atoms: int | None,
    states: tuple[str, ...],
    whole_states: bool,
    step: float | None,
    balance: str | None,
    amounts: Any,
    count: bool,
    output: Path | None,
) -> None:
    """List charge-balanced formulas, or a grid of alloys, for 'skptg predict'.

    Each LIST is the elements for one place in the formula. Each RANGE is a component's
    percentages, as in Cr=10:25, C=0:0.5:0.05 (with its own step) or Ni=8 (fixed).

    \b
      skptg candidates Li,Na Fe,Mn,Co O --max-atoms 12 -o oxides.csv
      skptg candidates Al=0:15 Cr=10:25 --balance Fe --amounts weight -o steels.csv
    """  # noqa: D301 (click keeps the lines after \b as they are)
    from skptg import discovery

    if count and output:
        raise click.UsageError("Give --count or --output, not both.")
    if any("=" in part for part in parts):
        _refuse("lists", max_atoms=max_atoms, states=states, whole_states=whole_states)
        ranges, steps = _ranges(parts, 1 if step is None else step, balance)
        n_rows = discovery.count_grid(ranges, steps, balance=balance)
        if count:
            show(n_rows)
            return
        frames = discovery.composition_grid(
            ranges, steps, balance=balance, amounts=amounts or "atoms", batch_size=BATCH_ROWS
        )
        _write((_with_shares(frame, amounts) for frame in frames), n_rows, output)
    else:
        _refuse("ranges", step=step, balance=balance, amounts=amounts)
        search: dict[str, Any] = {
            "elements": [_symbols(part) for part in parts],
            "states": _states(states),
            "mixed_valence": not whole_states,
        } | ({} if max_atoms is None else {"max_atoms": max_atoms})
        if count:
            show(discovery.count_formulas(**search))
            return
        frames = discovery.enumerate_formulas(**search, batch_size=BATCH_ROWS)
        _write(
            (frame.reset_index()[["formula", "oxidation_states"]] for frame in frames), 0, output
        )


def _refuse(kind: str, **options: object) -> None:
    """Refuse the options that were given, since they are for the other kind of candidates."""
    for name, value in options.items():
        if value is not None and value is not False and value != ():
            example = "Li,Na Fe O" if kind == "lists" else "Cr=10:25"
            raise ValueError(f"`{name}` is for {kind}, such as {example}.")


def _symbols(part: str) -> list[str]:
    # The shell cuts "Li, Na" into two lists.
    if part.strip() != part.strip().strip(","):
        raise ValueError(f"{quoted(part)} starts or ends with a comma. Write a list as in Li,Na,K.")
    return part.replace(",", " ").split()


def _ranges(
    parts: tuple[str, ...], step: float, balance: str | None
) -> tuple[dict[str, tuple[float, float]], dict[str, float]]:
    ranges, steps = {}, {}
    for part in parts:
        if not (match := _RANGE.fullmatch(part.replace(" ", ""))):
            raise ValueError(f"{quoted(part)} is no range, such as Cr=10:25, C=0:1:0.1 or Ni=8.")
        name, low, high, own_step = match.groups()
        if name in ranges:
            raise ValueError(f"{name} has two ranges.")
        ranges[name] = float(low), float(high or low)
        if own_step or name != balance:
            steps[name] = float(own_step or step)
    return ranges, steps


def _states(texts: tuple[str, ...]) -> dict[str, list[int]]:
    states: dict[str, list[int]] = {}
    for text in texts:
        if not (match := _STATES.fullmatch(text.replace(" ", ""))):
            raise ValueError(
                f"`states` takes a symbol and its states, as in Fe=2,3: {quoted(text)}."
            )
        states.setdefault(match[1], []).extend(map(int, match[2].split(",")))
    return states


def _with_shares(frame: pd.DataFrame, amounts: str | None) -> pd.DataFrame:
    """Give each column its unit, so that a model that was trained by weight reads it rightly."""
    from skptg.io.formulas import GRID_FORMULAS

    unit = "wt%" if amounts == "weight" else "mol%"
    shares = frame.index.to_frame(index=False).add_suffix(f" ({unit})")
    shares.insert(0, GRID_FORMULAS, frame["formula"].to_numpy())
    return shares


def _write(frames: Iterator[pd.DataFrame], n_expected: int, output: Path | None) -> None:
    from skptg.io.writing import from_frame, write_tables

    n_rows = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal n_rows
        with progress_bar() as show_progress:
            for frame in frames:
                yield from_frame(frame)
                n_rows += len(frame)
                show_progress(n_rows, n_expected and n_rows / n_expected)
        if not n_rows:
            raise ValueError("No formula balances. Try a higher `max_atoms`, or add an anion.")

    write_tables(tables(), output)
    note(f"Listed {n_rows:,} candidates.")
