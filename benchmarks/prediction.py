"""How fast the default regressor predicts from strings, beside the rate at which CBFV featurizes.

python benchmarks/prediction.py SHARED [TASK:ROWS ...]
"""

import io
import sys
import time
import timeit
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
from CBFV.composition import generate_features
from published import read

from skptg import PeriodicTableRegressor

FILES = {
    "expt_gap": "matbench/expt_gap.csv",
    "aflow_shear_modulus": "dft/aflow_shear_modulus.csv.gz",
    "bartel": "formation/bartel_train.csv",
    "log_kvrh": "matbench/log_kvrh.csv",
}
RUNS = ["expt_gap:3400", "aflow_shear_modulus:3400", "bartel:3400", "log_kvrh:6000", "bartel:20000"]


def rate(function, rows):
    runs = timeit.repeat(lambda: function(rows), "gc.enable()", time.process_time, 3, 1)
    return len(rows) / min(runs)


def cbfv(frame):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        generate_features(frame.reset_index(drop=True))


def main(data, runs):
    new = read(data / "formation/mp_stable.csv").sample(20_000, random_state=0)
    header = "Task, Rows, MAE, Fit, Members, `predict`, `assess`, CBFV, Ratio, Target"
    print(f"| {header.replace(',', ' |')} |\n{'|---' * len(header.split(','))}|")
    for task, size in (run.split(":") for run in runs):
        frame = read(data / FILES[task]).sample(frac=1, random_state=0)
        train, test = frame[: int(size)], frame[int(size) :][:5000]
        start = time.process_time()
        model = PeriodicTableRegressor(random_state=0).fit(train["formula"], train["target"])
        seconds = time.process_time() - start
        error = np.abs(model.predict(test["formula"]) - test["target"]).mean()
        members = ", ".join(dict.fromkeys(name.split(",")[0] for name in model.weights_))
        formulas = new["formula"].tolist()
        predict, assess = rate(model.predict, formulas), rate(model.assess, formulas)
        theirs = rate(cbfv, new[:5000])
        print(
            f"| `{task}` | {len(train):,} | {error:.3g} | {seconds:.0f} s | {members} | "
            f"{predict:,.0f} | {assess:,.0f} | {theirs:,.0f} | {predict / theirs:.1f} | "
            f"≥ {3 if len(train) < 6000 else 2} |",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1], "data"), sys.argv[2:] or RUNS)
