"""``skptg demo``: the whole job on the shipped data."""

from pathlib import Path

import click

from skptg.cli import options
from skptg.cli.messages import is_watched, note

RIVALS = ("cone", "standard", "fractions", "magpie", "full")


@click.command()
@options.plot_option(".html")
@options.seed_option
def demo(plot: Path | None, seed: int) -> None:
    """Learn a table and compare descriptors, on the shipped data.

    --plot draws the table above the ranking or, in an HTML file, the table alone.
    """
    note("Learning a periodic table. The first run takes longer, since it compiles the sampler.")
    import skptg
    from skptg.cli.table import draw_table

    elements = skptg.datasets.load_elements().frame
    generator = skptg.PeriodicTableGenerator(
        "square", n_restarts=2, n_jobs=2, verbose=is_watched(), random_state=seed
    )
    learned = generator.fit(elements).table_
    click.echo(f"{learned}\n")

    formulas, y = skptg.datasets.load_formation_enthalpies(return_X_y=True)
    note(f"Comparing descriptors on {len(y):,} measured formation enthalpies, in eV/atom.")
    result = skptg.compare_descriptors(
        formulas, y, [learned, *RIVALS], n_jobs=2, random_state=seed, verbose=is_watched()
    )
    click.echo(result)

    if plot and plot.suffix.lower() == ".html":
        draw_table(learned, plot)
    elif plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 9), layout="constrained")
        above, below = figure.subplots(2, height_ratios=[2, 1])
        learned.plot(ax=above)
        result.plot(ax=below)
        skptg.plotting.save_figure(figure, plot)
