"""What a model keeps of its training rows, to say where a new row stands among them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.utils import gen_batches

from skptg._support.types import Array, Indices, Mask
from skptg.chemistry import format_formula
from skptg.chemistry.compositions import Batch
from skptg.chemistry.elements import SYMBOLS
from skptg.chemistry.formula import Amounts
from skptg.chemistry.inputs import Inputs
from skptg.model_selection.similarity import chemical_points, element_vectors

from .conditions import Conditions
from .training import TrainingRows, row_keys

# Conditions only choose among the measurements of one composition.
_CONDITION_WEIGHT = 1e-4
_SCORES_IN_CACHE = 2**18


class Domain(NamedTuple):
    """The training rows. A model that was migrated from a pickle has only `elements` and `keys`."""

    elements: list[str]
    #: A hash of each distinct composition with its conditions.
    keys: NDArray[np.uint64]
    #: The compositions as text, and what the numbers in them measure.
    formulas: np.ndarray
    amounts: Amounts
    fractions: csr_array
    #: The conditions as read, on the rows' index labels.
    conditions: pd.DataFrame
    values: np.ndarray
    weights: Array | None
    groups: Indices | None
    element_vectors: Array

    @classmethod
    def of(cls, rows: TrainingRows) -> Self:
        """Return the domain of rows whose conditions have been read."""
        batch = rows.inputs.batch
        return cls(
            elements=[SYMBOLS[column] for column in np.unique(batch.fractions.indices)],
            keys=np.unique(row_keys(rows.inputs)),
            formulas=formula_texts(batch),
            amounts=batch.amounts,
            fractions=batch.fractions,
            conditions=rows.inputs.conditions.set_axis(rows.target.index),
            values=rows.target.to_numpy(),
            weights=rows.weights,
            groups=rows.groups,
            element_vectors=element_vectors(),
        )

    def training_rows(self, name: Any = None) -> TrainingRows:
        """Return the rows as `fit` had them, to learn from again."""
        if not len(self.values):
            raise ValueError("A model of skptg 0.1.0 did not keep its training rows. Fit it again.")
        labels = self.conditions.index
        batch = Batch(self.fractions, {}, self.formulas.tolist(), labels, self.amounts)
        target = pd.Series(self.values, labels, name=name)
        return TrainingRows(Inputs(batch, self.conditions), target, self.weights, self.groups)

    def in_training(self, inputs: Inputs) -> Mask:
        """Return whether each row's composition was measured under the same conditions."""
        return np.isin(row_keys(inputs), self.keys)

    def nearest(self, inputs: Inputs, encoder: Conditions, k: int) -> tuple[Indices, Array]:
        """Return the positions of each row's `k` nearest training rows, and their distances."""
        vectors, fractions = self.element_vectors, inputs.batch.fractions
        known, new = (
            _CONDITION_WEIGHT * encoder.encode(frame).clip(-9, 9)
            for frame in (self.conditions, inputs.conditions)
        )
        points = chemical_points(self.fractions, vectors)
        # Rows are ranked by |b|² − 2 a·b, where a is a sum of only a few elements' vectors.
        norms = np.square(points).sum(axis=1) + np.square(known).sum(axis=1)
        products = np.vstack([-2 * vectors @ points.T, -2 * known.T, norms])
        terms = hstack([fractions, csr_array(np.c_[new, np.ones(len(new))])], "csr")
        rows = np.empty((len(new), k), np.intp)
        for step in gen_batches(len(new), 1 + _SCORES_IN_CACHE // len(known)) if len(new) else ():
            scores = terms[step] @ products
            best = np.argpartition(scores, k - 1)[:, :k] if k > 1 else scores.argmin(1)[:, None]
            order = np.take_along_axis(scores, best, 1).argsort(kind="stable")
            rows[step] = np.take_along_axis(best, order, 1)
        # That leaves equal compositions a rounding error apart, so they are measured again.
        own = chemical_points(fractions, vectors)
        distances = [np.linalg.norm(own - points[column], axis=1) for column in rows.T]
        return rows, np.column_stack(distances).round(12)


def formula_texts(batch: Batch) -> np.ndarray:
    """Return the compositions as the user spelled them, or as formulas if they were not text."""
    texts = np.fromiter(batch.entries, object, len(batch))
    for row in np.flatnonzero([not isinstance(entry, str) for entry in texts]):
        amounts = getattr(texts[row], "composition", texts[row])
        if not (isinstance(amounts, Mapping) and all(str(key) in SYMBOLS for key in amounts)):
            (amounts,) = Batch(batch.fractions[[row]], {}, [None], [0], "weight").in_atoms()
        texts[row] = format_formula({str(key): float(value) for key, value in amounts.items()})
    return texts
