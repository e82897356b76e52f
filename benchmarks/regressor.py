"""PeriodicTableRegressor on the official splits: error, coverage, time and memory.

python benchmarks/regressor.py SHARED [steels] [expt_gap] [bartel] [phonons] [log_kvrh] [small]
"""

import pickle
import resource
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, ShuffleSplit

from skptg import PeriodicTableRegressor

TARGETS = {
    "steels": "≤ 85 MPa",
    "expt_gap": "≤ 0.315 eV; 60 s",
    "bartel": "≤ 0.075 eV/atom; 600 s; 4 GB",
}
OFFICIAL_FOLDS = KFold(5, shuffle=True, random_state=18012019)


def splits(data, task):
    """Yield pairs of training and test frames."""
    if task == "bartel":
        paths = (data / "formation" / f"bartel_{part}.csv" for part in ("train", "test"))
        yield [pd.read_csv(path, keep_default_na=False) for path in paths]
        return
    name, folds = task, OFFICIAL_FOLDS
    if task == "small":
        name, folds = "log_kvrh", ShuffleSplit(20, train_size=50, test_size=1000, random_state=1)
    frame = pd.read_csv(data / "matbench" / f"{name}.csv", keep_default_na=False)
    for train, test in folds.split(frame):
        yield frame.iloc[train], frame.iloc[test]


def measure(train, test):
    start = time.perf_counter()
    model = PeriodicTableRegressor(n_jobs=2, random_state=0).fit(train["formula"], train["target"])
    predicted = model.predict(test["formula"])
    seconds = time.perf_counter() - start
    lower, upper = model.predict_interval(test["formula"], coverage=0.9).T
    return {
        "rows": len(train),
        "error": np.abs(predicted - test["target"]).mean(),
        "estimate": model.validation_mae_,
        "coverage": test["target"].between(lower, upper).mean(),
        "width": (upper - lower).mean(),
        "seconds": seconds,
        "megabytes": len(pickle.dumps(model)) / 1e6,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        "| Task | Training rows | Test MAE | `validation_mae_` | 90% intervals cover (87–93%) "
        "| Mean width | Fit and predict | Pickle | Target |\n" + "|---" * 9 + "|"
    )
    for task in sys.argv[2:] or TARGETS:
        runs = pd.DataFrame(measure(*pair) for pair in splits(Path(sys.argv[1], "data"), task))
        mean = runs.mean()
        print(
            f"| {task} | {mean.rows:,.0f} | {mean.error:.4g} | {mean.estimate:.4g} "
            f"| {mean.coverage:.1%} | {mean.width:.3g} | {runs.seconds.max():.1f} s "
            f"| {mean.megabytes:.0f} MB | {TARGETS.get(task, '')} |",
            flush=True,
        )
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
