"""What a discovery found, as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from skptg.ensemble.stacker import output_label

from .members import LEARNERS
from .regression import COVERAGE

if TYPE_CHECKING:
    from .workflow import Discovery

N_SHOWN = 10
N_EXPLAINED = 3
MAX_TABLE_SHAPE = (60, 24)
MAX_LISTED = 40


def report(found: Discovery) -> str:
    """Return the report."""
    sections = {
        "Formula": _formula(found),
        "Accuracy on held-out examples": _text(found.examination.summary),
        **(_on_numbers(found) if found.screening.is_numeric else _on_classes(found)),
        **_candidates(found),
    }
    return "\n\n".join(f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items())


def _formula(found: Discovery) -> str:
    featurizer = found.model["sites"]
    if featurizer.amounts_ is None:
        return (
            "No stoichiometry was given, so charges, ionic radii and their checks are left out.\n"
            "To use them, give it as in --amounts AB2X4, or SiteFeaturizer(amounts='AB2X4')."
        )
    amounts = zip(featurizer.sites_, featurizer.amounts_, strict=True)
    return ", ".join(f"{n:g} {site}" for site, n in amounts)


def _on_classes(found: Discovery) -> dict[str, str]:
    committee = found.model["classifier"].estimator_
    chosen = f"{', '.join(committee.members_)}, by the rule {committee.rule!r}"
    scores = ", ".join(f"{name} {score:.3f}" for name, score in committee.scores_.items())
    sections = {
        "By class": _text(found.examination.by_class),
        "Committee": f"{chosen}\nThe candidates' scores on inner folds: {scores}",
        "Best attributes": "\n".join(found.attributes.columns[:N_SHOWN]),
        "Rules": found.regularities.describe(top=3),
        "Suspect examples": _suspects(found),
    }
    surest = _surest(found, N_EXPLAINED)
    rows = surest.index.to_frame(index=False)
    for name in committee.scores_.index.intersection(LEARNERS) if len(rows) else ():
        why = found.explain(rows, name, top=2)
        lines = zip(surest.index, why["predicted"], why["reason"], strict=True)
        sections[f"The surest candidates, as {name!r} sees them"] = "\n".join(
            f"{' '.join(symbols)}: {label}, since {reason}" for symbols, label, reason in lines
        )
    return sections


def _on_numbers(found: Discovery) -> dict[str, str]:
    committee = found.model["regressor"]
    members = "; ".join(output_label(*key) for key in committee.outputs_)
    return {
        "Committee": f"{members}; by the rule {committee.rule!r}",
        "Best attributes": "\n".join(found.attributes.columns[:N_SHOWN]),
        "Suspect examples": _suspects(found),
    }


def _suspects(found: Discovery) -> str:
    return _text(found.suspects.query("contradicted").drop(columns="contradicted").head(N_SHOWN))


def _candidates(found: Discovery) -> dict[str, str]:
    screening, results = found.screening, found.screening.results
    table, (most_rows, most_columns) = screening.table(), MAX_TABLE_SHAPE
    key = "# known, ? uncertain"
    if screening.is_numeric:
        key += f", {COVERAGE:.0%} interval in brackets"
        most_columns //= 3  # A number with its interval is three times as wide as a class.
    counts = ", ".join(f"{n:,} {name}" for name, n in results["status"].value_counts().items())
    fits = len(table) <= most_rows and table.shape[1] <= most_columns
    sections = {
        f"Candidates ({key})": table.to_string() if fits else f"Too many to show: {counts}."
    }
    untried = results[results["status"] != "known"]
    if len(untried) <= MAX_LISTED:
        return sections | {"Untried candidates": _listing(untried)}
    if screening.is_numeric:
        ranked = untried[untried["status"] == "predicted"].sort_values("value", ascending=False)
        ends = ranked.iloc[: N_SHOWN // 2], ranked.iloc[N_SHOWN // 2 :].tail(N_SHOWN // 2)
        return sections | {"The highest and the lowest predictions": _listing(pd.concat(ends))}
    return sections | {"The surest predictions": _listing(_surest(found, N_SHOWN // 2))}


def _surest(found: Discovery, n_per_class: int) -> pd.DataFrame:
    predicted = found.screening.results.query("status == 'predicted'")
    ranked = predicted.sort_values(["class", "probability"], ascending=[True, False])
    return ranked.groupby("class").head(n_per_class)


def _listing(results: pd.DataFrame) -> str:
    shown = results.loc[:, ~results.columns.str.match("probability_|net_charge")]
    if not shown["reason"].any():
        shown = shown.drop(columns="reason")
    return _text(shown.reset_index(allow_duplicates=True), index=False)


def _text(values: pd.DataFrame | pd.Series, *, index: bool = True) -> str:
    return values.to_string(float_format=_number, index=index) if len(values) else "None."


def _number(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"
