"""Hide known element properties, and see how well each imputer restores them.

Run `python benchmarks/imputer.py`. It uses the shipped data only.
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

from skptg import PeriodicImputer
from skptg.datasets import load_elements

# What every chemist knows of an element is never missing, and a space group is only a label.
NEVER_HIDDEN = ("atomic_number", "period", "group", "is_metal", "num_", "mendeleev_number")
N_FOLDS = 10


def standardised(imputer):
    """Give a distance-based imputer columns of equal scale, as its documentation advises."""

    def fill(frame):
        scaler = StandardScaler()
        return scaler.inverse_transform(imputer.fit_transform(scaler.fit_transform(frame)))

    return fill


IMPUTERS = {
    "column mean": SimpleImputer().fit_transform,
    "KNNImputer": standardised(KNNImputer()),
    "KNNImputer, 3 neighbours by distance": standardised(
        KNNImputer(n_neighbors=3, weights="distance")
    ),
    "PeriodicImputer": PeriodicImputer().fit_transform,
}


def hide_scattered(known, measured, rng):
    """Yield the whole table with a random tenth of the measured values hidden."""
    fold = rng.integers(N_FOLDS, size=known.shape)
    for index in range(3):
        yield known.mask((fold == index) & known.columns.isin(measured))


def hide_elements(known, measured, rng):
    """Yield the whole table with every measured value of a tenth of the elements hidden."""
    fold = rng.permutation(len(known)) % N_FOLDS
    for index in range(3):
        yield known.mask(np.outer(fold == index, known.columns.isin(measured)))


def hide_in_one_column(known, measured, rng):
    """Yield each property alone beside period and group, with a fifth of its values hidden."""
    for name in measured:
        frame = known[["period", "group", name]].copy()
        frame.loc[rng.random(len(known)) < 0.2, name] = np.nan
        yield frame


def errors(fill, known, frames):
    """Return the absolute error of each hidden value, in its column's standard deviations."""
    parts = []
    for frame in frames:
        error = (known[frame.columns] - fill(frame)).abs() / known[frame.columns].std()
        parts.append(error.where(frame.isna()).melt().dropna())
    return pd.concat(parts).set_index("variable")["value"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", nargs="?", help="not used")
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)
    elements = load_elements()
    known = elements.frame.mask(elements.imputed).drop(columns="space_group")
    measured = known.columns[~known.columns.str.startswith(NEVER_HIDDEN)]

    print("Target: a lower error than the column mean and KNNImputer.\n")
    print(f"| Hidden | Values | {' | '.join(IMPUTERS)} | Columns won |\n{'|---' * 7}|")
    for title, hide in {
        "Scattered values": hide_scattered,
        "Whole elements": hide_elements,
        "A column alone": hide_in_one_column,
    }.items():
        frames = list(hide(known, measured, rng))
        table = pd.DataFrame({name: errors(fill, known, frames) for name, fill in IMPUTERS.items()})
        won = table.groupby(level=0).mean().idxmin(axis=1) == "PeriodicImputer"
        means = " | ".join(f"{mean:.3f}" for mean in table.mean())
        print(f"| {title} | {len(table)} | {means} | {won.sum()} of {len(won)} |")

    start = time.process_time()
    PeriodicImputer().fit_transform(known)
    print(f"\nFilling {known.isna().sum().sum()} real gaps: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
