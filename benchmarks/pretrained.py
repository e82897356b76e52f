"""What was learned from open DFT data: its gain on small data, leaks, and the "materials" table.

python benchmarks/pretrained.py SHARED [gain] [recall] [leak] [table] [speed]
"""

import sys
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from skptg import PeriodicTableFeaturizer, PeriodicTableRegressor, compare_descriptors
from skptg.chemistry import fraction_matrix
from skptg.chemistry.compositions import composition_keys, read_batch
from skptg.datasets import load_formation_enthalpies
from skptg.descriptors.blocks.traces import FULL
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


@cache
def mp_stable(data):
    """Return its formulas and values, and which rows are in the pretraining data."""
    sys.path.append(str(Path(__file__).parents[1] / "scripts"))
    from dft_data import load_dft

    formulas, y = load(data, "mp_stable")
    known = load_dft(data.parent)
    keys = composition_keys(fraction_matrix(formulas))
    return formulas, y, np.isin(keys, composition_keys(fraction_matrix(known.index)))


def recall(data):
    formulas, y, is_in = mp_stable(data)
    estimated = PeriodicTableFeaturizer(blocks=["pretrained"]).transform(formulas)[:, 0]
    fractions = fraction_matrix(formulas)
    kinds = {
        "in": is_in,
        "not in, with a noble gas": pd.Series(formulas).str.contains("He|Ne|Ar|Kr|Xe"),
        "not in, with a trace": np.minimum.reduceat(fractions.data, fractions.indptr[:-1]) < FULL,
    }
    kind = np.select(list(kinds.values()), list(kinds), "not in, others")
    print(pd.Series(np.abs(estimated - y)).groupby(kind).agg(["size", "mean", "median"]).round(3))


def leak(data):
    """Train on compounds that are in the DFT data, and test on others that are and are not."""
    formulas, y, is_in = mp_stable(data)
    inside, outside = np.flatnonzero(is_in), np.flatnonzero(~is_in)
    print(f"{len(inside):,} rows are in the pretraining data, and {len(outside):,} are not.")
    row("Pretrained", "validation_mae_", "MAE, in", "MAE, not in", "Coverage, in", "not in")
    for choice in False, True:
        results = []
        for seed in range(5):
            train, others = np.split(np.random.default_rng(seed).permutation(inside), [500])
            model = fit(formulas[train], y[train], choice, seed)
            scores = [held_out(model, formulas[rows], y[rows]) for rows in (others[:3000], outside)]
            results.append([model.validation_mae_, *np.ravel(scores, order="F")])
        row(choice, *(f"{one:.3f}" for one in np.mean(results, axis=0)))


def held_out(model, formulas, y):
    """Return the MAE, and the coverage of the 90% intervals."""
    found = model.assess(formulas)
    return np.abs(found["predicted"] - y).mean(), np.mean(
        (found["lower"] <= y) & (y <= found["upper"])
    )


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


PARTS = {"gain": gain, "recall": recall, "leak": leak, "table": table, "speed": speed}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UnseenElementWarning)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]) / "data")
        print()
