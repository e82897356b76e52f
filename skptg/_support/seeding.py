"""Giving one seed to everything inside an estimator."""

from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from .types import Seed


def draw_seed(random_state: Seed) -> int:
    """Return a number that stands for `random_state`, and can be given to several parts."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def seeded_clone(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return an unfitted copy, with `seed` for each random_state that was left unset."""
    unset = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**unset)
