"""The one enumerator: tuples of whole numbers whose weighted sum lies in a range."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil

import numpy as np

from skptg._support.types import Indices


class Lattice:
    """The tuples k with 0 ≤ k[j] < sizes[j], and with ``k @ steps`` from `least` to `most`.

    They are counted without being listed, and any run of them is listed without those before it.
    The order is lexicographic. By default every step is one, and the sum is free.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        steps: Sequence[int] | None = None,
        *,
        least: int = 0,
        most: int | None = None,
    ) -> None:
        self.steps = [1] * len(sizes) if steps is None else list(steps)
        reach = np.cumsum([0, *(max(n - 1, 0) * s for n, s in zip(sizes, self.steps, strict=True))])
        self.n_sums = 1 + max(int(reach[-1] if most is None else min(most, reach[-1])), 0)
        sums = np.arange(self.n_sums)
        # The ways to finish a tuple from each sum so far. Python's integers cannot overflow.
        ways = ((least <= sums) & (sums <= (np.inf if most is None else most))).astype(int)
        ways = ways.astype(object)
        # Running totals of those, so that the ways over any run of choices are one difference.
        self._running_ways: list[np.ndarray] = []
        for axis in reversed(range(len(sizes))):
            step = self.steps[axis]
            slots = self._slots(sums, step)
            running = np.zeros(self.n_sums + min(step, self.n_sums) + 1, object)
            running[slots + 1] = ways
            running = running.cumsum()
            n_choices = np.minimum(sizes[axis], (self.n_sums - 1 - sums) // step + 1)
            ways = running[slots + n_choices] - running[slots]
            ways[sums > reach[axis]] = 0
            self._running_ways.insert(0, running)
        self.count = int(ways[0])

    def _slots(self, sums: Indices, step: int) -> Indices:
        """Return where a table keeps each sum: next to the sums that are one step away."""
        return sums % step * ceil(self.n_sums / step) + sums // step

    @cached_property
    def _tables(self) -> list[Indices]:
        return [running.astype(np.int64) for running in self._running_ways]

    def points(self, start: int = 0, stop: int | None = None) -> Indices:
        """Return the tuples from position `start` to before `stop`, one a row."""
        positions = np.arange(start, self.count if stop is None else min(stop, self.count))
        points = np.empty((len(positions), len(self.steps)), np.intp)
        sums = np.zeros_like(positions)
        for axis, (step, running) in enumerate(zip(self.steps, self._tables, strict=True)):
            first = self._slots(sums, step)
            positions += running[first]
            chosen = running.searchsorted(positions, side="right") - 1
            positions -= running[chosen]
            points[:, axis] = chosen - first
            sums += step * points[:, axis]
        return points

    def batches(self, size: int) -> Iterator[Indices]:
        """Yield all the tuples, `size` at a time."""
        for start in range(0, self.count, size):
            yield self.points(start, start + size)
