"""A search through batches of candidates, which `suggest` and the command both drive."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skptg._support.parallel import one_thread
from skptg._support.types import Array, Indices
from skptg.chemistry.inputs import Inputs
from skptg.io.messages import first_few, quoted
from skptg.models.base import ReadyModel
from skptg.models.training import row_keys

from .batch import choose_batch, front_scores
from .doubts import doubts
from .front import chance_of_beating, known_front, margins
from .goals import Aim, WantedClass, read_for, read_goal, read_limits
from .shortlist import Shortlist
from .tried import Tried

ROWS_AT_ONCE = 2**14
_SHORTLIST = 4096
_LARGEST_BATCH = 1000
_MOST_OPTIONS = 100_000
# Every exclusion is left out, but only the last are measured against the whole shortlist.
_MOST_AVOIDED = 1000
_KNOWN, _EXCLUDED, _OUTSIDE = "known already", "excluded", "predicted outside the limits"


class Search:
    """Give it the candidates with `add`, in any number of parts, and then `choose`.

    The arguments are those of `suggest`, with `exclude` already read.
    """

    def __init__(
        self,
        model: ReadyModel,
        n: int,
        goal: Any,
        *,
        limits: Mapping[Any, Any] | None,
        conditions: Mapping[Any, Any] | None,
        exclude: Inputs | None,
        revisit: bool,
        coverage: float,
    ) -> None:
        check_scalar(n, "n", Integral, min_val=1, max_val=_LARGEST_BATCH)
        self.model, self.n, self.revisit, self.coverage = model, n, revisit, coverage
        self.wanted, self.limits = read_goal(model, goal), read_limits(model, limits)
        self.aims = [one for one in self.wanted if isinstance(one, Aim)]
        self.classes = [one for one in self.wanted if isinstance(one, WantedClass)]
        self.options, self.exclude = _options(model, conditions), exclude
        self.known = [
            Tried(one.stack.domain.training_rows().inputs, one, by_conditions=revisit)
            for one in ([one.model for one in self.wanted] if revisit else model.models_)
        ]
        self.excluded = None
        if exclude:
            is_specific = revisit and all(name in exclude.conditions for name in model.conditions_)
            self.excluded = Tried(exclude, model.models_[0], by_conditions=is_specific)
        # A coverage that the model cannot give should show before the long part.
        model.assess(model.models_[0].stack.domain.training_rows().inputs[:1], coverage)
        self.front: Array = np.empty((0, 0))
        self.front_scores: Array = np.empty((0, 0))
        if self.aims:
            self.front = known_front(self.aims, self.limits, self.options)
            self.front_scores = front_scores(self.aims, self.front)
        self.shortlist = Shortlist(_SHORTLIST)
        self.left_out: Counter[str] = Counter()

    def add(self, inputs: Inputs) -> Indices:
        """Screen more candidates, and return the kept rows' positions as `Shortlist.add` does."""
        n_before = len(self.shortlist)
        positions = np.arange(n_before)
        for rows, part in self._with_options(inputs):
            if len(usable := self._usable(part)):
                part = part[usable]
                keys = row_keys(read_for(self.wanted[0].model, part))
                kept = self.shortlist.add(part, self._screen(part), keys)
                positions = np.r_[positions, n_before + rows[usable]][kept]
        return positions

    def choose(self) -> tuple[Indices, pd.DataFrame]:
        """Return the batch's positions among the kept rows, and the columns to add to them."""
        if (inputs := self.shortlist.inputs) is None:
            raise ValueError(f"No candidates are left{self._losses() or ': none was given'}.")
        for doubt in doubts(self.wanted, self.limits, self.front):
            warnings.warn(doubt, stacklevel=3)
        if len(inputs) < self.n:
            message = f"Only {len(inputs):,} of the {self.n:,} wanted are left to suggest"
            warnings.warn(f"{message}{self._losses()}.", stacklevel=3)
        chances = [one.chance(inputs) for one in self.limits]
        chances += [one.predicted_merit(inputs) for one in self.classes]
        log_chances = np.log(np.clip([np.ones(len(inputs)), *chances], 1e-12, 1)).sum(axis=0)
        taken = self.exclude.batch.fractions[-_MOST_AVOIDED:] if self.exclude else None
        n = min(self.n, len(inputs))
        with one_thread():
            chosen = choose_batch(inputs, n, self.aims, self.front_scores, log_chances, taken)
        return chosen, self._columns(inputs[chosen])

    def _with_options(self, inputs: Inputs) -> Iterator[tuple[Indices, Inputs]]:
        """Yield every candidate under every set of conditions on offer, with its position."""
        if twice := [name for name in self.options if name in inputs.conditions]:
            raise ValueError(
                f"The candidates have a column {quoted(twice[0])}, so it cannot be set as well."
            )
        own = [name for name in self.model.conditions_ if name not in self.options]
        if absent := [name for name in own if name not in inputs.conditions]:
            raise ValueError(
                f"The model needs the conditions {first_few(map(quoted, absent))}. Give the "
                "candidates a column for each, or set them with `conditions`."
            )
        n_pairs = len(inputs) * len(self.options)
        for start in range(0, n_pairs, ROWS_AT_ONCE):
            pairs = np.arange(start, min(start + ROWS_AT_ONCE, n_pairs))
            rows, options = np.divmod(pairs, len(self.options))
            part = inputs[rows]
            offered = self.options.iloc[options].set_axis(part.conditions.index)
            yield rows, replace(part, conditions=pd.concat([part.conditions[own], offered], axis=1))

    def _usable(self, inputs: Inputs) -> Indices:
        """Return the rows that are new and within the limits, and count the others."""
        # A compound is worth a revisit while any target of the goal is still to be measured.
        is_known = (np.all if self.revisit else np.any)([t.holds(inputs) for t in self.known], 0)
        is_excluded = self.excluded.holds(inputs) if self.excluded else np.zeros(len(inputs), bool)
        rows = np.flatnonzero(~is_known & ~is_excluded)
        self.left_out.update({_KNOWN: is_known.sum(), _EXCLUDED: (is_excluded & ~is_known).sum()})
        for limit in self.limits:
            is_within = limit.is_predicted(inputs[rows])
            self.left_out[_OUTSIDE] += int((~is_within).sum())
            rows = rows[is_within]
        return rows

    def _screen(self, inputs: Inputs) -> Array:
        """Return the scores for the shortlist, from the predictions alone."""
        if self.classes:
            return np.prod([one.predicted_merit(inputs) for one in self.classes], axis=0)[:, None]
        scores = np.column_stack([a.score(a.standardized(a.predict(inputs))) for a in self.aims])
        # Of two aims, the best in each are kept too, so that the batch can span the trade-off.
        return np.column_stack([margins(scores, self.front_scores), scores])

    def _columns(self, inputs: Inputs) -> pd.DataFrame:
        """Return the conditions that were set, the evidence and the chances."""
        assessed = self.model.assess(inputs, self.coverage).reset_index(drop=True)
        offered = inputs.conditions[list(self.options)].infer_objects().reset_index(drop=True)
        frame = pd.concat([offered, assessed.filter(regex="(?<!in_training)$")], axis=1)
        if self.classes:
            return frame.assign(chance=self._screen(inputs)[:, 0])
        frame["chance"] = chance_of_beating(self.aims, self.front, inputs)
        if len(self.aims) == 1:
            frame["best_known"] = self.front[0, 0] if len(self.front) else np.nan
        if self.limits:
            frame["chance_in_limits"] = np.prod([one.chance(inputs) for one in self.limits], 0)
        return frame

    def _losses(self) -> str:
        """Return the end of a sentence that says why candidates were left out, if any were."""
        counts = [f"{count:,} {reason}" for reason, count in self.left_out.items() if count]
        can_revisit = self.left_out[_KNOWN] and self.model.conditions_ and not self.revisit
        hint = ". For known compounds under new conditions, give revisit=True (--revisit)"
        return f": {', '.join(counts)}{hint if can_revisit else ''}" if counts else ""


def _options(model: ReadyModel, conditions: Mapping[Any, Any] | None) -> pd.DataFrame:
    """Return a row for each combination of the conditions that are set; without any, one row."""
    if not isinstance(conditions, Mapping | None):
        raise ValueError(f"conditions must be a dict of values or lists, not {conditions!r}.")
    if not conditions:
        return pd.DataFrame(index=[0])
    lists = {}
    for name, values in conditions.items():
        if name not in model.conditions_:
            known = first_few(map(quoted, model.conditions_)) or "none"
            raise ValueError(f"{quoted(name)} is no condition of the model, which has {known}.")
        lists[name] = list(values) if pd.api.types.is_list_like(values) else [values]
    if not 0 < (n_options := math.prod(map(len, lists.values()))) <= _MOST_OPTIONS:
        raise ValueError(
            f"The conditions give {n_options:,} combinations, not from 1 to {_MOST_OPTIONS:,}."
        )
    return pd.MultiIndex.from_product(list(lists.values()), names=list(lists)).to_frame(index=False)
