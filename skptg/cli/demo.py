"""``skptg demo``: the whole job on the shipped data."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skptg.cli import options
from skptg.cli.messages import is_watched, note, show

if TYPE_CHECKING:
    from skptg import PeriodicTable
    from skptg.evaluation import Comparison

RIVALS = ("standard", "fractions", "magpie", "full")
# As many measurements as a laboratory might have.
N_ROWS = 300
# Compounds to predict, which are kept out of training. No training compound holds xenon.
NEW = ("MgO", "LiCl", "AlNi", "XeF4")


@click.command()
@options.plot_option(".html")
@options.seed_option
def demo(plot: Path | None, seed: int) -> None:
    """Learn a table, compare descriptors and predict, on the shipped data.

    --plot draws the table above the ranking or, in an HTML file, the table alone.
    """
    note("Learning a periodic table. The first run takes longer, since it compiles some code.")
    import pandas as pd
    from sklearn.ensemble import ExtraTreesRegressor

    import skptg

    generator = skptg.PeriodicTableGenerator(n_swaps=10_000, n_restarts=1, random_state=seed)
    table = generator.fit(skptg.datasets.load_elements().frame).table_
    show(f"{table}\n")

    formulas, enthalpies = skptg.datasets.load_formation_enthalpies(return_X_y=True)
    measured = pd.Series(enthalpies, formulas)
    is_new = measured.index.isin(NEW)
    y = measured[~is_new].sample(N_ROWS, random_state=seed)
    note(f"Comparing descriptors on {N_ROWS} measured formation enthalpies, in eV/atom.")
    trees = ExtraTreesRegressor(30, max_features=0.3)
    ranking = skptg.compare_descriptors(
        list(y.index), y.to_numpy(), [table, *RIVALS], trees, random_state=seed
    )
    show(f"{ranking}\n")

    note("Fitting a model to them, and predicting other compounds with 90% intervals.")
    model = skptg.PeriodicTableRegressor(verbose=is_watched(), random_state=seed)
    evidence = model.fit(list(y.index), y.to_numpy()).assess(pd.Series(NEW, NEW))
    evidence.insert(3, "measured", measured[is_new])
    shown = evidence[["predicted", "lower", "upper", "measured", "nearest", "in_domain", "reason"]]
    show(shown.to_string(float_format="{:.2f}".format, na_rep=""))

    if plot:
        _draw(table, ranking, plot)


def _draw(table: PeriodicTable, ranking: Comparison, path: Path) -> None:
    from matplotlib.figure import Figure

    from skptg.cli.table import draw_table
    from skptg.plotting import save_figure

    if path.suffix.lower() == ".html":
        draw_table(table, path)
        return
    figure = Figure(figsize=(8, 9), layout="constrained")
    above, below = figure.subplots(2, height_ratios=[2, 1])
    table.plot(ax=above)
    ranking.plot(ax=below)
    save_figure(figure, path)
