"""Predictions for untried combinations of elements, beside the known ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, column_or_1d, gen_batches

from skptg._support.targets import check_same_rows
from skptg._support.types import Array
from skptg.chemistry.elements import check_symbols

from .dichotomies import UNCERTAIN, DichotomyClassifier, verdicts
from .sites import SiteFeaturizer
from .symbols import as_frame, read_symbols

MAX_CANDIDATES = 5_000_000
ROWS_AT_ONCE = 10_000
MOSTLY_NEUTRAL = 0.95


def enumerate_candidates(
    sites: Mapping[str, Iterable[str]], *, distinct: bool = True
) -> pd.DataFrame:
    """List every combination of one element per site.

    Parameters
    ----------
    sites : mapping of str to list of str
        The elements to try on each site. They may make up to five million combinations.
    distinct : bool, default=True
        Whether to leave out the combinations that put one element on two sites.

    Returns
    -------
    pandas.DataFrame
        A column of symbols per site.

    Examples
    --------
    >>> enumerate_candidates({"A": ["K", "Ag"], "B": ["Ag"], "X": ["F", "Cl"]})
       A   B   X
    0  K  Ag   F
    1  K  Ag  Cl
    """
    lists = [
        check_symbols(dict.fromkeys([symbols] if isinstance(symbols, str) else symbols))
        for symbols in sites.values()
    ]
    if (count := prod(map(len, lists))) > MAX_CANDIDATES:
        raise ValueError(f"{count:,} candidates are more than {MAX_CANDIDATES:,}. Try fewer.")
    candidates = pd.MultiIndex.from_product(lists, names=list(sites)).to_frame(index=False)
    for first, second in combinations(sites if distinct else (), 2):
        candidates = candidates[candidates[first] != candidates[second]]
    if candidates.empty:
        raise ValueError("There are no candidates: each site needs an element of its own.")
    return candidates.reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Screening:
    """The class of each candidate, and how it is known. :func:`screen` makes one.

    Attributes
    ----------
    results : pandas.DataFrame
        Indexed by the sites. "status" is "known", "predicted" or "uncertain". "class" is the
        recorded class if it is known, else the likeliest. "probability" is the model's for the
        likeliest class, and NaN if the class is known.
    """

    results: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """Return a column for each element of the first site, and a row for each of the rest.

        A cell holds "#" and the class if it is known, the class alone if it is predicted, "?" if
        it is uncertain, and nothing if it is not a candidate.
        """
        status, classes = self.results["status"], self.results["class"].astype(str)
        cells = classes.mask(status == "known", "#" + classes).mask(status == UNCERTAIN, "?")
        return self.spread(cells).fillna("")

    def spread(self, values: pd.Series) -> pd.DataFrame:
        """Lay out a column of `results` as :meth:`table` does, in order of first appearance."""
        sites = self.results.index
        ranks = [pd.factorize(sites.get_level_values(site))[0] for site in sites.names]
        ordered = values.iloc[np.lexsort(ranks)]
        if sites.nlevels == 1:
            return ordered.set_axis(sites.get_level_values(0)).to_frame("").T
        wide = ordered.reorder_levels(sites.names[::-1]).unstack()
        rows = ordered.index.reorder_levels(sites.names[::-1]).droplevel(-1).unique()
        return wide.reindex(index=rows, columns=sites.unique(0))

    def plot(self) -> Any:
        """Draw the table with :func:`skptg.plotting.plot_prediction_table`."""
        from skptg.plotting import plot_prediction_table

        return plot_prediction_table(self)


def screen(model: BaseEstimator, candidates: ArrayLike, X: ArrayLike, y: ArrayLike) -> Screening:
    """Classify candidates with a fitted model, and mark those whose class is known.

    If the model starts with a :class:`SiteFeaturizer` and 95% of the examples are charge-balanced,
    it has not learned what imbalance does. The results then get a "net_charge" column, and a
    candidate that cannot be balanced is "uncertain".

    Parameters
    ----------
    model : classifier
        Fitted on columns of symbols, and with `predict_proba`. A :class:`DichotomyClassifier`, or
        a pipeline that ends in one, may answer "uncertain".
    candidates : array-like of shape (n_candidates, n_sites)
        Symbols, as from :func:`enumerate_candidates`. Repeated rows count once.
    X : array-like of shape (n_examples, n_sites)
        The known combinations. One that is recorded with two classes is "uncertain".
    y : array-like of shape (n_examples,)
        Their classes.

    Returns
    -------
    Screening
    """
    check_consistent_length(X, y)
    check_same_rows(X, y)
    examples = read_symbols(as_frame(X))
    untried = _on_sites(read_symbols(as_frame(candidates)), examples.columns)
    batches = gen_batches(len(untried), ROWS_AT_ONCE)
    parts = zip(*(verdicts(model, untried.iloc[batch]) for batch in batches), strict=True)
    classes, answers, probabilities = map(np.concatenate, parts)
    charges = _charges_that_matter(model, untried, examples)
    doubtful = (answers == UNCERTAIN) | (charges.get("net_charge", 0) != 0)
    status = np.where(doubtful, UNCERTAIN, "predicted")

    index = pd.MultiIndex.from_frame(untried)
    labels, rows = column_or_1d(y), index.get_indexer(pd.MultiIndex.from_frame(examples))
    records = pd.Series(labels, rows)[rows >= 0].groupby(level=0).agg(["first", "nunique"])
    known = records[records["nunique"] == 1]
    status[records.index] = UNCERTAIN
    status[known.index] = "known"
    classes = classes.astype(object)
    classes[known.index] = known["first"]
    probability = np.where(status == "known", np.nan, probabilities.max(axis=1))
    results = {"class": classes, "status": status, "probability": probability, **charges}
    return Screening(pd.DataFrame(results, index).infer_objects())


def _on_sites(candidates: pd.DataFrame, sites: pd.Index) -> pd.DataFrame:
    """Return the distinct candidates with their columns as the examples have them."""
    if isinstance(sites, pd.RangeIndex) and len(sites) == candidates.shape[1]:
        candidates = candidates.set_axis(sites, axis=1)
    if set(candidates) != set(sites) or candidates.empty:
        raise ValueError(
            f"The candidates need rows and the examples' sites, {list(sites)}, but they have "
            f"{len(candidates)} rows and the sites {list(candidates)}."
        )
    return candidates[sites].drop_duplicates()


def _charges_that_matter(
    model: BaseEstimator, candidates: pd.DataFrame, examples: pd.DataFrame
) -> dict[str, Array]:
    """Return the candidates' net charges if the examples are too neutral to teach their effect."""
    while isinstance(model, Pipeline | DichotomyClassifier):
        model = model[0] if isinstance(model, Pipeline) else model.estimator_
    if not isinstance(model, SiteFeaturizer) or model.amounts_ is None:
        return {}
    if np.mean(model.net_charge(examples) == 0) < MOSTLY_NEUTRAL:
        return {}
    return {"net_charge": model.net_charge(candidates)}
