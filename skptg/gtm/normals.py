"""Exact draws from the normal distribution and from its tail, compiled."""

import numpy as np
from numpy.random import Generator

from skptg._support.jit import compiled
from skptg._support.types import Array

# Marsaglia and Tsang (2000) cover exp(−x²/2) with layers of one area. The lowest holds the tail.
_N_LAYERS, _AREA, _TAIL = 256, 0.00492867323399, 3.6541528853610088


def _layer_widths() -> Array:
    """Return the half-width of each layer, from the lowest up, and then 0."""
    widths = [_AREA / np.exp(-(_TAIL**2) / 2), _TAIL]
    while len(widths) < _N_LAYERS:
        top = np.exp(-(widths[-1] ** 2) / 2) + _AREA / widths[-1]
        widths.append(np.sqrt(-2 * np.log(top)))
    return np.array([*widths, 0])


_WIDTHS = _layer_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@compiled
def standard_normals(n: int, rng: Generator) -> Array:
    """Draw `n` values by the ziggurat method.

    `rng.standard_normal` uses the same method, but takes over twice as long in compiled code.
    """
    draws, i = np.empty(n), 0
    while i < n:
        position = _N_LAYERS * rng.random()
        layer = int(position)
        x = draws[i] = (2 * (position - layer) - 1) * _WIDTHS[layer]
        if abs(x) < _WIDTHS[layer + 1]:
            i += 1
        elif layer == 0:
            draws[i] = np.copysign(_TAIL + normal_excess(_TAIL, rng), x)
            i += 1
        else:
            height = _HEIGHTS[layer] + rng.random() * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
            if height < np.exp(-x * x / 2):
                i += 1
    return draws


@compiled
def normal_excess(bound: float, rng: Generator) -> float:
    """Draw a standard normal value above `bound`, and return by how much it is above."""
    while bound < 0:
        excess = rng.standard_normal() - bound
        if excess > 0:
            return excess
    # Far in the tail, plain rejection would never end: use Robert's (1995) exponential envelope.
    rate = (bound + np.sqrt(bound * bound + 4)) / 2
    while True:
        excess = -np.log(1 - rng.random()) / rate
        if not rng.random() > np.exp(-((bound + excess - rate) ** 2) / 2):
            return excess
