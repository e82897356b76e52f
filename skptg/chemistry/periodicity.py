"""Gaussian-process regression of one property over the standard periodic table."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import inv

from skptg._support.types import Array, Indices

from .elements import BLOCK, GROUP, PERIOD, SYMBOLS

# Stopping the weights short of their optimum keeps them from overfitting a hundred rows.
_N_UPDATES = 20
_LEAST_NOISE = 1e-6


@cache
def _position_kernels() -> Array:
    """Return the ways in which two positions can be alike, of shape (n_kernels, 118, 118)."""

    def gaps(values: ArrayLike) -> Array:
        return np.abs(np.subtract.outer(values, values, dtype=float))

    def near(distance: Array) -> Array:
        return (1 + distance) * np.exp(-distance)  # Matérn 3/2

    number = gaps(np.arange(len(SYMBOLS)))
    group = gaps([GROUP[symbol] for symbol in SYMBOLS])
    period = gaps([PERIOD[symbol] for symbol in SYMBOLS])
    same_block = gaps(["spdf".index(BLOCK[symbol]) for symbol in SYMBOLS]) == 0
    return np.array(
        [
            (group == 0) * near(period / 3),
            (period == 0) * near(number / 1.5),
            same_block * (period == 0) * near(number / 6),
            same_block * near(group / 2) * near(period / 3),
            near(group / 2) * near(period),
            near(group / 6) * near(period / 6),
            near(number / 40),
        ]
    )


def regress_on_elements(
    elements: Indices,
    values: Array,
    covariates: Array,
    new_elements: Indices,
    new_covariates: Array,
) -> Array:
    """Predict a standardised property from positions in the table and from other properties.

    The covariance is a weighted sum of the position kernels, a linear kernel for each covariate,
    and noise. The weights climb the marginal likelihood by minorise–maximise updates, so each
    property finds whether it follows its group, its period or another property.

    Parameters
    ----------
    elements : ndarray of shape (n_known,)
        Atomic numbers less one.
    values : ndarray of shape (n_known,)
        The property of those elements.
    covariates : ndarray of shape (n_known, n_covariates)
        Other standardised properties, without gaps. There may be none.
    new_elements : ndarray of shape (n_new,)
    new_covariates : ndarray of shape (n_new, n_covariates)

    Returns
    -------
    ndarray of shape (n_new,)
        The posterior mean.
    """
    n_known, n_covariates = covariates.shape
    from_known = _position_kernels()[:, :, elements]
    identity = np.eye(n_known)
    kernels = np.concatenate([from_known[:, elements], [identity]]).reshape(-1, n_known**2)
    weights = np.full(len(kernels), 1 / len(kernels))
    relevance = np.full(n_covariates, 1 / max(n_covariates, 1))

    def invert_covariance() -> Array:
        by_position = (weights @ kernels).reshape(n_known, n_known)
        covariance = by_position + (covariates * relevance) @ covariates.T + _LEAST_NOISE * identity
        return inv(covariance, check_finite=False)

    for _ in range(_N_UPDATES):
        precision = invert_covariance()
        dual = precision @ values
        explained = np.abs(kernels @ np.outer(dual, dual).ravel())
        weights *= np.sqrt(explained / (kernels @ precision.ravel()))
        # The floor avoids 0/0 for a covariate that is zero on every known row.
        expected = np.maximum(
            np.sum(covariates * (precision @ covariates), axis=0), np.finfo(float).tiny
        )
        relevance *= np.abs(dual @ covariates) / np.sqrt(expected)

    dual = invert_covariance() @ values
    by_position = np.tensordot(weights[:-1], from_known[:, new_elements], axes=1)
    return (by_position + (new_covariates * relevance) @ covariates.T) @ dual
