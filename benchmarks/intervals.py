"""The regressor's 90% intervals on new chemistry, and the cost of the evidence.

python benchmarks/intervals.py SHARED [SEED]
"""

import runpy
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from skptg import PeriodicTableRegressor

TASKS = {
    "expt_gap": "matbench/expt_gap.csv",
    "mp_stable": "formation/mp_stable.csv",
    "aflow_shear_modulus": "dft/aflow_shear_modulus.csv.gz",
}
ODD_FORMULAS = ["H2O", "C6H12O6", "LiF9", "Na7Cl"]


def scores(model, test):
    y, (lower, upper) = test["target"], model.predict_interval(test["formula"]).T
    predicted = model.predict(test["formula"])
    covered, width = y.between(lower, upper), upper - lower
    miss = np.maximum(lower - y, y - upper).clip(lower=0)
    return {
        "rows": len(test),
        "coverage": covered.mean(),
        "top tenth": covered[predicted >= np.quantile(predicted, 0.9)].mean(),
        "width": width.mean(),
        "interval score": (width + 20 * miss).mean(),
    }


def best_time(method, X):
    times = []
    for _ in range(3):
        start = time.process_time()
        method(X)
        times.append(time.process_time() - start)
    return min(times)


def solid_solution():
    # The lattice parameter of Si-Ge in Å, from Dismukes, Ekstrom and Paff (1964).
    lattice = np.polynomial.Polynomial([5.431, 0.200, 0.027])
    for most in (0.3, 0.4):
        x = np.linspace(0, most, 21)
        alloys = [{"Si": 1 - share, "Ge": share} for share in x]
        model = PeriodicTableRegressor(random_state=0).fit(alloys, lattice(x))
        (lower, upper), predicted = model.predict_interval(["Ge"])[0], model.predict(["Ge"])[0]
        print(
            f"Ge from the first {most:.0%}: {predicted:.3f} ({lower:.3f} to {upper:.3f}); "
            f"the truth is {lattice(1):.3f}"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    shared, seed = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    shifts = runpy.run_path(str(shared / "tools" / "shifts.py"))["shifts"]
    results, notes = {}, []
    for task, file in TASKS.items():
        everything = pd.read_csv(shared / "data" / file, keep_default_na=False)
        data = everything.sample(1200, random_state=seed)
        for shift, is_test in shifts(data["formula"].tolist(), seed).items():
            train, test = data[~is_test], data[is_test]
            model = PeriodicTableRegressor(random_state=0).fit(train["formula"], train["target"])
            results[task, shift] = scores(model, test)
            if not hasattr(model, "assess"):  # Release 0.1.0 gives the widths to compare with.
                continue
            results[task, shift]["outside"] = 1 - model.assess(test["formula"])["in_domain"].mean()
            if (task, shift) == ("expt_gap", "random"):
                many = everything["formula"].sample(10_000, replace=True, random_state=0)
                ratio = best_time(model.assess, many) / best_time(model.predict, many)
                odd = model.assess(pd.Series(ODD_FORMULAS, ODD_FORMULAS))
                notes += [f"assess takes {ratio:.2f} times as long as predict.", odd.to_string()]
    table = pd.DataFrame(results).T
    print(table.round(3).to_string(), *notes, sep="\n\n")
    coverage = table["coverage"].unstack()
    clusters = coverage.filter(like="cluster").stack()
    print(f"\nClusters: mean {clusters.mean():.1%}, worst {clusters.min():.1%}")
    print(f"Oxygen: mean {coverage['oxygen'].mean():.1%}")
    solid_solution()
