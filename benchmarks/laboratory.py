"""Both models, with default settings, on tables as their authors saved them.

python benchmarks/laboratory.py SHARED [estm] [mpea] [steel] [obelix] [expt_is_metal] [glass]
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold

from skptg import PeriodicTableClassifier, PeriodicTableRegressor, compositions_from_columns
from skptg.io import read_frame

BY_FORMULA = GroupKFold(5, shuffle=True, random_state=0)
OFFICIAL_FOLDS = StratifiedKFold(5, shuffle=True, random_state=18012019)


def estm(data):
    frame = read_frame(data / "lab" / "estm.xlsx")
    return by_formula(frame[["Formula", "temperature(K)"]], frame["ZT"])


def mpea(data):
    frame = read_frame(data / "lab" / "mpea.csv").dropna(subset="PROPERTY: YS (MPa)")
    X = frame.filter(regex="FORMULA|Processing method|Type of test|Test temperature")
    return by_formula(X, frame["PROPERTY: YS (MPa)"])


def steel(data):
    frame = read_frame(data / "lab" / "nims_steel_fatigue.csv")
    formulas = compositions_from_columns(frame.loc[:, "C":"Mo"], amounts="weight", balance="Fe")
    process = frame.filter(regex="Temperature|^RR$|^d[ABC]$")
    X = pd.concat([formulas.rename("formula"), process], axis=1)
    return by_formula(X, frame["Tensile Strength"])


def obelix(data):
    parts = [pd.read_csv(data / "lab" / f"obelix_{part}.csv") for part in ("train", "test")]
    frame = pd.concat(parts, ignore_index=True).rename(columns={"Reduced Composition": "formula"})
    y = frame["Ionic conductivity (S cm-1)"].astype(str).str.replace("^<.*", "1e-15", regex=True)
    X = frame[["formula", "Space group #", "a", "b", "c", "alpha", "beta", "gamma"]]
    return X, np.log10(y.astype(float)), [np.split(np.arange(len(frame)), [len(parts[0])])]


def by_formula(X, y):
    return X, y, list(BY_FORMULA.split(X, y, X.iloc[:, 0]))


def regression(task, X, y, folds):
    runs = []
    for train, test in folds:
        start = time.process_time()
        model = PeriodicTableRegressor(random_state=0).fit(X.iloc[train], y.iloc[train])
        seconds, result = time.process_time() - start, model.assess(X.iloc[test])
        runs.append(
            {
                "MAE": (result["predicted"] - y.iloc[test]).abs().mean(),
                "coverage": y.iloc[test].between(result["lower"], result["upper"]).mean(),
                **model.validation_summary_["mae"][["composition", "family"]],
                "seconds": seconds,
            }
        )
    report(task, pd.DataFrame(runs))


def classification(task, data):
    frame = pd.read_csv(data / "matbench" / f"{task}.csv", keep_default_na=False)
    X, y = frame["formula"], frame["target"].astype(bool)
    runs, probabilities = [], np.empty(len(y))
    for train, test in OFFICIAL_FOLDS.split(X, y):
        start = time.process_time()
        model = PeriodicTableClassifier(random_state=0).fit(X.iloc[train], y.iloc[train])
        seconds = time.process_time() - start
        probabilities[test] = p = model.predict_proba(X.iloc[test])[:, 1]
        runs.append(
            {
                "ROC AUC": roc_auc_score(y.iloc[test], p),
                "balanced accuracy": balanced_accuracy_score(
                    y.iloc[test], p > y.iloc[train].mean()
                ),
                "seconds": seconds,
            }
        )
    gaps = (y - probabilities).groupby(np.minimum(10 * probabilities // 1, 9)).sum()
    report(task, pd.DataFrame(runs).assign(calibration=gaps.abs().sum() / len(y)))


def report(task, runs):
    means = ", ".join(
        f"{name} {value:.4g}" for name, value in runs.drop(columns="seconds").mean().items()
    )
    print(f"{task}: {means}; slowest fit, in CPU time, {runs['seconds'].max():.0f} s", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data, tables = (
        Path(sys.argv[1], "data"),
        {one.__name__: one for one in (estm, mpea, steel, obelix)},
    )
    for task in sys.argv[2:] or [*tables, "expt_is_metal", "glass"]:
        if task in tables:
            regression(task, *tables[task](data))
        else:
            classification(task, data)
