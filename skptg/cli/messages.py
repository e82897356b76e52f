"""What the commands say: results on standard output, and all else on standard error."""

import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click

from skptg.io.messages import logger, quoted


def show(result: object) -> None:
    """Print a result. If its reader has left, as ``head`` does, the files are still written."""
    with suppress(BrokenPipeError):
        click.echo(result)


def note(message: str) -> None:
    """Tell the user something that is not a result. The work goes on if nobody is listening."""
    with suppress(OSError):
        click.echo(with_flags(message), err=True)


def flag(option: str) -> str:
    """Return the flag of an option that the library names by its keyword."""
    return "--" + option.replace("_", "-")


def with_flags(message: str) -> str:
    """Respell the options in one of the library's messages."""
    message = re.sub(r"\b(task|scale)='(\w+)'", r"--\1 \2", message)
    message = re.sub(r"\w+=True \((--[a-z-]+)\)", r"\1", message)
    return re.sub(r"`([a-z_]+)`", lambda match: flag(match[1]), message)


@contextmanager
def naming_target(name: object) -> Iterator[None]:
    """Put a column's name in the errors and warnings in which the library calls it y."""

    def named(message: object) -> str:
        return re.sub("^y ", lambda _: f"{quoted(name)} ", str(message))

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {named(message)}")
            yield
    except ValueError as error:
        raise ValueError(named(error)) from error


def is_watched() -> bool:
    """Say whether standard error is a terminal. Progress bars would only litter a log."""
    return sys.stderr.isatty()


@contextmanager
def progress_bar() -> Iterator[Callable[[int, float], None]]:
    """Yield a function that shows the rows done, and their share of the file if that is not 0."""
    from tqdm import tqdm

    def update(n_rows: int, share: float) -> None:
        bar.total = round(n_rows / share) if share else None
        bar.update(n_rows - bar.n)

    # The delay keeps the bar off small files, and from below the first messages.
    with tqdm(unit=" rows", unit_scale=True, delay=1, disable=not is_watched()) as bar:
        yield update


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def notes_on_stderr() -> Iterator[None]:
    """Pass on the library's log and its warnings as notes."""
    handler, level = _NoteHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
