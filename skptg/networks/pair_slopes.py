"""The one compiled step of the pair network's backward pass."""

import numpy as np

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices


@compiled
def pair_slopes(
    messages: Array, listeners: Indices, speakers: Indices, weights: Array, slope: Array
) -> Array:
    """Return the slope at each component's two halves of a message, as listener and as speaker."""
    width = slope.shape[1]
    halves = np.zeros((len(slope), 2 * width), slope.dtype)
    for pair in range(len(messages)):
        message, heard, weight = messages[pair], slope[listeners[pair]], weights[pair]
        listener, speaker = halves[listeners[pair], :width], halves[speakers[pair], width:]
        for unit in range(width):
            part = weight * heard[unit] * np.float32(message[unit] > 0)
            listener[unit] += part
            speaker[unit] += part
    return halves
