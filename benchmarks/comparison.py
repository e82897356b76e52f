"""Time the default comparison on the shipped enthalpies, with one process and with two.

Run `python benchmarks/comparison.py` on two idle cores.
"""

import time

from skptg import compare_descriptors
from skptg.datasets import load_formation_enthalpies


def main():
    formulas, y = load_formation_enthalpies(return_X_y=True)
    results, seconds = {}, {}
    for n_jobs in 1, 2:
        # Compiling and starting the workers cost the same whatever the size of the comparison.
        compare_descriptors(formulas[:50], y[:50], ["supervised", "magpie"], cv=2, n_jobs=n_jobs)
        start = time.perf_counter()
        results[n_jobs] = compare_descriptors(formulas, y, n_jobs=n_jobs)
        seconds[n_jobs] = time.perf_counter() - start

    print(results[1], end="\n\n")
    print(f"One process {seconds[1]:.1f} s, two {seconds[2]:.1f} s")
    print(f"Speed-up: {seconds[1] / seconds[2]:.2f} (target: at least 1.6)")
    print(f"Identical predictions: {results[1].predictions.equals(results[2].predictions)}")


if __name__ == "__main__":
    main()
