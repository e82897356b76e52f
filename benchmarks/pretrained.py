"""What was learned from open DFT data: its gain on small data, leaks, and the "materials" table.

python benchmarks/pretrained.py SHARED [gain] [leak] [table] [speed]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from skptg import compare_descriptors
from skptg.chemistry.compositions import read_batch
from skptg.datasets import load_formation_enthalpies

FILES = {
    "expt_gap": "matbench/expt_gap.csv",
    "phonons": "matbench/phonons.csv",
    "supercon": "lab/supercon.csv",
    "aflow_shear_modulus": "dft/aflow_shear_modulus.csv.gz",
    "aflow_energy": "dft/aflow_energy.csv.gz",
    "mp_stable": "formation/mp_stable.csv",
}
MOST_ROWS = 5000


def load(data, task):
    """Return the formulas that can be read, and their values."""
    if task == "enthalpies":
        formulas, y = load_formation_enthalpies(return_X_y=True)
    else:
        frame = pd.read_csv(data / FILES[task], keep_default_na=False)
        formulas, y = frame.iloc[:, 0], frame.iloc[:, 1]
    rows = read_batch(formulas).good_rows()
    return np.asarray(formulas, object)[rows], np.asarray(y, float)[rows]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(data):
    row("Task", "Cone", "materials", "Ratio")
    ratios = []
    for task in (
        "enthalpies",
        "expt_gap",
        "phonons",
        "aflow_shear_modulus",
        "aflow_energy",
        "supercon",
    ):
        formulas, y = load(data, task)
        rows = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
        result = compare_descriptors(formulas[rows], y[rows], ["cone", "materials"], scale="linear")
        cone, materials = result.summary.loc[["cone", "materials"], "mae"]
        ratios.append(materials / cone)
        row(task, f"{cone:.3g}", f"{materials:.3g}", f"{ratios[-1]:.2f}")
    row("Geometric mean of the first four (target ≤ 0.85)", "", "", f"{gmean(ratios[:4]):.2f}")
    row("Of all six", "", "", f"{gmean(ratios):.2f}")


PARTS = {"table": table}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]) / "data")
        print()
