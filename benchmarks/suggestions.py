"""How many of a pool's best compounds `suggest` finds, beside a Magpie forest.

python benchmarks/suggestions.py SHARED [TASK ...] [--seeds 10] [--only skptg] [--jobs 2]

Each campaign starts from 20 rows below the top tenth of a pool of 2,000, and measures ten batches
of five. The peer chooses by expected improvement on a random forest of Magpie descriptors.
A TASK may also be the path, under SHARED/data, of any file of formulas and values.
"""

import argparse
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition
from scipy.stats import norm
from sklearn.ensemble import RandomForestRegressor

import skptg
from skptg.chemistry.compositions import composition_keys, read_batch
from skptg.datasets import load_elements

TASKS = {
    "expt_gap": "matbench/expt_gap.csv",
    "phonons": "matbench/phonons.csv",
    "aflow_shear_modulus": "dft/aflow_shear_modulus.csv.gz",
    "supercon": "lab/supercon.csv",
    "xiong_dmax": "lab/xiong_dmax.csv",
}
POOL, START, ROUNDS, BATCH = 2000, 20, 10, 5
MAGPIE = ElementProperty.from_preset("magpie", impute_nan=True)


def distinct(formulas, values):
    """Return each readable composition once, with the median of its values."""
    batch = read_batch(list(formulas), allowed=load_elements().frame.index)
    rows = batch.good_rows()
    frame = pd.DataFrame({"formula": np.array(formulas)[rows], "y": np.array(values)[rows]})
    by_composition = frame.groupby(composition_keys(batch.fractions[rows]), sort=False)
    return by_composition.agg({"formula": "first", "y": "median"}).reset_index(drop=True)


def load(path):
    frame = pd.read_csv(path, keep_default_na=False)
    return distinct(frame.iloc[:, 0], frame.iloc[:, 1])


@cache
def magpie(formula):
    return MAGPIE.featurize(Composition(skptg.parse_formula(formula)))


def by_magpie_forest(known, candidates, seed):
    X, new = (np.array([*map(magpie, rows["formula"])]) for rows in (known, candidates))
    forest = RandomForestRegressor(random_state=seed).fit(X, known["y"])
    draws = np.array([tree.predict(new) for tree in forest.estimators_])
    gain, deviation = draws.mean(axis=0) - known["y"].max(), draws.std(axis=0) + 1e-9
    improvement = gain * norm.cdf(gain / deviation) + deviation * norm.pdf(gain / deviation)
    return candidates.iloc[np.argsort(-improvement, kind="stable")[:BATCH]]


def by_skptg(known, candidates, seed):
    model = skptg.PeriodicTableRegressor(random_state=seed).fit(known["formula"], known["y"])
    return skptg.discovery.suggest(model, candidates, n=BATCH)


METHODS = {"magpie": by_magpie_forest, "skptg": by_skptg}


def campaign(data, choose, seed):
    """Return the share of the pool's best 2% (with ties) that was found, and the chosen rows."""
    random = np.random.default_rng(seed)
    pool = data.iloc[random.permutation(len(data))[:POOL]]
    ordinary = pool.index[pool["y"] < pool["y"].quantile(0.9)]
    known = list(random.choice(ordinary, START, replace=False))
    batches = []
    with warnings.catch_warnings(action="ignore"):
        for _ in range(ROUNDS):
            batches.append(choose(pool.loc[known], pool.drop(known)[["formula"]], seed))
            known += list(batches[-1].index)
    best = pool["y"].nlargest(round(0.02 * len(pool)), keep="all")
    return best.index.isin(known).mean(), pd.concat(batches).join(pool["y"])


def print_calibration(rows):
    """Compare what the suggestions promised with what was then measured."""
    rows = rows.assign(beat=rows["y"] > rows["best_known"])
    bins = pd.cut(rows["chance"], [0, 0.05, 0.2, 0.5, 1], include_lowest=True)
    figures = {"rows": ("y", "size"), "chance": ("chance", "mean"), "beat": ("beat", "mean")}
    print(rows.groupby(bins, observed=True).agg(**figures).round(3))
    above, below = (rows["y"] > rows["upper"]).mean(), (rows["y"] < rows["lower"]).mean()
    print(f"Measured above the 90% interval: {above:.3f}; below it: {below:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", choices=METHODS, help="Run one of the two methods.")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    means = {name: [] for name in METHODS if arguments.only in (None, name)}
    suggested = []
    for task in arguments.tasks:
        data = load(arguments.shared / "data" / TASKS.get(task, task))
        for name in means:
            runs = (delayed(campaign)(data, METHODS[name], seed) for seed in range(arguments.seeds))
            shares, chosen = zip(*Parallel(arguments.jobs)(runs), strict=True)
            shares = pd.Series(shares)
            suggested += chosen if name == "skptg" else ()
            means[name].append(shares.mean())
            by_seed = " ".join(f"{share:.3f}" for share in shares)
            print(
                f"{task}, {name}: {shares.mean():.3f} ± {shares.sem():.3f} ({by_seed})", flush=True
            )
    if suggested:
        print_calibration(pd.concat(suggested, ignore_index=True))
    overall = {name: np.mean(shares) for name, shares in means.items()}
    print("Mean share:", ", ".join(f"{name} {share:.3f}" for name, share in overall.items()))
    if not arguments.only:
        print(f"Ratio: {overall['skptg'] / overall['magpie']:.2f} (target 1.25)")


if __name__ == "__main__":
    main()
