"""The evidence beside a prediction: whether a row is in the domain, and its nearest neighbours."""

from numbers import Integral

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skptg._support.types import Array
from skptg.chemistry.inputs import Inputs

from .stack import Stack
from .unseen import elements_outside


def evidence(stack: Stack, inputs: Inputs, distance: Array) -> dict[str, np.ndarray]:
    """Return the columns of `assess` that both models share."""
    domain, encoder = stack.domain, stack.features.conditions
    in_training = domain.in_training(inputs)
    reasons = np.full(len(inputs), "", object)
    for row, symbols in elements_outside(inputs.batch.fractions, domain.elements).items():
        reasons[row] = f"; no {' or '.join(symbols)} in training"
    for condition in encoder.columns:
        doubts = condition.doubts(inputs.conditions[condition.name])
        reasons[doubts != ""] += "; " + doubts[doubts != ""]
    is_far = (distance > stack.distance_limit) & ~in_training & (reasons == "")
    reasons[is_far] = "; unlike anything in training"

    nearest, values = np.full(len(inputs), None), np.full(len(inputs), np.nan)
    if len(domain.values):
        rows = domain.nearest(inputs, encoder, 1)[0][:, 0]
        nearest, values = domain.formulas[rows], domain.values[rows]
    return {
        "in_domain": reasons == "",
        "reason": np.array([reason[2:] for reason in reasons], object),
        "in_training": in_training,
        "nearest": nearest,
        "nearest_value": values,
    }


def neighbors(stack: Stack, inputs: Inputs, k: int) -> pd.DataFrame:
    """Return the `k` nearest training rows of each row, nearest first."""
    domain = stack.domain
    check_scalar(k, "k", Integral, min_val=1)
    k = min(k, len(domain.training_rows().target))
    positions, distances = domain.nearest(inputs, stack.features.conditions, k)
    rows = positions.ravel()
    columns = {
        "rank": np.tile(np.arange(1, k + 1), len(inputs)),
        "formula": domain.formulas[rows],
        "distance": distances.ravel(),
        "value": domain.values[rows],
        "training_row": domain.conditions.index[rows],
    }
    conditions = domain.conditions.iloc[rows].reset_index(drop=True)
    frame = pd.concat([pd.DataFrame(columns), conditions], axis=1)
    return frame.set_axis(inputs.conditions.index.repeat(k))
