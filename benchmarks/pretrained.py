"""What was learned from open DFT data: its gain on small data, leaks, and the "materials" table.

python benchmarks/pretrained.py SHARED [gain] [leak] [table] [speed]
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from skptg import PeriodicTableFeaturizer, PeriodicTableRegressor, compare_descriptors
from skptg.chemistry import fraction_matrix
from skptg.chemistry.compositions import composition_keys, read_batch
from skptg.datasets import load_formation_enthalpies
from skptg.models import UnseenElementWarning

FILES = {
    "expt_gap": "matbench/expt_gap.csv",
    "phonons": "matbench/phonons.csv",
    "supercon": "lab/supercon.csv",
    "aflow_shear_modulus": "dft/aflow_shear_modulus.csv.gz",
    "aflow_energy": "dft/aflow_energy.csv.gz",
    "mp_stable": "formation/mp_stable.csv",
}
MOST_ROWS = 5000
TEST_ROWS = 1000
TARGETS = {"enthalpies": 0.60, "expt_gap": 0.78, "phonons": 1.03, "supercon": 1.03}
#: The number of random training sets of each size. The design was chosen on seeds from 100 up.
DRAWS = {100: 10, 500: 2}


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


def gain(data):
    row("Task", "Rows", "Without", "With", "Ratio", "Target", "Weight", "Validation over test")
    for n_rows, n_draws in DRAWS.items():
        for task, target in TARGETS.items():
            formulas, y = load(data, task)
            results = []
            for seed in range(n_draws):
                order = np.random.default_rng(seed).permutation(len(y))
                train, test = order[:n_rows], order[n_rows:][:TEST_ROWS]
                models = [fit(formulas[train], y[train], choice, seed) for choice in (False, True)]
                errors = [np.abs(one.predict(formulas[test]) - y[test]).mean() for one in models]
                results.append([*errors, weight(models[1]), models[1].validation_mae_])
            plain, helped, share, validation = np.mean(results, axis=0)
            ratios = f"{helped / plain:.2f}", f"≤ {target}" * (n_rows == 100), f"{share:.2f}"
            row(
                task, n_rows, f"{plain:.3g}", f"{helped:.3g}", *ratios, f"{validation / helped:.2f}"
            )


def leak(data):
    """Train on compounds that are in the DFT data, and test on others that are and are not."""
    sys.path.append(str(Path(__file__).parents[1] / "scripts"))
    from dft_data import load_dft

    formulas, y = load(data, "mp_stable")
    known = load_dft(data.parent)
    keys = composition_keys(fraction_matrix(formulas))
    is_in = np.isin(keys, composition_keys(fraction_matrix(known.index)))
    random = np.random.default_rng(0)
    inside, outside = (random.permutation(np.flatnonzero(mask)) for mask in (is_in, ~is_in))
    print(f"{len(inside):,} rows are in the pretraining data, and {len(outside):,} are not.")
    row("Pretrained", "validation_mae_", "MAE, in", "MAE, not in", "Coverage, in", "not in")
    train, tests = inside[:500], (inside[500:][:3000], outside[:3000])
    for choice in False, True:
        model, errors, coverages = fit(formulas[train], y[train], choice, 0), [], []
        for test in tests:
            found = model.assess(formulas[test])
            errors.append(np.abs(found["predicted"] - y[test]).mean())
            coverages.append(np.mean((found["lower"] <= y[test]) & (y[test] <= found["upper"])))
        row(choice, *(f"{one:.3f}" for one in (model.validation_mae_, *errors, *coverages)))


def speed(data):
    formulas, y = load(data, "expt_gap")
    rows = np.random.default_rng(0).permutation(len(y))[:3400]
    fit(formulas[rows[:50]], y[rows[:50]], True, 0)
    row("Pretrained", "CPU seconds to fit 3,400 rows", "To featurize them")
    for choice in False, True:
        featurizer = PeriodicTableFeaturizer.from_preset("pretrained" if choice else "full").fit([])
        start = time.process_time()
        fit(formulas[rows], y[rows], choice, 0)
        middle = time.process_time()
        featurizer.transform(formulas[rows])
        row(choice, f"{middle - start:.1f}", f"{time.process_time() - middle:.2f}")


def fit(formulas, y, pretrained, seed):
    return PeriodicTableRegressor(pretrained=pretrained, random_state=seed).fit(formulas, y)


def weight(model):
    return sum(share for name, share in model.weights_.items() if name.startswith("pretrained"))


PARTS = {"gain": gain, "leak": leak, "table": table, "speed": speed}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UnseenElementWarning)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]) / "data")
        print()
