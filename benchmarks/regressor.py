"""PeriodicTableRegressor on small public tasks: error, coverage, time and size.

python benchmarks/regressor.py SHARED [steels] [phonons] [small] [--pretrained]
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, ShuffleSplit

from skptg import PeriodicTableRegressor

OFFICIAL_FOLDS = KFold(5, shuffle=True, random_state=18012019)
# The steels have few rows, so their error depends on the shuffle.
SHUFFLES = [KFold(5, shuffle=True, random_state=seed) for seed in range(101, 105)]
TASKS = {
    "steels": ("steels", [OFFICIAL_FOLDS, *SHUFFLES]),
    "phonons": ("phonons", [OFFICIAL_FOLDS]),
    "small": ("log_kvrh", [ShuffleSplit(20, train_size=50, test_size=1000, random_state=1)]),
}


def splits(data, task):
    """Yield pairs of training and test frames."""
    name, splitters = TASKS[task]
    frame = pd.read_csv(data / "matbench" / f"{name}.csv", keep_default_na=False)
    for splitter in splitters:
        for train, test in splitter.split(frame):
            yield frame.iloc[train], frame.iloc[test]


def measure(train, test, pretrained):
    start = time.process_time()
    model = PeriodicTableRegressor(pretrained=pretrained, random_state=0)
    result = model.fit(train["formula"], train["target"]).assess(test["formula"])
    seconds = time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.skptg"))
        megabytes = path.stat().st_size / 1e6
    return {
        "rows": len(train),
        "error": np.abs(result["predicted"] - test["target"]).mean(),
        **model.validation_summary_["mae"],
        "coverage": test["target"].between(result["lower"], result["upper"]).mean(),
        "width": (result["upper"] - result["lower"]).mean(),
        "seconds": seconds,
        "megabytes": megabytes,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        "| Task | Training rows | Test MAE | Validation: composition, family | 90% intervals cover "
        "| Mean width | CPU time | File |\n" + "|---" * 8 + "|"
    )
    pretrained = "--pretrained" in sys.argv
    for task in [name for name in sys.argv[2:] if name != "--pretrained"] or TASKS:
        runs = pd.DataFrame(
            measure(*pair, pretrained) for pair in splits(Path(sys.argv[1], "data"), task)
        )
        mean = runs.mean()
        print(
            f"| `{task}` | {mean.rows:,.0f} | {mean.error:.4g} | {mean.composition:.4g}, "
            f"{mean.family:.4g} | {mean.coverage:.1%} | {mean.width:.3g} | {mean.seconds:.1f} s "
            f"| {mean.megabytes:.0f} MB |",
            flush=True,
        )
