"""Tables 2, 3 and 4 of Ferreira et al., for any fitted k-NN classifier."""

from dataclasses import dataclass

import pandas as pd

from .classifier import KNNElementClassifier


@dataclass(frozen=True, repr=False, eq=False)
class KNNReport:
    """How a classifier does when each sample is left out in turn. Print it for the three tables.

    Attributes
    ----------
    properties : DataFrame
        The samples' values.
    labels : Series
        Their true classes.
    verdicts : DataFrame
        Their predicted classes, with a column for each k.
    """

    properties: pd.DataFrame
    labels: pd.Series
    verdicts: pd.DataFrame

    @property
    def wrong(self) -> pd.DataFrame:
        """Table 2: True where a sample is misclassified, with a column for each k."""
        return self.verdicts != self.labels.to_numpy()[:, None]

    @property
    def errors(self) -> pd.DataFrame:
        """Table 3: how many samples of each class are misclassified, for each k."""
        return self.wrong.groupby(self.labels.to_numpy()).sum()

    @property
    def error_rates(self) -> pd.Series:
        """The last row of Table 3: the share of the samples misclassified, for each k."""
        return self.wrong.mean()

    @property
    def ranges(self) -> pd.DataFrame:
        """The head of Table 4: each class's "min" and "max" of each property."""
        by_class = self.properties.groupby(self.labels.to_numpy())
        return pd.concat({"min": by_class.min(), "max": by_class.max()}).swaplevel()

    def overlaps(self, label: object) -> pd.DataFrame:
        """Return Table 4's body: the samples ever mistaken for class `label`.

        A value that lies outside that class's range is NaN.
        """
        mistaken = self.properties[(self.wrong & (self.verdicts == label)).any(axis=1).to_numpy()]
        low, high = (self.ranges.loc[(label, end)] for end in ("min", "max"))
        return mistaken.where((low <= mistaken) & (mistaken <= high))

    def __repr__(self) -> str:
        marks = self.wrong.map(lambda wrong: "I" if wrong else "C")
        marks.insert(0, "class", self.labels.to_numpy())
        errors = self.errors.astype(str)
        errors.insert(0, "samples", self.labels.value_counts().astype(str))
        errors.loc["error rate, %"] = ["", *(f"{100 * rate:.1f}" for rate in self.error_rates)]
        sections = [
            "Table 2. Each sample classified by its k nearest others: C correct, I incorrect",
            marks.to_string(),
            "Table 3. Misclassified samples for each k",
            errors.to_string(),
            "Table 4. Each class's ranges, and the values within them of samples mistaken for it",
        ]
        for label in self.errors.index:
            rows = pd.concat([self.ranges.loc[label], self.overlaps(label)])
            text = rows.rename_axis(columns=label).to_string(na_rep="-", float_format="{:g}".format)
            sections.append(text)
        return "\n\n".join(sections)


def knn_report(knn: KNNElementClassifier, max_neighbors: int = 10) -> KNNReport:
    """Judge a fitted classifier by leave-one-out, as Ferreira et al. do.

    Parameters
    ----------
    knn : KNNElementClassifier
    max_neighbors : int, default=10
        The largest k to try.

    Returns
    -------
    KNNReport

    Examples
    --------
    >>> from skptg.datasets import load_main_group
    >>> knn = KNNElementClassifier().fit(*load_main_group(return_X_y=True, as_frame=True))
    >>> knn_report(knn, 4).error_rates.round(3).to_dict()
    {1: 0.105, 2: 0.105, 3: 0.079, 4: 0.053}
    """
    verdicts = knn.leave_one_out(max_neighbors)
    properties = pd.DataFrame(knn.samples_, knn.names_, getattr(knn, "feature_names_in_", None))
    return KNNReport(properties.copy(), pd.Series(knn.classes_[knn.codes_], knn.names_), verdicts)
