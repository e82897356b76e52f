"""The whole workflow in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import column_or_1d

from skptg._support.seeding import draw_seed, seeded_clone
from skptg._support.targets import (
    as_numbers,
    beside_compositions,
    check_same_rows,
    holds_classes,
    refuse_missing_codes,
)
from skptg._support.types import Seed
from skptg.chemistry.elements import ATOMIC_NUMBER

from .candidates.sites import enumerate_candidates
from .committee import CommitteeClassifier
from .dichotomies import DichotomyClassifier
from .examination import examine
from .learners.regularities import LogicalRegularityClassifier
from .members import LEARNERS
from .regression import CommitteeRegressor
from .report import report
from .screening import Screening, screen
from .selection import ConsensusSelector
from .sites import SiteFeaturizer
from .symbols import as_frame, read_symbols

# Whole numbers are the names of classes if there are this few, or if each comes this often.
_FEW_CLASSES, _ROWS_PER_CLASS = 10, 5
# Two attributes are worth drawing against each other if their correlation is at most this.
_MOST_CORRELATION = 0.5
# With two outer folds, a training set of half as many still fills the committee's five.
_FEWEST_MEASUREMENTS = 12


@dataclass(frozen=True, eq=False)
class Discovery:
    """What :func:`discover` found. Print it for a report.

    Attributes
    ----------
    model : Pipeline
        Fitted on all the examples. Its steps are "sites", and then "selection" and "classifier",
        or "regressor".
    examination : Examination or NumericExamination
        The held-out accuracy, and the suspect examples.
    examples : pandas.DataFrame
        The examples' symbols.
    attributes : pandas.DataFrame
        The examples' selected attributes (for numbers, all of them), best first.
    regularities : LogicalRegularityClassifier or None
        Rules in those attributes. They describe the examples; the committee predicts.
    screening : Screening
        The candidates' classes or values.
    """

    model: Pipeline
    examination: Any
    examples: pd.DataFrame
    attributes: pd.DataFrame
    regularities: Any
    screening: Screening

    @property
    def suspects(self) -> pd.DataFrame:
        """The examination's suspects, with their symbols."""
        ranked = self.examination.suspects
        return pd.concat([self.examples.loc[ranked.index], ranked], axis=1)

    @property
    def plane(self) -> pd.DataFrame:
        """The best attribute, and the best that is little correlated with it, for a plot."""
        varying = self.attributes.loc[:, self.attributes.nunique() > 1]
        correlation = varying.iloc[:, 1:].corrwith(varying.iloc[:, 0]).abs()
        distinct = correlation[correlation <= _MOST_CORRELATION]
        second = distinct.head(1) if len(distinct) else correlation.nsmallest(1)
        return varying[[varying.columns[0], *second.index]]

    def explain(self, X: ArrayLike, learner: str = "syndromes", *, top: int = 3) -> pd.DataFrame:
        """Return the class that a learner gives to rows of symbols, and its reasons.

        `learner` is "estimates", "deadlock", "syndromes", "pyramid" or "regularities". It is fitted
        to the examples' selected attributes, and may disagree with the committee.
        """
        if self.screening.is_numeric or learner not in LEARNERS:
            raise ValueError(f"Only classes are explained, by one of {', '.join(LEARNERS)}.")
        fitted = seeded_clone(LEARNERS[learner](), self.model["classifier"].random_state)
        fitted.fit(self.attributes, self.examination.results["label"])
        return fitted.explain(self.model["sites"].transform(X)[self.attributes.columns], top=top)

    def __str__(self) -> str:
        return report(self)


def repeats_like_classes(values: pd.Series) -> bool:
    """Say whether whole numbers repeat as the names of classes do, rather than as measurements."""
    return values.nunique() <= max(_FEW_CLASSES, len(values) / _ROWS_PER_CLASS)


def _is_numeric(y: pd.Series, task: str, committee: Any) -> bool:
    if task not in ("auto", "regression", "classification"):
        raise ValueError(f"task must be 'auto', 'regression' or 'classification', not {task!r}.")
    if committee is not None:
        if task != "auto" and is_regressor(committee) != (task == "regression"):
            raise ValueError(f"task is {task!r}, which {type(committee).__name__} is not for.")
        return is_regressor(committee)
    if task != "auto":
        return task == "regression"
    has_fractions = (pd.to_numeric(y.astype(object), errors="coerce") % 1 > 0).any()
    return not holds_classes(y) and (has_fractions or not repeats_like_classes(y))


