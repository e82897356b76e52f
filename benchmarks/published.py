"""PeriodicTableRegressor against the best published models, on their own splits.

Run `python benchmarks/published.py ../shared TASK...`, or name no task to run them all.
"""

import argparse
import resource
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from skptg import PeriodicTableRegressor


class Task(NamedTuple):
    rival: str
    published: float
    target: float


TASKS = {
    "aflow_shear_modulus": Task("CrabNet", 9.08, 0.98 * 9.08),
    "mp_shear_modulus": Task("Random forest", 12.78, 0.95 * 12.78),
    "mp_bulk_modulus": Task("CrabNet", 11.21, 0.95 * 11.21),
    "expt_gap": Task("An unmerged Matbench entry", 0.2775, 0.26),
    "aflow_energy": Task("Roost", 0.0864, 0.98 * 0.0864),
    "mp_moment": Task("CrabNet", 2.105, 0.98 * 2.105),
    "mp_decomposition": Task("CrabNet", 0.0632, 0.95 * 0.0632),
    "bartel": Task("Roost", 0.0547, 0.052),
}
OFFICIAL_FOLDS = KFold(5, shuffle=True, random_state=18012019)


def read(path):
    # The parser refuses "PS" as an acronym. Here it is a phosphorus sulfide.
    return pd.read_csv(path, keep_default_na=False).replace({"formula": {"PS": "P1S1"}})


def splits(data, task, part):
    """Return pairs of training rows and rows to score. Matbench has no "val" rows."""
    if task == "bartel":
        return [[read(data / f"formation/bartel_{name}.csv") for name in ("train", part)]]
    if task == "expt_gap":
        frame = read(data / "matbench/expt_gap.csv")
        folds = OFFICIAL_FOLDS.split(frame) if part == "test" else []
        return [(frame.iloc[train], frame.iloc[test]) for train, test in folds]
    frame = read(data / f"dft/{task}.csv.gz")
    return [[frame[frame["split"] == name] for name in ("train", part)]]


def measure(model, train, test):
    start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(train["formula"], train["target"])
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    error = np.abs(model.predict(test["formula"]) - test["target"]).mean()
    return len(train), error, model.weights_.get("pairs", 0), cpu, wall


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", help=", ".join(TASKS))
    parser.add_argument("--part", choices=["val", "test"], default="test")
    parser.add_argument("--effort", choices=["quick", "normal", "thorough"], default="normal")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--pretrained", action="store_true", help="unfair to the published models")
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(TASKS):
        parser.error(f"unknown tasks: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    model = PeriodicTableRegressor(
        effort=arguments.effort,
        n_jobs=arguments.jobs,
        random_state=0,
        pretrained=arguments.pretrained,
    )

    header = "Task, Rows, MAE, Best published, Ratio, Target, Network weight, CPU, Wall, Memory"
    print(f"| {header.replace(',', ' |')} |\n{'|---' * len(header.split(','))}|")
    for name in arguments.tasks or TASKS:
        if not (pairs := splits(arguments.shared / "data", name, arguments.part)):
            continue
        n_rows, error, weight, cpu, wall = np.mean(
            [measure(model, *pair) for pair in pairs], axis=0
        )
        rival, published, target = TASKS[name]
        # The peak is that of the process so far, so name the tasks from small to large.
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"| `{name}` | {n_rows:,.0f} | {error:.4g} | {rival} {published} | "
            f"{error / published:.3f} | ≤ {target / published:.3g} | {weight:.2f} | {cpu:.0f} s | "
            f"{wall:.0f} s | {gigabytes:.1f} GB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
