"""``skptg knn``: the metal-or-nonmetal lesson of Ferreira et al."""

from pathlib import Path

import click

from skptg.cli.messages import show
from skptg.cli.options import plot_option


@click.command()
@click.option(
    "--max-neighbors",
    type=click.IntRange(1, 37),
    metavar="K",
    default=10,
    help="Largest number of voters in the tables, up to 37.  [default: 10]",
)
@click.option(
    "--explain",
    "symbols",
    metavar="SYMBOL",
    multiple=True,
    help="List an element's voters in place of the tables; repeat it.",
)
@click.option(
    "-k",
    "--neighbors",
    type=click.IntRange(1, 37),
    metavar="K",
    default=3,
    help="Number of voters for --explain.  [default: 3]",
)
@plot_option()
def knn(max_neighbors: int, symbols: tuple[str, ...], neighbors: int, plot: Path | None) -> None:
    """Tell metals from nonmetals by their nearest neighbours.

    Computes Tables 2, 3 and 4 of Ferreira et al. (2015). No element votes on itself.
    """
    from skptg import models, plotting
    from skptg.datasets import load_main_group

    properties, labels = load_main_group(return_X_y=True, as_frame=True)
    classifier = models.KNNElementClassifier(neighbors).fit(properties, labels)
    report = models.knn_report(classifier, max_neighbors)
    explanations = [
        classifier.explain(None if symbol in labels else symbol).loc[[symbol]].round(3).to_string()
        for symbol in symbols
    ]
    show("\n\n".join(explanations) or report)
    if plot:
        plotting.save_figure(plotting.plot_knn(report), plot)
