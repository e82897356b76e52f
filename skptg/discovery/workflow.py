"""The whole workflow in one call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state

from skptg._support.seeding import seeded_clone
from skptg._support.targets import check_same_rows
from skptg._support.types import Seed
from skptg.chemistry.elements import ATOMIC_NUMBER

from .committee import CommitteeClassifier
from .dichotomies import DichotomyClassifier
from .examination import Examination, examine
from .regularities import LogicalRegularityClassifier
from .screening import Screening, enumerate_candidates, screen
from .selection import ConsensusSelector
from .sites import SiteFeaturizer
from .symbols import as_frame, read_symbols

N_SHOWN = 10
MAX_TABLE_SHAPE = (60, 24)


@dataclass(frozen=True, eq=False)
class Discovery:
    """What :func:`discover` found. Print it for a report.

    Attributes
    ----------
    model : Pipeline
        The steps "sites", "selection" and "classifier", fitted on all the examples.
    examination : Examination
        The held-out accuracy, and the suspect examples.
    examples : pandas.DataFrame
        The examples' symbols.
    attributes : pandas.DataFrame
        The examples' selected attributes, best first.
    regularities : LogicalRegularityClassifier
        Rules in those attributes. They describe the examples; the committee predicts.
    screening : Screening
        The candidates' classes.
    """

    model: Pipeline
    examination: Examination
    examples: pd.DataFrame
    attributes: pd.DataFrame
    regularities: LogicalRegularityClassifier
    screening: Screening

    @property
    def suspects(self) -> pd.DataFrame:
        """The examination's suspects, with their symbols."""
        ranked = self.examination.suspects
        return pd.concat([self.examples.loc[ranked.index], ranked], axis=1)

    def __str__(self) -> str:
        featurizer, committee = self.model["sites"], self.model["classifier"].estimator_
        sections = {
            "Accuracy on held-out examples": _text(self.examination.summary),
            "By class": _text(self.examination.by_class),
            "Committee": f"{', '.join(committee.members_)}, by the rule {committee.rule!r}",
            "Best attributes": "\n".join(self.attributes.columns[:N_SHOWN]),
            "Rules": self.regularities.describe(top=3),
            "Suspect examples": _text(self.suspects.query("contradicted").iloc[:N_SHOWN, :-1]),
            "Candidates (# known, ? uncertain)": self._candidates(),
        }
        if featurizer.amounts_ is not None:
            amounts = zip(featurizer.sites_, featurizer.amounts_, strict=True)
            title = "Formula" + " (guessed)" * isinstance(featurizer.amounts, str)
            sections = {title: ", ".join(f"{n:g} {site}" for site, n in amounts), **sections}
        return "\n\n".join(f"{title}\n{'-' * len(title)}\n{t}" for title, t in sections.items())

    def _candidates(self) -> str:
        table, (most_rows, most_columns) = self.screening.table(), MAX_TABLE_SHAPE
        if len(table) <= most_rows and table.shape[1] <= most_columns:
            return table.to_string()
        results = self.screening.results
        predicted = results.loc[results["status"] == "predicted", ["class", "probability"]]
        surest = predicted.sort_values(["class", "probability"], ascending=[True, False])
        counts = ", ".join(f"{n:,} {name}" for name, n in results["status"].value_counts().items())
        shown = surest.groupby("class").head(N_SHOWN // 2).set_index("class", append=True)
        return f"Too many to show: {counts}. The surest:\n{_text(shown)}"


def _text(values: pd.DataFrame | pd.Series) -> str:
    return values.to_string(float_format="{:.3f}".format) if len(values) else "None."


def discover(
    X: ArrayLike,
    y: ArrayLike,
    candidates: Mapping[str, Iterable[str]] | None = None,
    *,
    featurizer: SiteFeaturizer | None = None,
    selector: ConsensusSelector | None = None,
    committee: CommitteeClassifier | None = None,
    min_probability: float = 0.8,
    cv: int = 5,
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
        Their classes.
    candidates : mapping of str to list of str, default=None
        The elements to try, by site. A site that is not named gets those that it has in `X`.
    featurizer : SiteFeaturizer, default=None
        One with your own amounts, functions or attributes.
    selector : ConsensusSelector, default=None
        None means one that keeps 60 attributes.
    committee : CommitteeClassifier, default=None
        One with your own members or rule.
    min_probability : float, default=0.8
        An answer of lower probability is uncertain, as is one that the dichotomies contradict.
    cv : int, default=5
        The folds of the examination. Each class needs that many examples.
    n_jobs : int, default=None
        How many fits run at once.
    random_state : int, RandomState or None, default=None
        Seeds every step.

    Returns
    -------
    Discovery
    """
    check_same_rows(X, y)
    examples, y = read_symbols(as_frame(X)), np.asarray(y)
    featurizer = clone(featurizer or SiteFeaturizer()).set_output(transform="pandas").fit(examples)
    examples = examples.set_axis(featurizer.sites_, axis=1)
    if not examples.index.is_unique:
        examples = examples.reset_index(drop=True)
    if unknown := [site for site in candidates or {} if site not in examples]:
        raise ValueError(f"The candidates name the site {unknown[0]!r}, not in {list(examples)}.")
    seen = {site: sorted(set(examples[site]), key=ATOMIC_NUMBER.__getitem__) for site in examples}
    untried = enumerate_candidates({**seen, **(candidates or {})})

    seed = check_random_state(random_state).randint(2**31 - 1)
    selector = seeded_clone(selector or ConsensusSelector(60), seed).set_output(transform="pandas")
    classifier = DichotomyClassifier(committee, min_probability=min_probability, random_state=seed)
    model = Pipeline([("sites", featurizer), ("selection", selector), ("classifier", classifier)])
    examination = examine(model, examples, y, cv=cv, n_jobs=n_jobs, random_state=seed)
    model.set_params(classifier__n_jobs=n_jobs).fit(examples, y)
    attributes = model["sites"].transform(examples).iloc[:, selector.selected_]
    regularities = LogicalRegularityClassifier(random_state=seed).fit(attributes, y)
    screening = screen(model, untried, examples, y)
    return Discovery(model, examination, examples, attributes, regularities, screening)
