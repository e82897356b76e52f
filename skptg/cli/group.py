"""The group of commands, which reports errors and warnings without tracebacks or source lines."""

import shlex
from collections import Counter
from typing import Any

import click

from skptg.cli.messages import flag, notes_on_stderr, with_flags
from skptg.cli.process import no_drafts_if_killed, usable_streams
from skptg.io.messages import ComponentsError


class Commands(click.Group):
    """A group that runs its commands with plain messages, and cleans up after them."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run the program."""
        with usable_streams(), no_drafts_if_killed(), notes_on_stderr():
            return super().main(*arguments, **options)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Choose the command, and remember how it was typed."""
        ctx.meta["skptg.typed"] = list(args)
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except SystemError as error:
            # This is how Ctrl-C comes out of a compiled function.
            if _was_interrupted(error):
                raise KeyboardInterrupt from None
            raise
        except (ValueError, OSError, MemoryError) as error:
            if ctx.params["debug"]:
                raise
            message = with_flags(str(error) or type(error).__name__)
            if isinstance(error, ComponentsError):
                message += f" To read them:\n  {_working_command(ctx.meta['skptg.typed'], error)}"
            raise click.ClickException(message) from error


def _was_interrupted(error: BaseException | None) -> bool:
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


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
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and count > 1:
            raise ValueError(f"{command.name} takes one {option.opts[-1]}, but got {count}.")
