"""The ``skptg`` command.

A command's module imports only click and `options` at the top, and the rest when it runs, so that
``skptg --help`` is instant. A command reports a user's mistake by raising ValueError or OSError.
"""

import click

from skptg.cli.featurize import featurize
from skptg.cli.messages import PlainSpokenGroup


@click.group(cls=PlainSpokenGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skptg")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
def main(debug: bool) -> None:
    """Learn periodic tables, describe compounds with them, and predict their properties."""


main.add_command(featurize)
