"""`suggest`: candidates in, the batch to make next out."""

from collections.abc import Iterator, Mapping, Set
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from skptg.chemistry.compositions import Batch
from skptg.models.base import ReadyModel

from .goals import read_goal
from .search import ROWS_AT_ONCE, Search


def suggest(
    model: ReadyModel,
    candidates: Any,
    n: int = 5,
    goal: Any = "max",
    exclude: Any = None,
    *,
    limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
    conditions: Mapping[Any, Any] | None = None,
    revisit: bool = False,
    coverage: float = 0.9,
) -> pd.DataFrame:
    """Choose a diverse batch of new compounds to make next.

    It favours those that are predicted well and those that might surprise. Different spellings of
    one composition are one candidate, and the model's training compounds are left out.

    Parameters
    ----------
    model : PeriodicTableRegressor or PeriodicTableClassifier
        Fitted to everything that has been measured so far.
    candidates : list, array, Series, DataFrame or iterator
        Compositions as `predict` takes them, or an iterator of them or of frames. A frame's columns
        that are not conditions are carried along. Memory does not grow with their number.
    n : int, default=5
        The size of the batch, up to 1,000.
    goal : "max", "min", a value, a class, or a dict of these by target, default="max"
        Two quantities give their best trade-offs. Several classes must all hold.
    exclude : list, array, Series or DataFrame, optional
        Compositions that failed or are under way, such as an earlier batch.
    limits : dict, optional
        ``(low, high)`` by target, with None for no limit. Each prediction must lie within them.
    conditions : dict, optional
        For each condition that the candidates lack, a value, or a list to choose from.
    revisit : bool, default=False
        Whether a known or excluded compound may return under other conditions.
    coverage : float, default=0.9
        The share of true values that the intervals should hold.

    Returns
    -------
    DataFrame
        The chosen candidates in the order of choice, under their own index labels or positions,
        with the conditions that were set, the columns of `assess` but for "in_training", and:

        - "chance": of beating the best known value or trade-offs, or of being in the class.
        - "best_known": the value to beat, if there is one quantity in the goal.
        - "chance_in_limits": of keeping the limits, if there are any.

    Raises
    ------
    ValueError
        If no candidate is left, or the model cannot judge the goal.

    Examples
    --------
    >>> from skptg import PeriodicTableRegressor
    >>> from skptg.datasets import load_formation_enthalpies
    >>> formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
    >>> model = PeriodicTableRegressor(random_state=0).fit(formulas[::70], enthalpies[::70])
    >>> suggest(model, ["CuAu", "SrF2", "Sr2F4", "NiTe"], n=1, goal="min")["formula"]
    1    SrF2
    Name: formula, dtype: object
    """
    read_goal(model, goal)
    has_exclusions = exclude is not None and (not hasattr(exclude, "__len__") or len(exclude))
    search = Search(
        model,
        n,
        goal,
        limits=limits,
        conditions=conditions,
        exclude=model._read(exclude) if has_exclusions else None,
        revisit=revisit,
        coverage=coverage,
    )
    kept, attrs = pd.DataFrame(), {}
    for part in _parts(candidates):
        inputs = model._read(part)
        if isinstance(part, Batch):
            part = pd.Series(part.entries, part.labels, object)
        if isinstance(part, pd.Series):
            part = part.to_frame(part.name or "formula")
        kept = (pd.concat([kept, part]) if len(kept) else part).iloc[search.add(inputs)]
        if isinstance(kept.index, pd.MultiIndex):  # Its levels would keep every label ever seen.
            kept.index = kept.index.remove_unused_levels()
        attrs = part.attrs
    chosen, columns = search.choose()
    rows = kept.iloc[chosen].drop(columns=columns.columns, errors="ignore")
    batch = pd.concat([rows, columns.set_axis(rows.index)], axis=1)
    # A grid's mark that its formulas count atoms must last, for a model that reads by weight.
    batch.attrs = attrs
    return batch


def _parts(candidates: Any) -> Iterator[pd.DataFrame | pd.Series | Batch]:
    """Yield the candidates a few thousand at a time, under their labels or positions."""
    if isinstance(candidates, pd.DataFrame | pd.Series | Batch):
        rows = getattr(candidates, "iloc", candidates)
        for start in range(0, len(candidates), ROWS_AT_ONCE):
            yield rows[start : start + ROWS_AT_ONCE]
        return
    if hasattr(candidates, "columns"):
        yield from _parts(pd.DataFrame({c: np.asarray(candidates[c]) for c in candidates.columns}))
        return
    if isinstance(candidates, str | Mapping | Set) or not np.iterable(candidates):
        raise ValueError(
            "candidates must be a list, array, Series, frame or iterator of compositions, not a "
            f"{type(candidates).__name__}."
        )
    items = iter(candidates)
    first = list(islice(items, 1))
    items = chain(first, items)
    if first and isinstance(first[0], pd.DataFrame | pd.Series):
        yield from chain.from_iterable(map(_parts, items))
        return
    for start in count(0, ROWS_AT_ONCE):
        if not len(entries := np.fromiter(islice(items, ROWS_AT_ONCE), object)):
            return
        yield pd.Series(entries, range(start, start + len(entries)))
