"""What the commands say on standard error."""

import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(message, err=True)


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


def first_few(items: Iterable[object], limit: int = 8) -> str:
    """Join the first items with commas, and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def quoted(text: object, limit: int = 60) -> str:
    """Quote a user's text on one line, with its control characters made visible."""
    text = str(text)
    return repr(text if len(text) <= limit else text[:limit] + "…")


class PlainSpokenGroup(click.Group):
    """A group whose commands report errors and warnings without tracebacks or source lines."""

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        # A scheduler's SIGTERM then unwinds as Ctrl-C does, which removes any draft file.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (ValueError, OSError, MemoryError) as error:
            if ctx.params["debug"]:
                raise
            raise click.ClickException(str(error) or type(error).__name__) from error
        finally:
            signal.signal(signal.SIGTERM, previous)
