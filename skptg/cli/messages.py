"""What the commands say on standard error."""

import logging
import re
import shlex
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from skptg.io.messages import ComponentsError, logger, quoted


def note(message: str) -> None:
    """Tell the user something that is not a result."""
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

    def show(n_rows: int, share: float) -> None:
        bar.total = round(n_rows / share) if share else None
        bar.update(n_rows - bar.n)

    # The delay keeps the bar off small files, and from below the first messages.
    with tqdm(unit=" rows", unit_scale=True, delay=1, disable=not is_watched()) as bar:
        yield show


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def _notes_on_stderr() -> Iterator[None]:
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


def _working_command(typed: list[str], error: ComponentsError) -> str:
    """Return the command as it was typed, with the options that it lacks."""
    words = ["skptg", *typed]
    for option, value in error.options.items():
        if any(word.partition("=")[0] == flag(option) for word in typed):
            continue
        if isinstance(value, list):
            for text in value if "," in "".join(value) else [",".join(value)]:
                words += [flag(option), text]
        else:
            words += [flag(option)] if value is True else [flag(option), str(value)]
    return shlex.join(words)


def _refuse_repeats(command: click.Command, args: list[str]) -> None:
    """Refuse a second value for an option that takes one: click would drop the first."""
    parser = command.make_parser(click.Context(command, resilient_parsing=True))
    for option, count in Counter(parser.parse_args(list(args))[2]).items():
        if count > 1 and isinstance(option, click.Option) and not option.multiple | option.is_flag:
            raise ValueError(f"{command.name} takes one {option.opts[-1]}, but got {count}.")


class PlainSpokenGroup(click.Group):
    """A group whose commands report errors and warnings without tracebacks or source lines."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Choose the command, and remember how it was typed."""
        ctx.meta["skptg.typed"] = list(args)
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        # A scheduler's SIGTERM then unwinds as Ctrl-C does, which removes any draft file.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with _notes_on_stderr():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (ValueError, OSError, MemoryError) as error:
            if ctx.params["debug"]:
                raise
            message = with_flags(str(error) or type(error).__name__)
            if isinstance(error, ComponentsError):
                message += f" To read them:\n  {_working_command(ctx.meta['skptg.typed'], error)}"
            raise click.ClickException(message) from error
        finally:
            signal.signal(signal.SIGTERM, previous)
