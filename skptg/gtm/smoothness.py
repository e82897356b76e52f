"""The fitted parameters of the model, as a plain value."""

from typing import NamedTuple

from skptg._support.types import Array


class Smoothness(NamedTuple):
    """How a map varies: all that is needed to carry any property across it.

    Attributes
    ----------
    g : ndarray of shape (n_nodes,)
        The local amplitude.
    r : ndarray of shape (n_nodes,)
        The logarithm of the local length scale.
    beta : float
        The precision of the noise.
    """

    g: Array
    r: Array
    beta: float
