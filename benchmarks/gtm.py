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
from threadpoolctl import threadpool_limits

from skptg import GTMLDLVTransformer, PeriodicTableGenerator
from skptg.datasets import load_elements


def timed(function, *arguments, clock=time.process_time):
    start = clock()
    return function(*arguments), clock() - start


def digits():
    X, y = load_digits(return_X_y=True)
    X = X / 16
    scores, rhats = {"ugtm eGTM": [], "GTMLDLVTransformer": []}, []
    for seed in range(20):
        ours = GTMLDLVTransformer(standardize=False, random_state=seed)
        models = {"GTMLDLVTransformer": ours} | ({} if seed % 7 else {"ugtm eGTM": ugtm.eGTM()})
        for name, model in models.items():
            points, seconds = timed(lambda model: model.fit(X).transform(X), model)
            accuracy = cross_val_score(KNeighborsClassifier(), points, y).mean()
            scores[name].append((seconds, trustworthiness(X, points), accuracy))
        rhats.append(max(ours.rhat_.values()))
    print("| Digits | Seconds | Trust | Five-neighbour accuracy |\n|---|---|---|---|")
    for name, runs in scores.items():
        print("| {} | {:.2f} | {:.3f} | {:.3f} |".format(name, *np.median(runs, axis=0)))
    print(f"The larger R̂ of each seed: {np.sort(rhats).round(2)}")
    print("Targets: R̂ ≤ 1.1, in half of ugtm's time.\n")


def rows():
    rng = np.random.default_rng(0)
    for n_rows in (200, 10_000, 100_000):
        X = np.sin(rng.uniform(-1, 1, (n_rows, 2)) @ rng.normal(size=(2, 50)))
        X += 0.2 * rng.normal(size=X.shape)
        gtm, to_fit = timed(GTMLDLVTransformer(random_state=0).fit, X)
        points, to_transform = timed(gtm.transform, X)
        _, to_invert = timed(gtm.inverse_transform, points)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {n_rows:,} | {to_fit:.1f} | {to_transform:.3f} | {to_invert:.3f} | {peak:.0f} |")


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
        (serial, one), (parallel, two) = (timed(job, n, clock=time.perf_counter) for n in (1, 2))
        print(
            f"{name}: {one:.1f} s, and {two:.1f} s with two workers: {one / two:.2f}× (≥ 1.6), "
            f"identical: {np.array_equal(serial, parallel)}"
        )


if __name__ == "__main__":
    threadpool_limits(1)
    elements = load_elements().frame
    PeriodicTableGenerator(n_sweeps=2, n_swaps=1, n_restarts=1).fit(elements)  # compile
    GTMLDLVTransformer(n_sweeps=2).fit(elements)
    for part in (digits, rows, workers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
