"""The rule of mixtures."""

import numpy as np
from sklearn.linear_model import RidgeCV

from skptg._support.types import Array, Features, Indices

from .base import Learner, chosen_columns

_MOST_ROWS = 30_000


class RuleOfMixtures(Learner):
    """A ridge model on the elements' amounts and the conditions.

    It suits additive properties and very noisy ones, and it carries a trend beyond the data.
    It is linear in sinh(y), which undoes the ready regressor's transform of the target.
    """

    def used_columns(self) -> Indices:
        """Return the positions of the columns that predictions depend on."""
        return self.columns_

    def _fit(
        self, X: Features, y: Array, weights: Array, roles: Indices, random: np.random.Generator
    ) -> None:
        self.columns_ = chosen_columns(roles, "amounts")
        rows = random.permutation(len(X))[:_MOST_ROWS]
        ridge = RidgeCV(np.logspace(-6, 4, 11))
        ridge.fit(X[np.ix_(rows, self.columns_)].astype(float), np.sinh(y[rows]), weights[rows])
        self.coef_, self.intercept_ = np.atleast_2d(ridge.coef_).T, np.atleast_1d(ridge.intercept_)

    def _predict(self, X: Features) -> dict[str, Array]:
        return {"": np.arcsinh(X[:, self.columns_] @ self.coef_ + self.intercept_)}