def discover(
    X: ArrayLike,
    y: ArrayLike,
    candidates: Mapping[str, Iterable[str]] | None = None,
    *,
    featurizer: SiteFeaturizer | None = None,
    selector: ConsensusSelector | None = None,
    committee: CommitteeClassifier | CommitteeRegressor | None = None,
    task: str = "auto",
    min_probability: float = 0.8,
    cv: int = 5,
    allow_codes: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Discovery:
    """Describe, select, learn, examine, explain and screen.

    The whole pipeline is examined on held-out folds first, and then fitted on all the examples.

    Parameters
    ----------
    X : array-like of shape (n_examples, n_sites)
        The known combinations, as a column of symbols per site.
    y : array-like of shape (n_examples,)
        Their classes, or a numeric property.
    candidates : mapping of str to list of str, default=None
        The elements to try, by site. A site that is not named gets those that it has in `X`.
    featurizer : SiteFeaturizer, default=None
        One with your own amounts, functions or attributes.
    selector : ConsensusSelector, default=None
        None means one that keeps 60 attributes. It is for classes only.
    committee : CommitteeClassifier or CommitteeRegressor, default=None
        One with your own members or rule.
    task : {"auto", "classification", "regression"}, default="auto"
        "auto" follows `committee`. Without one, numbers are a property, unless they are whole and
        there are at most ten of them, or five rows for each.
    min_probability : float, default=0.8
        An answer of lower probability is uncertain, as is one that the dichotomies contradict.
    cv : int, default=5
        The folds of the examination. Each class needs that many examples.
    allow_codes : bool, default=False
        Whether to take values such as -999 as measured, and not as codes for a missing one.
    n_jobs : int, default=None
        How many fits run at once.
    random_state : int, RandomState or None, default=None
        Seeds every step.

    Returns
    -------
    Discovery
    """
    check_same_rows(X, y)
    is_numeric = _is_numeric(
        y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y)), task, committee
    )
    examples, y = read_symbols(as_frame(X)), np.asarray(y)
    featurizer = clone(featurizer or SiteFeaturizer()).set_output(transform="pandas").fit(examples)
    examples = examples.set_axis(featurizer.sites_, axis=1)
    if not examples.index.is_unique:
        examples = examples.reset_index(drop=True)
    if unknown := [site for site in candidates or {} if site not in examples]:
        raise ValueError(f"The candidates name the site {unknown[0]!r}, not in {list(examples)}.")
    seen = {site: sorted(set(examples[site]), key=ATOMIC_NUMBER.__getitem__) for site in examples}
    untried = enumerate_candidates({**seen, **(candidates or {})})

    seed = draw_seed(random_state)
    if is_numeric:
        if selector is not None:
            raise ValueError("selector is for classes. For numbers, the members weigh attributes.")
        y = _measurements(pd.Series(column_or_1d(y), examples.index), allow_codes)
        steps = {"regressor": seeded_clone(committee or CommitteeRegressor(), seed)}
    else:
        selector = seeded_clone(selector or ConsensusSelector(60), seed)
        steps = {
            "selection": selector.set_output(transform="pandas"),
            "classifier": DichotomyClassifier(
                committee, min_probability=min_probability, random_state=seed
            ),
        }
    model = Pipeline([("sites", featurizer), *steps.items()])
    examination = examine(model, examples, y, cv=cv, n_jobs=n_jobs, random_state=seed)
    model[-1].set_params(n_jobs=n_jobs)
    attributes = model.fit(examples, y)["sites"].transform(examples)
    if is_numeric:
        best_first = np.argsort(-model[-1].feature_importances_, kind="stable")
        attributes, regularities = attributes.iloc[:, best_first], None
    else:
        attributes = attributes.iloc[:, model["selection"].selected_]
        regularities = LogicalRegularityClassifier(random_state=seed).fit(attributes, y)
    screening = screen(model, untried, examples, y)
    return Discovery(model, examination, examples, attributes, regularities, screening)


def _measurements(y: pd.Series, allow_codes: bool) -> np.ndarray:
    values = as_numbers(beside_compositions(y, "y", y.index))
    if values.nunique() < 2 or len(values) < _FEWEST_MEASUREMENTS:
        raise ValueError(
            f"y has {len(values)} values, {values.nunique()} of them different. A property needs "
            f"{_FEWEST_MEASUREMENTS} or more, and not all equal."
        )
    if not allow_codes:
        refuse_missing_codes(values)
    return values.to_numpy()
