"""Giving one seed to everything inside an estimator."""

from sklearn.base import BaseEstimator, clone


def seeded_clone(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return an unfitted copy, with `seed` for each random_state that was left unset."""
    unset = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**unset)
