"""A prediction's parts, by element and by condition: Shapley values from sampled orders.

Each order starts at a training row, and turns it into the row to explain, one element or condition
at a time. A part is the mean change in the prediction at its step, so the parts add up exactly.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from sklearn.utils import gen_batches

from skptg._support.types import Array, Indices, Mask
from skptg.chemistry.compositions import Batch
from skptg.chemistry.elements import SYMBOLS
from skptg.chemistry.inputs import Inputs
from skptg.descriptors.any_featurizer import reads_structures

from .stack import Stack

#: Each of these training rows starts one order and its reverse.
N_STARTS = 32
_PARTS_PER_STEP = 256


def explain_rows(model: Any, inputs: Inputs, label: Any) -> pd.DataFrame:
    """Return the parts of one target's predictions, or of the probabilities of a class."""
    refuse_structures(model.stack)
    rows = model.stack.domain.training_rows()
    starts = rows.inputs[_spanning(rows.target, rows.weights)]
    is_class = hasattr(model, "classes")
    if label is not None and not is_class:
        raise ValueError("of_class is for a classifier, but this model predicts a quantity.")
    if label is not None and label not in model.classes.tolist():
        raise ValueError(f"of_class must be one of {model.classes.tolist()}, not {label!r}.")

    def predict(some: Inputs) -> Array:
        return model.predict_proba(some) if is_class else model.predict(some)[:, None]

    at_starts, at_rows = predict(starts), predict(inputs)
    outputs = at_rows.argmax(axis=1)
    if label is not None:
        outputs[:] = model.classes.tolist().index(label)
    present, names = np.unique(inputs.batch.fractions.indices), inputs.conditions.columns
    kept = np.r_[present, len(SYMBOLS) + np.arange(len(names))]
    parts = np.empty((len(inputs), len(kept)))
    n_parts = np.diff(inputs.batch.fractions.indptr).max(initial=1) + len(names)
    for step in (
        gen_batches(len(inputs), int(_PARTS_PER_STEP // n_parts) + 1) if len(inputs) else ()
    ):
        values = _shapley_values(predict, starts, at_starts, inputs[step], at_rows[step])
        parts[step] = values[np.arange(len(values)), :, outputs[step]][:, kept]
    columns = [SYMBOLS[column] for column in present]
    columns += [told_apart(name, ["baseline", *SYMBOLS]) for name in names]
    frame = pd.DataFrame(parts, inputs.conditions.index, columns)
    frame.insert(0, "baseline", at_starts.mean(axis=0)[outputs])
    return frame


def told_apart(condition: Any, taken: Collection[str]) -> Any:
    """Return a condition's name, marked if it could be taken for another, as P for phosphorus."""
    return f"{condition} (condition)" if condition in taken else condition


def refuse_structures(stack: Stack) -> None:
    """Raise a ValueError if the model cannot predict from a composition alone."""
    if reads_structures(stack.features.featurizer):
        raise ValueError(
            "This needs predictions for bare compositions, but the featurizer reads structures."
        )


def _spanning(target: pd.Series, weights: Array | None) -> Indices:
    """Return rows at even quantiles of the target, whose mean is steadier than a random draw's."""
    shuffled = np.random.default_rng(0).permutation(len(target))
    order = shuffled[np.argsort(pd.factorize(target, sort=True)[0][shuffled], kind="stable")]
    running = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    return order[running.searchsorted((np.arange(N_STARTS) + 0.5) / N_STARTS * running[-1])]


def _shapley_values(
    predict: Callable[[Inputs], Array],
    starts: Inputs,
    at_starts: Array,
    rows: Inputs,
    at_rows: Array,
) -> Array:
    """Return values of shape (n_rows, 118 + n_conditions, n_outputs)."""
    n_conditions = rows.conditions.shape[1]
    # Every element and condition has a turn in every order, so no row depends on its batch.
    turns = np.random.default_rng(0).random((N_STARTS, len(SYMBOLS) + n_conditions))
    turns, start_of = np.vstack([turns, -turns]), np.tile(np.arange(N_STARTS), 2)
    start_fractions = starts.batch.fractions.toarray()

    orders, fractions, sources = [], [], []
    for row, own in enumerate(rows.batch.fractions.toarray()):
        players = np.flatnonzero(np.r_[own, np.ones(n_conditions)])
        ranks = turns[:, players].argsort(axis=1).argsort(axis=1)
        # An order's first and last predictions are known, which leaves the steps between.
        is_in: Mask = np.zeros((len(turns), len(players) - 1, turns.shape[1]), bool)
        is_in[:, :, players] = ranks[:, None] < np.arange(1, len(players))[:, None]
        is_in, start = is_in.reshape(-1, turns.shape[1]), start_of.repeat(len(players) - 1)
        orders.append((players, ranks))
        fractions.append(_between(start_fractions[start], own, is_in[:, : len(SYMBOLS)]))
        sources.append(np.where(is_in[:, len(SYMBOLS) :], N_STARTS + row, start[:, None]))
    conditions = pd.concat([starts.conditions, rows.conditions])
    predicted = predict(_as_inputs(vstack(fractions, "csr"), conditions, np.vstack(sources)))

    n_outputs = at_rows.shape[1]
    values = np.zeros((len(rows), turns.shape[1], n_outputs))
    by_row = np.split(predicted, np.cumsum([len(source) for source in sources])[:-1])
    for row, ((players, ranks), steps) in enumerate(zip(orders, by_row, strict=True)):
        steps = steps.reshape(len(turns), len(players) - 1, n_outputs)
        last = np.tile(at_rows[row], (len(turns), 1, 1))
        changes = np.diff(np.concatenate([at_starts[start_of, None], steps, last], axis=1), axis=1)
        values[row, players] = np.take_along_axis(changes, ranks[..., None], axis=1).mean(axis=0)
    return values


def _between(starts: Array, own: Array, is_in: Mask) -> csr_array:
    """Return compositions in which the elements that are in have a row's `own` fractions.

    The row's other elements keep the start's fractions, and the rest of the start gives way.
    """
    room = (own * ~is_in).sum(axis=1, keepdims=True)
    amounts = np.where(is_in, own, np.where(own > 0, starts, starts * room))
    return csr_array(amounts / amounts.sum(axis=1, keepdims=True))


def _as_inputs(fractions: csr_array, conditions: pd.DataFrame, sources: Indices) -> Inputs:
    """Return rows that take each condition from the position that `sources` gives for it."""
    labels = pd.RangeIndex(len(sources))
    columns = {
        name: column.to_numpy()[source]
        for (name, column), source in zip(conditions.items(), sources.T, strict=True)
    }
    # Of a batch that was not given in atoms, any featurizer gets the fractions and not the entries.
    batch = Batch(fractions, {}, ["a step between two rows"] * len(labels), labels, "weight")
    return Inputs(batch, pd.DataFrame(columns, labels))
