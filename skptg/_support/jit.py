"""The one way in which skptg compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])


class _BestEffortCache(FunctionCache):
    """Numba's cache, except that a full disk costs the next process a compilation and no more."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # Numba writes its index first, which may now point to an older release's code.
            with suppress(OSError):
                self.flush()


def compiled(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code for later processes."""
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    # Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
    dispatcher = njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    # Numba tries the package's folder, then the user's cache, and raises if both are read-only.
    with suppress(RuntimeError):
        # This is what enable_caching() does. Numba has no public way to choose the class.
        dispatcher._cache = _BestEffortCache(function)  # type: ignore[attr-defined]
    return cast(Function, dispatcher)
