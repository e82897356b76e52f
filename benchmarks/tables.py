"""Speed, quality and memory of the table generator, against the authors' R program.

Usage: python benchmarks/tables.py ../shared [paper|other|large|memory]
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from types import SimpleNamespace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skptg import PeriodicTableGenerator
from skptg.datasets import load_elements

SHARED = Path(sys.argv[1])
sys.path.insert(0, str(SHARED / "tools"))
import yardstick  # noqa: E402
from table_scores import neighbour_error, trust  # noqa: E402

# Its own clock is the wall's, which would flatter our CPU times on a busy machine.
yardstick.time = SimpleNamespace(perf_counter=process_time)
ELEMENTS = pd.read_csv(SHARED / "data/ptg/elements_54x39.csv", index_col=0)


def medians(n_seeds, learned_from, judged_by=None, preset="default", layout="square"):
    """Return the CPU seconds, trust and neighbour error."""
    judged_by = learned_from if judged_by is None else judged_by
    features, runs = ((judged_by - judged_by.mean()) / judged_by.std()).to_numpy(), []
    for seed in range(n_seeds):
        generator = PeriodicTableGenerator.from_preset(preset, layout=layout, random_state=seed)
        start = process_time()
        points = generator.fit(learned_from).table_.coordinates.to_numpy()
        seconds = process_time() - start
        runs.append((seconds, trust(features, points), neighbour_error(features, points)))
    return np.median(runs, axis=0)


def paper():
    print("| Preset | Layout | Seconds | Times faster | Trust | Neighbour error |")
    print("|---|---|---|---|---|---|")
    for preset, n_seeds in {"paper": 15, "default": 5}.items():
        for layout in ("square", "cone"):
            seconds, trusted, error = medians(n_seeds, ELEMENTS, preset=preset, layout=layout)
            print(
                f"| {preset} | {layout} | {seconds:.2f} | {R_SECONDS / seconds:.0f} "
                f"| {trusted:.3f} | {error:.3f} |"
            )
    print(f"| The authors' R program | both | {R_SECONDS:.0f} | 1 | | |")
    print("Targets: paper ≥ 500 times faster; default trust ≥ 0.96 and neighbour error ≤ 0.15.\n")


def other():
    sets = {
        "The shipped H–Lr": (load_elements().frame, None),
        "Half of the paper's columns, judged by the other half": (
            ELEMENTS.iloc[:, ::2],
            ELEMENTS.iloc[:, 1::2],
        ),
    }
    print("| Data | Layout | Seconds | Trust | Neighbour error |\n|---|---|---|---|---|")
    for name, frames in sets.items():
        for layout in ("square", "cone"):
            figures = medians(3, *frames, layout=layout)
            print("| {} | {} | {:.1f} | {:.3f} | {:.3f} |".format(name, layout, *figures))


def large():
    figures = medians(1, load_elements().frame, layout=(40, 50))
    print("H–Lr on 40 × 50 nodes: {:.0f} s, trust {:.3f}, neighbour error {:.3f}".format(*figures))


def peak_megabytes(n_sweeps):
    PeriodicTableGenerator("cone", n_sweeps=n_sweeps, random_state=0).fit(ELEMENTS)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory():
    for n_sweeps in (2000, 50_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, n_sweeps).result()
        print(f"Peak memory of the process, {n_sweeps:,} sweeps: {peak:.0f} MB")


if __name__ == "__main__":
    threadpool_limits(1)
    # This goes first: after a fit the yardstick runs slower, which would flatter the ratios.
    R_SECONDS = yardstick.REFERENCE_PROGRAM_YARDSTICKS * yardstick.yardstick()
    PeriodicTableGenerator(n_sweeps=2, n_swaps=1, n_restarts=1).fit(ELEMENTS)  # compile
    # A child process inherits its parent's peak memory, so that is measured before the rest.
    for part in (memory, paper, other, large):
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            part()
