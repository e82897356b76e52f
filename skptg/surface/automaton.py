"""The compiled automaton.

A lattice holds 1 for solid, with row 0 at the bottom. It has two rows of bulk below it and two of
vacuum above, which show when a surface leaves it, and each row repeats its far end on either side.
"""

import numpy as np
from numpy import uint8, uint32, uint64
from numpy.typing import NDArray

from skptg._support.jit import compiled

Cells = NDArray[np.uint8]
MARGIN = 2
#: Random draws are whole numbers below this, so that probabilities of 0 and 1 are exact.
DRAWS = 2**31


@compiled
def evolve(
    thresholds: NDArray[np.uint32],
    key: np.uint64,
    thickness: int,
    n_steps: int,
    heights: NDArray[np.int32],
    history: Cells,
) -> int:
    """Run one rule, and return the final count of solid cells, or −1 if it left the lattice.

    Fills `heights` (width,) and, unless it is empty, `history` (n_steps + 1, rows, width).
    """
    width, ceiling = len(heights), MARGIN + 2 * thickness
    now = np.zeros((ceiling + MARGIN, width + 2), uint8)
    now[: MARGIN + thickness] = 1
    after = now.copy()
    chances = np.empty(width, uint32)
    # Rows below `low` are all solid and those from `high` up all empty, in both lattices.
    low = high = MARGIN + thickness
    for step in range(n_steps + 1):
        if len(history):
            _record(now, history[step])
        if step == n_steps:
            break
        for row in range(low - 1, high + 1):
            _look_up(now[row - 1], now[row], now[row + 1], thresholds, chances)
            _draw(chances, _mix64(key + uint64(step * len(now) + row)), after[row])
        now, after = after, now
        if _count(now[low - 1]) < width:
            low -= 1
        if _count(now[high]) > 0:
            high += 1
        if low < MARGIN or high > ceiling:
            return -1

    n_solid = (low - MARGIN) * width
    heights[:] = low - MARGIN
    for row in range(low, high):
        n_solid += _count(now[row])
        for x in range(width):
            heights[x] = max(heights[x], now[row, x + 1] * (row + 1 - MARGIN))
    return n_solid


@compiled
def _look_up(
    down: Cells, centre: Cells, up: Cells, thresholds: NDArray[np.uint32], out: NDArray[np.uint32]
) -> None:
    # The look-up has a loop of its own, since it would keep the first from compiling to SIMD.
    for x in range(len(out)):
        out[x] = (
            16 * centre[x + 1] + 8 * up[x + 1] + 4 * down[x + 1] + 2 * centre[x] + centre[x + 2]
        )
    for x in range(len(out)):
        out[x] = thresholds[out[x]]


@compiled
def _draw(chances: NDArray[np.uint32], key: np.uint64, row: Cells) -> None:
    """Make each cell solid by its chance, drawing from a hash of the row's key and the column."""
    first, second = uint32(key), uint32(key >> uint64(32))
    for x in range(len(chances)):
        # MurmurHash3's finaliser, mixed with the key's second half so that no two rows share draws.
        bits = uint32(first + uint32(x) * uint32(0x9E3779B9))
        bits = uint32((bits ^ bits >> uint32(16)) * uint32(0x85EBCA6B)) ^ second
        bits = uint32((bits ^ bits >> uint32(13)) * uint32(0xC2B2AE35))
        row[x + 1] = (bits ^ bits >> uint32(16)) >> uint32(1) < chances[x]
    row[0], row[-1] = row[-2], row[1]


@compiled
def _mix64(counter: np.uint64) -> np.uint64:
    """Return SplitMix64's output for a counter."""
    bits = counter * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return bits ^ bits >> uint64(31)


@compiled
def _count(row: Cells) -> int:
    n_solid = 0
    for x in range(len(row) - 2):
        n_solid += row[x + 1]
    return n_solid


@compiled
def _record(lattice: Cells, out: Cells) -> None:
    for row in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[row, x] = lattice[row + MARGIN, x + 1]
