"""The ``skptg`` command.

A command's module imports only click and `options` at the top, and the rest when it runs, so that
``skptg --help`` is instant. A command reports a user's mistake by raising ValueError or OSError.
"""

import click

from skptg.cli.candidates import candidates
from skptg.cli.compare import compare
from skptg.cli.demo import demo
from skptg.cli.discover import discover
from skptg.cli.featurize import featurize
from skptg.cli.fit import fit
from skptg.cli.group import Commands
from skptg.cli.knn import knn
from skptg.cli.predict import predict
from skptg.cli.suggest import suggest
from skptg.cli.table import table


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skptg")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
def main(debug: bool) -> None:
    """Learn periodic tables, featurize compounds with them, and predict their properties."""


main.add_command(demo)
main.add_command(table)
main.add_command(featurize)
main.add_command(compare)
main.add_command(fit)
main.add_command(predict)
main.add_command(candidates)
main.add_command(suggest)
main.add_command(discover)
main.add_command(knn)
