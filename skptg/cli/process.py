"""Ending cleanly when the terminal drops, a scheduler steps in, or a standard stream is closed."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from skptg._support.atomic import remove_drafts

_ENDING_SIGNALS = [one for one in signal.Signals if one.name in ("SIGHUP", "SIGTERM")]


@contextmanager
def no_drafts_if_killed() -> Iterator[None]:
    """Remove unfinished files on SIGHUP and SIGTERM. One that is ignored, as by nohup, stays so."""
    fatal = [one for one in _ENDING_SIGNALS if signal.getsignal(one) == signal.SIG_DFL]
    for one in fatal:
        signal.signal(one, _clean_up_and_die)
    try:
        yield
    finally:
        for one in fatal:
            signal.signal(one, signal.SIG_DFL)


def _clean_up_and_die(number: int, frame: FrameType | None) -> None:
    # An exception would not do: Numba swallows one, or wraps it in another.
    remove_drafts()
    for worker in multiprocessing.active_children():
        worker.terminate()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def usable_streams() -> Iterator[None]:
    """Put the null device in place of a standard stream that is closed, or that ends up broken."""
    # Libraries expect both streams, and a file must not be opened under one's free descriptor.
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    try:
        yield
    finally:
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:
                # Python would try again as it exits, and print the exception.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
