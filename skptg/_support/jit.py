"""The one way in which skptg compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from numba import config, njit

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code for later processes."""
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    # Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
    dispatcher = njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    # Numba tries the package's folder, then the user's cache, and raises if both are read-only.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
