"""Speed, quality and memory of the table generator, against the authors' R program.

Usage: python benchmarks/tables.py ../shared
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skptg import PeriodicTableGenerator

SHARED = Path(sys.argv[1])
sys.path.insert(0, str(SHARED / "tools"))
from table_scores import neighbour_error, trust  # noqa: E402
from yardstick import REFERENCE_PROGRAM_YARDSTICKS, yardstick  # noqa: E402

ELEMENTS = pd.read_csv(SHARED / "data/ptg/elements_54x39.csv", index_col=0)
FEATURES = ((ELEMENTS - ELEMENTS.mean()) / ELEMENTS.std()).to_numpy()
TARGETS = {"paper": (200, 0.935, 0.26), "default": (20, 0.945, 0.19)}


def measure(preset, layout, seed):
    start = time.perf_counter()
    generator = PeriodicTableGenerator.from_preset(preset, layout=layout, random_state=seed)
    points = generator.fit(ELEMENTS).table_.coordinates.to_numpy()
    return time.perf_counter() - start, trust(FEATURES, points), neighbour_error(FEATURES, points)


def peak_megabytes(n_sweeps):
    PeriodicTableGenerator("cone", n_sweeps=n_sweeps, random_state=0).fit(ELEMENTS)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    threadpool_limits(1)
    # This goes first: after a fit the yardstick runs slower, which would flatter the ratios.
    reference = REFERENCE_PROGRAM_YARDSTICKS * yardstick()
    PeriodicTableGenerator(n_sweeps=2, n_swaps=1, n_restarts=1).fit(ELEMENTS)  # compile
    print(f"The R program would take {reference:.0f} s here. Medians of seeds 0-4 (target):\n")
    print("| Preset | Layout | Seconds | Times faster | Trust | Neighbour error |")
    print("|---|---|---|---|---|---|")
    for preset, (speed, least_trust, most_error) in TARGETS.items():
        for layout in ("square", "cone"):
            runs = [measure(preset, layout, seed) for seed in range(5)]
            seconds, trusted, error = np.median(runs, axis=0)
            print(
                f"| {preset} | {layout} | {seconds:.2f} | {reference / seconds:.0f} (≥ {speed}) "
                f"| {trusted:.3f} (≥ {least_trust}) | {error:.3f} (≤ {most_error}) |"
            )
    for n_sweeps in (2000, 50_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, n_sweeps).result()
        print(f"Peak memory of the process, {n_sweeps:,} sweeps: {peak:.0f} MB (< 500)")
