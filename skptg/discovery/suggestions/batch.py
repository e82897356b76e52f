"""Choosing a diverse batch from a shortlist, one row at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import manhattan_distances

from skptg._support.types import Array, Indices
from skptg.chemistry.inputs import Inputs
from skptg.model_selection.groups import FAMILY_RADIUS, compositions

from .exploration import GaussianProcess
from .front import margins, worst_known
from .goals import Aim, read_for

# The process's cost is cubic in its training rows.
_MOST_KNOWN = 1000
# With this many training rows, the model's prediction and the process's mean count equally.
_EVEN_ROWS = 50


class Outlook:
    """How well each candidate might do in one aim."""

    def __init__(self, aim: Aim, inputs: Inputs) -> None:
        stack = aim.model.stack
        rows = stack.domain.training_rows()
        y = aim.standardized(rows.target.to_numpy())
        sample = np.argsort(-aim.score(y), kind="stable")[:: -(-len(y) // _MOST_KNOWN)]
        known, new = map(
            stack.features.transform, (rows.inputs[sample], read_for(aim.model, inputs))
        )
        self.aim = aim
        self.process = GaussianProcess(known, y[sample], new, stack.features.roles)
        # A value to hit needs no trend carried on, and its rows should be predicted near it.
        share = _EVEN_ROWS / (_EVEN_ROWS + len(y)) if aim.sign else 0
        self.mean = share * self.process.mean + (1 - share) * aim.standardized(aim.predict(inputs))

    def score(self) -> Array:
        """Return each candidate's optimistic merit, in standard deviations of the target."""
        return self.aim.score(self.mean, self.process.deviation)


def front_scores(aims: Sequence[Aim], front: Array) -> Array:
    """Return a front on the scale of the scores. The worst values stand in for an empty one."""
    values = front if len(front) else np.array([[worst_known(aim) for aim in aims]])
    columns = zip(aims, values.T, strict=True)
    return np.column_stack([aim.score(aim.standardized(column)) for aim, column in columns])


def choose_batch(
    inputs: Inputs,
    n: int,
    aims: Sequence[Aim],
    front: Array,
    log_chances: Array,
    taken: csr_array | None,
) -> Indices:
    """Return the positions of `n` candidates, in the order of their choice.

    Parameters
    ----------
    inputs : Inputs
        At least `n` distinct candidates.
    n : int
    aims : list of Aim
        There are none if classes are wanted.
    front : ndarray of shape (n_points, n_aims)
        The scores of the best known rows.
    log_chances : ndarray of shape (n_candidates,)
        The log probability of keeping the limits, or of being in the wanted classes.
    taken : sparse array of shape (n_taken, 118) or None
        Compositions that failed or are under way, and that the batch should keep away from.
    """
    fractions, outlooks = inputs.batch.fractions, [Outlook(aim, inputs) for aim in aims]
    radius = _radius(fractions)
    likeness = np.zeros(len(inputs)) if taken is None else _likeness(fractions, taken, radius)
    # A composition returns, under other conditions, only once every other has had its turn.
    composition, turns = compositions(fractions), np.zeros(len(inputs))
    # In a trade-off, hoping to pass a bound would excuse any value of the other target.
    ceilings = [_ceiling(aim) if len(aims) > 1 else np.inf for aim in aims]
    chosen = []
    for _ in range(n):
        worth = log_chances - likeness
        if aims:
            scores = np.column_stack([outlook.score() for outlook in outlooks]).clip(max=ceilings)
            worth += margins(scores, front)
        best = int(np.where(turns == turns.min(), worth, -np.inf).argmax())
        chosen.append(best)
        turns[composition == composition[best]] += 1
        turns[best] = np.inf
        likeness = np.maximum(likeness, _likeness(fractions, fractions[[best]], radius))
        if aims:
            front = np.vstack([front, scores[best]])
        for outlook in outlooks:
            outlook.process.assume_measured(best)
    return np.array(chosen)


def _ceiling(aim: Aim) -> float:
    """Return the score of the ideal value, which nothing passes."""
    if np.isinf(aim.ideal) or (aim.model.transform.is_log and aim.ideal <= 0):
        return np.inf
    return float(aim.score(aim.standardized(np.array(aim.ideal))))


def _radius(fractions: csr_array) -> float:
    """Return how near is too near: within a family, or less if the candidates are all alike."""
    sample = fractions[:: -(-fractions.shape[0] // 100)]
    return min(FAMILY_RADIUS, manhattan_distances(sample).mean() / 3) or FAMILY_RADIUS


def _likeness(fractions: csr_array, others: csr_array, radius: float) -> Array:
    """Return 1 for a composition that is among `others`, falling to 0 at `radius` from them all."""
    return (1 - manhattan_distances(fractions, others).min(axis=1) / radius).clip(0)
