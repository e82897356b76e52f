"""Predictions for untried combinations of elements, beside the known ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, column_or_1d, gen_batches

from skptg._support.targets import check_same_rows

from .charges import assumed_charges
from .dichotomies import DichotomyClassifier, predict_answers
from .learners.voting import UNCERTAIN
from .regression import predict_with_intervals
from .sites import SiteFeaturizer
from .symbols import as_frame, read_symbols

ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Screening:
    """The class or the value of each candidate, and how it is known. :func:`screen` makes one.

    Attributes
    ----------
    results : pandas.DataFrame
        Indexed by the sites. "status" is "known", "predicted" or "uncertain", and "reason" says
        why it is uncertain.

        For classes, "class" is the recorded class if it is known, else the predicted one.
        "probability" is that of the predicted class, and each class has a column such as
        "probability_yes" to rank by. For numbers, "value" is the median of the records or else the
        prediction, and "lower" and "upper" bound its 90% interval. A known candidate has neither
        probabilities nor an interval.

        With a stoichiometry, there are also the "formula", the "oxidation_states" that were
        assumed, and their "net_charge".
    """

    results: pd.DataFrame

    @property
    def is_numeric(self) -> bool:
        """Whether the candidates have values rather than classes."""
        return "value" in self.results

    def table(self) -> pd.DataFrame:
        """Return a column for each element of the first site, and a row for each of the rest.

        A cell holds "#" and the class or value if it is known, the class or the value with its
        interval if it is predicted, "?" if it is uncertain, and nothing if it is not a candidate.
        """
        status = self.results["status"]
        if self.is_numeric:
            known, lower, upper = (
                self.results[k].map(_rounded) for k in ("value", "lower", "upper")
            )
            predicted = known + " [" + lower + ", " + upper + "]"
        else:
            known = predicted = self.results["class"].astype(str)
        cells = predicted.mask(status == "known", "#" + known).mask(status == UNCERTAIN, "?")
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


def _rounded(value: float) -> str:
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def screen(model: BaseEstimator, candidates: ArrayLike, X: ArrayLike, y: ArrayLike) -> Screening:
    """Predict candidates with a fitted model, and mark those that are known.

    If the model starts with a :class:`SiteFeaturizer` that has `amounts`, a candidate is
    "uncertain" if it needs a rare oxidation state that fewer than three examples have, or if it
    cannot be charge-balanced while 95% of the examples can.

    Parameters
    ----------
    model : classifier or regressor
        Fitted on columns of symbols, and with `predict_proba` or `predict_interval`. A
        :class:`DichotomyClassifier`, or a pipeline that ends in one, may answer "uncertain".
    candidates : array-like of shape (n_candidates, n_sites)
        Symbols, as from :func:`enumerate_candidates`. Repeated rows count once.
    X : array-like of shape (n_examples, n_sites)
        The known combinations. One that is recorded with two classes is "uncertain".
    y : array-like of shape (n_examples,)
        Their classes or values.

    Returns
    -------
    Screening
    """
    check_consistent_length(X, y)
    check_same_rows(X, y)
    examples = read_symbols(as_frame(X))
    untried = _on_sites(read_symbols(as_frame(candidates)), examples.columns)
    index = pd.MultiIndex.from_frame(untried)
    rows = index.get_indexer(pd.MultiIndex.from_frame(examples))
    records = pd.Series(column_or_1d(y), rows)[rows >= 0].groupby(level=0)
    is_numeric = is_regressor(model)
    predict = _values if is_numeric else _classes
    batches = gen_batches(len(untried), ROWS_AT_ONCE)
    results = pd.concat([predict(model, untried.iloc[one]) for one in batches], ignore_index=True)
    reasons = results.pop("reason").to_numpy(object, copy=True)
    charges = pd.DataFrame()
    if (featurizer := _featurizer(model)) and featurizer.amounts_ is not None:
        charges = assumed_charges(featurizer, untried, examples)
        charge_reasons = charges.pop("reason")
        reasons = np.where(charge_reasons != "", charge_reasons, reasons)

    known = records.median() if is_numeric else records.first()[records.nunique() == 1]
    reasons[list(records.groups)] = "recorded with several classes"
    reasons[known.index] = ""
    results.iloc[known.index, 0], results.iloc[known.index, 1:] = known.to_numpy(), np.nan
    status = np.select(
        [results.index.isin(known.index), reasons != ""], ["known", UNCERTAIN], "predicted"
    )
    results.insert(3 if is_numeric else 1, "status", status)
    results = results.assign(**charges, reason=reasons)
    return Screening(results.set_axis(index).infer_objects())


def _classes(model: BaseEstimator, candidates: pd.DataFrame) -> pd.DataFrame:
    classes, answers, probabilities = predict_answers(model, candidates)
    columns = {
        "class": classes.astype(object),
        "probability": probabilities[classes[:, None] == model.classes_],
        **{f"probability_{k}": p for k, p in zip(model.classes_, probabilities.T, strict=True)},
        "reason": np.where(answers == UNCERTAIN, "the model is unsure", "").astype(object),
    }
    return pd.DataFrame(columns)


def _values(model: BaseEstimator, candidates: pd.DataFrame) -> pd.DataFrame:
    value, lower, upper = predict_with_intervals(model, candidates)
    return pd.DataFrame({"value": value, "lower": lower, "upper": upper, "reason": ""})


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


def _featurizer(model: BaseEstimator) -> SiteFeaturizer | None:
    while isinstance(model, Pipeline | DichotomyClassifier):
        model = model[0] if isinstance(model, Pipeline) else model.estimator_
    return model if isinstance(model, SiteFeaturizer) else None
