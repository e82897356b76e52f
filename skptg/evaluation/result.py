"""The result of a comparison of descriptors."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from skptg._support.types import Fold

from .metrics import ERRORS, LABELS, METRICS, corrected_margin

TIMES = ["featurize_seconds", "model_seconds"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare_descriptors` returns. Print it for the ranking.

    Attributes
    ----------
    scores : DataFrame
        A row for each descriptor that worked and each fold, with the columns `descriptor`,
        `fold`, the metrics, `n_features`, `featurize_seconds` and `model_seconds`. The time of a
        descriptor that was computed once is shared equally among the folds.
    predictions : DataFrame
        Out-of-fold predictions, with the input's index and a column for each descriptor that
        worked. A row has the prediction of the first fold that tested it, or NaN if none did.
    y : Series
        The measured values or labels, with the same index.
    folds : list of (ndarray, ndarray)
        The positions of each fold's training and test rows.
    errors : dict
        Why each descriptor that has no scores failed.
    task : {"regression", "classification"}
    estimator : str
        The name of the model's class.
    confidence : float
        The level of the intervals.
    metric : str
        The score that ranks the descriptors.
    scale : {"linear", "log"}
        With "log", the scores are of log₁₀ y. The predictions are in the unit of y.
    learned_from : dict
        For each descriptor that was learned from other compounds' properties, which those were.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    y: pd.Series
    folds: list[Fold]
    errors: dict[str, str]
    task: str
    estimator: str
    confidence: float
    metric: str
    scale: str
    learned_from: dict[str, str] = field(default_factory=dict)

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the score columns."""
        return tuple(dict.fromkeys([*METRICS[self.task], self.metric]))

    @property
    def lower_is_better(self) -> bool:
        """Whether the ranking score is an error."""
        return self.metric in ERRORS

    @property
    def metric_label(self) -> str:
        """The ranking score's name as people write it."""
        label = LABELS.get(self.metric, self.metric)
        return f"{label} of log₁₀" if self.scale == "log" else label

    @property
    def best(self) -> str:
        """The name of the best descriptor."""
        return self._ranked_scores().index[0]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each descriptor, best first.

        The columns are the metrics' means over the folds; `n_features`; the total
        `featurize_seconds` and `model_seconds`; `difference`, `ci_low` and `ci_high`, as from
        `against` the best; and `error`, which is empty unless the descriptor failed.
        """
        how = dict.fromkeys(self.metrics, "mean") | {"n_features": "max"}
        totals = self.scores.groupby("descriptor").agg(how | dict.fromkeys(TIMES, "sum"))
        differences = self.against(self.best)
        summary = totals.join(differences).reindex([*differences.index, *self.errors])
        summary["error"] = [self.errors.get(name, "") for name in summary.index]
        return summary.astype({"n_features": "Int64"})

    @property
    def notes(self) -> list[str]:
        """What to read beside the ranking: what descriptors were learned from, and failures."""
        return [
            *(f"{name}: {text}" for name, text in self.learned_from.items()),
            *(f"{name} failed: {error}" for name, error in self.errors.items()),
        ]

    def against(self, reference: str) -> pd.DataFrame:
        """Return each descriptor's score less that of `reference`, with a paired interval.

        The interval allows for the overlap between training sets (Nadeau and Bengio, 2003).
        It is for one pair, and is not widened for the number of pairs.

        Returns
        -------
        DataFrame
            With the columns `difference`, `ci_low` and `ci_high`, best descriptor first.
        """
        scores = self._ranked_scores()
        if reference not in scores.index:
            raise ValueError(f"{reference!r} has no scores. Choose from {', '.join(scores.index)}.")
        differences = scores - scores.loc[reference]
        n_train, n_test = (sum(map(len, side)) for side in zip(*self.folds, strict=True))
        margin = corrected_margin(differences.to_numpy(), n_test / n_train, self.confidence)
        mean = differences.mean(axis=1)
        return pd.DataFrame({"difference": mean, "ci_low": mean - margin, "ci_high": mean + margin})

    def plot(self, **options: Any) -> Any:
        """Draw the ranking with its intervals. See `skptg.plotting.plot_comparison`."""
        from skptg import plotting

        return plotting.plot_comparison(self, **options)

    def _repr_html_(self) -> str:
        from skptg import plotting

        return plotting.comparison_html(self)

    def __repr__(self) -> str:
        summary = self.summary.drop(list(self.errors))
        columns = {LABELS.get(name, name): summary[name].map(_rounded) for name in self.metrics}
        columns["columns"] = summary["n_features"]
        columns["seconds"] = summary[TIMES].sum(axis=1).map("{:.1f}".format)
        gaps = summary[["difference", "ci_low", "ci_high"]].map(_rounded, sign="+")
        # One fold gives no interval.
        pattern = "{} [{}, {}]" if len(self.folds) > 1 else "{}"
        differences = [pattern.format(*row) for row in gaps.to_numpy()]
        columns[f"gap to the best [{100 * self.confidence:g}% CI]"] = ["best", *differences[1:]]
        return "\n".join(
            [
                f"{self.estimator} on {len(self.y):,} rows in {len(self.folds)} folds, "
                f"ranked by {self.metric_label}",
                pd.DataFrame(columns).rename_axis(None).to_string(),
                *self.notes,
            ]
        )

    def _ranked_scores(self) -> pd.DataFrame:
        """Return the ranking score by descriptor and fold, best descriptor first."""
        scores = self.scores.pivot(index="descriptor", columns="fold", values=self.metric)
        means = scores.mean(axis=1).sort_values(ascending=self.lower_is_better, kind="stable")
        return scores.loc[means.index]


def _rounded(value: float, sign: str = "") -> str:
    """Write a score to three figures, without an exponent unless it is huge or tiny."""
    return f"{value:{sign}.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:{sign}#.3g}"
