"""GTMLDLVTransformer beside ugtm, on many rows, and with two workers.

Usage: python benchmarks/gtm.py [digits|rows|workers]
"""

import resource
import sys
import time

import numpy as np
import ugtm
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from skptg import GTMLDLVTransformer, PeriodicTableGenerator
from skptg.datasets import load_elements


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def digits():
    X, y = load_digits(return_X_y=True)
    X = X / 16
    models = {
        "ugtm eGTM": [ugtm.eGTM() for _ in range(3)],
        "GTMLDLVTransformer": [
            GTMLDLVTransformer(standardize=False, random_state=s) for s in range(5)
        ],
    }
    print("| Digits | Seconds | Trust | Five-neighbour accuracy |\n|---|---|---|---|")
    for name, runs in models.items():
        scores = []
        for model in runs:
            points, seconds = timed(lambda model: model.fit(X).transform(X), model)
            accuracy = cross_val_score(KNeighborsClassifier(), points, y).mean()
            scores.append((seconds, trustworthiness(X, points), accuracy))
        print("| {} | {:.2f} | {:.3f} | {:.3f} |".format(name, *np.median(scores, axis=0)))


def rows():
    rng = np.random.default_rng(0)
    for n_rows in (10_000, 100_000):
        X = np.sin(rng.uniform(-1, 1, (n_rows, 2)) @ rng.normal(size=(2, 50)))
        X += 0.2 * rng.normal(size=X.shape)
        _, seconds = timed(GTMLDLVTransformer(random_state=0).fit_transform, X)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{n_rows:,} rows of 50: {seconds:.1f} s, peak {peak:.0f} MB (< 2,000)")


def workers():
    X, elements = load_digits().data, load_elements().frame
    jobs = {
        "4 restarts of the H-Lr table": lambda n: (
            PeriodicTableGenerator(n_jobs=n, random_state=0).fit(elements).costs_
        ),
        "4 chains on the digits": lambda n: (
            GTMLDLVTransformer(n_chains=4, n_jobs=n, random_state=0).fit(X).prototypes_
        ),
    }
    for name, job in jobs.items():
        (serial, one), (parallel, two) = timed(job, 1), timed(job, 2)
        print(
            f"{name}: {one:.1f} s, and {two:.1f} s with two workers: {one / two:.2f}× (≥ 1.6), "
            f"identical: {np.array_equal(serial, parallel)}"
        )


if __name__ == "__main__":
    PeriodicTableGenerator(n_sweeps=2, n_swaps=1, n_restarts=1).fit(
        load_elements().frame
    )  # compile
    for part in (digits, rows, workers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
