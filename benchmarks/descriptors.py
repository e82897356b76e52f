"""The "full" preset against Magpie: accuracy, what each block adds, traces, and speed.

python benchmarks/descriptors.py SHARED [accuracy] [ablation] [traces] [speed]
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from formulas import cbfv, one_at_a_time, rates
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition
from scipy.stats import gmean
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline

from skptg import PeriodicTableFeaturizer, PeriodicTableRegressor
from skptg.chemistry import SYMBOLS
from skptg.datasets import load_formation_enthalpies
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


def models():
    trees = ExtraTreesRegressor(50, max_features=0.3, random_state=0)
    return {
        "Regressor": PeriodicTableRegressor(random_state=0),
        "Extra trees": make_pipeline(PeriodicTableFeaturizer.from_preset("full"), trees),
    }


def doped(host, dopant, fraction):
    amounts = Composition(host).fractional_composition.get_el_amt_dict()
    return amounts | {dopant: amounts.get(dopant, 0) + fraction}


def traces(data):
    samples = {"enthalpies": load_formation_enthalpies().frame.iloc[:, :2]}
    samples |= {task: read(data, task) for task in ("expt_gap", "steels")}
    header("Data", "Model", "Error", "Shift by 1 ppm", "Worst element", "Target")
    for task, frame in samples.items():
        X, y = frame.sample(min(len(frame), 1000), random_state=0).to_numpy().T
        train, test, y_train, y_test = train_test_split(X, y.astype(float), random_state=0)
        hosts = test[:50]
        with_trace = [doped(host, symbol, 1e-6) for symbol in SYMBOLS[:103] for host in hosts]
        for name, model in models().items():
            mae = np.abs(model.fit(train, y_train).predict(test) - y_test).mean()
            shifts = np.abs(model.predict(with_trace).reshape(103, -1) - model.predict(hosts)) / mae
            worst = shifts.mean(axis=1).max()
            row(task, name, f"{mae:.3g}", f"{shifts.mean():.3%}", f"{worst:.3%}", "< 2%")

    # A made-up property, to which each dopant adds its own slope times the amount.
    slopes = {"Nb": 3, "Fe": -2, "F": 1, "La": -1}
    levels = np.linspace(0.0001, 0.001, 10)
    series = [doped("SrTiO3", dopant, level) for dopant in slopes for level in levels]
    y = np.outer(list(slopes.values()), 1000 * levels).ravel()
    header("Model", "R² on a doping series up to 0.1 at.%")
    for name, model in models().items():
        predicted = cross_val_predict(model, series, y, cv=KFold(5, shuffle=True, random_state=0))
        row(name, f"{1 - np.mean((predicted - y) ** 2) / y.var():.3f}")


def speed(data):
    formulas, steels = (read(data, task)["formula"].tolist() for task in ("bartel", "steels"))
    objects = [Composition(formula) for formula in formulas[:1000]]
    full, pretrained = map(PeriodicTableFeaturizer.from_preset, ["full", "pretrained"])
    in_batches = {
        "CBFV": (cbfv, formulas[:5000]),
        '"full"': (full.transform, formulas),
        '"full", 1,000 formulas': (full.transform, formulas[:1000]),
        '"full", steels': (full.transform, steels),
        '"pretrained"': (pretrained.transform, formulas[:10_000]),
    }
    singly = {
        "Magpie": (one_at_a_time(ElementProperty.from_preset("magpie")), objects[:200]),
        '"full", one at a time': (one_at_a_time(full), objects),
    }
    targets = {'"full"': "30×", '"full", one at a time': "15×"}
    header("What", "Formulas a second", "Ratio", "Target")
    for peer, jobs in ("CBFV", in_batches), ("Magpie", singly):
        found = rates(jobs)
        for name, rate in found.items():
            ratio = "" if name == peer else f"{rate / found[peer]:.1f}× {peer}"
            row(name, f"{rate:,.0f}", ratio, targets.get(name, ""))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (accuracy, ablation, traces, speed)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1], "data"))
