"""The "full" preset against Magpie: accuracy, what each block adds, and speed beside CBFV.

python benchmarks/descriptors.py SHARED [accuracy] [ablation] [speed]
"""

import io
import sys
import time
import timeit
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from CBFV.composition import generate_features
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition
from scipy.stats import gmean
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold, cross_val_predict

from skptg import PeriodicTableFeaturizer
from skptg.descriptors.blocks import PRESETS

TASKS = {
    "steels": "matbench/steels",
    "phonons": "matbench/phonons",
    "expt_gap": "matbench/expt_gap",
    "log_kvrh": "matbench/log_kvrh",
    "mp_stable": "formation/mp_stable",
    "bartel": "formation/bartel_train",
}
MOST_ROWS = 5000
TABLES = ("mean", "bounds", "spread", "density", "tables")
PROPERTIES = ("properties", "extremes", "contrasts", "distributions")
RULES = ("orbitals", "charge", "mixing")


def without(names):
    return tuple(name for name in PRESETS["full"] if name not in names)


ABLATIONS = {
    "The paper's φ(S) on the cone": PRESETS["paper"],
    "Table blocks alone": TABLES,
    "Property blocks alone": PROPERTIES,
    "Property and table blocks": PROPERTIES + TABLES,
    "Full without table blocks": without(TABLES),
    "Full without chemical rules": without(RULES),
    "Full": PRESETS["full"],
}


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def read(data, task):
    return pd.read_csv(data / f"{TASKS[task]}.csv", keep_default_na=False)


@cache
def error(data, task, blocks):
    """Return the five-fold MAE of extra trees on some blocks, or on Magpie if they are None."""
    frame = read(data, task)
    if len(frame) > MOST_ROWS:
        frame = frame.sample(MOST_ROWS, random_state=1)
    if blocks is None:
        magpie = ElementProperty.from_preset("magpie", impute_nan=True)
        X = np.array([magpie.featurize(Composition(formula)) for formula in frame["formula"]])
    else:
        X = PeriodicTableFeaturizer(blocks=blocks).transform(frame["formula"])
    model = ExtraTreesRegressor(50, max_features=0.3, n_jobs=-1, random_state=0)
    folds = KFold(5, shuffle=True, random_state=18012019)
    return np.abs(cross_val_predict(model, X, frame["target"], cv=folds) - frame["target"]).mean()


def ratios(data, blocks):
    return [error(data, task, blocks) / error(data, task, None) for task in TASKS]


def accuracy(data):
    header("Task", "Magpie", "Full", "Ratio", "Target")
    for task in TASKS:
        theirs, ours = error(data, task, None), error(data, task, PRESETS["full"])
        row(task, f"{theirs:.4g}", f"{ours:.4g}", f"{ours / theirs:.3f}", "≤ 1.02")
    row("Geometric mean", "", "", f"{gmean(ratios(data, PRESETS['full'])):.3f}", "≤ 0.90")


def ablation(data):
    header("Descriptor", "Columns", *TASKS, "Geometric mean")
    for name, blocks in ABLATIONS.items():
        n_columns = len(PeriodicTableFeaturizer(blocks=blocks).feature_labels())
        by_task = ratios(data, blocks)
        row(name, n_columns, *(f"{ratio:.2f}" for ratio in by_task), f"{gmean(by_task):.3f}")


def seconds(function):
    return min(timeit.repeat(function, "gc.enable()", time.process_time, repeat=5, number=1))


def speed(data):
    frame = read(data, "bartel")
    formulas, full = frame["formula"].tolist(), PeriodicTableFeaturizer.from_preset("full")
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        theirs = 5000 / seconds(lambda: generate_features(frame[:5000].copy()))
    ours = len(formulas) / seconds(lambda: full.transform(formulas))
    singly = 300 / seconds(lambda: [full.featurize(formula) for formula in formulas[:300]])
    header("What", "Formulas a second", "Target")
    row("CBFV", f"{theirs:,.0f}", "")
    row("Full, `transform`", f"{ours:,.0f}: {ours / theirs:.1f}× CBFV", "10× CBFV")
    row("Full, `featurize`, one at a time", f"{singly:,.0f}", "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (accuracy, ablation, speed)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1], "data"))
