"""The formation-energy experiment of Kusaba et al., and the supervised table on the same folds.

Run `python benchmarks/formation_energy.py ../shared`, with `--part` for one half of it.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.manifold import TSNE
from sklearn.model_selection import KFold

from skptg import (
    PeriodicTableFeaturizer,
    PeriodicTableGenerator,
    SupervisedTableGenerator,
    compare_descriptors,
)
from skptg.chemistry import fraction_matrix

SEEDS = range(3)
ANCHORS = {"square": "the authors' program: 0.50–0.52", "cone": "the authors' program: 0.36–0.37"}


def read_compounds(shared, n_elements):
    compounds = pd.read_csv(shared / "data/formation/mp_stable.csv", keep_default_na=False)
    heavier = fraction_matrix(compounds["formula"])[:, n_elements:].sum(axis=1)
    return compounds[heavier == 0]


def paper_tables(elements):
    tables = {
        f"{layout}, seed {seed}": PeriodicTableGenerator.from_preset(
            "paper", layout=layout, random_state=seed
        )
        for layout in ANCHORS
        for seed in SEEDS
    }
    return tables | {
        "standard": "standard",
        "PCA, 2-D": PCA(2),
        "PCA, 3-D": PCA(3),
        "t-SNE": TSNE(2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--part", choices=["paper", "supervised"])
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    elements = pd.read_csv(arguments.shared / "data/ptg/elements_54x39.csv", index_col=0)
    compounds = read_compounds(arguments.shared, len(elements))

    tables = {} if arguments.part == "supervised" else paper_tables(elements)
    if arguments.part != "paper":
        tables["supervised square"] = SupervisedTableGenerator("square", elements)
        # Compile now, so that the time of a fit is that of every later one.
        warm_up = SupervisedTableGenerator("square", elements, n_stages=2)
        warm_up.fit(compounds["formula"], compounds["target"])
    result = compare_descriptors(
        compounds["formula"],
        compounds["target"],
        {name: PeriodicTableFeaturizer(table, elements) for name, table in tables.items()},
        RandomForestRegressor(),
        KFold(5, shuffle=True, random_state=0),
        n_jobs=arguments.jobs,
    )

    print(f"{len(compounds):,} compounds of H–Xe; errors in eV/atom\n")
    print("| Table | Columns | MAE | RMSE | Compare with |\n|---|---|---|---|---|")
    for name, row in result.summary.loc[list(tables)].iterrows():
        anchor = ANCHORS.get(name.split(",")[0], "")
        print(f"| {name} | {row.n_features} | {row.mae:.3f} | {row.rmse:.3f} | {anchor} |")
    if arguments.part != "paper":
        times = result.scores.query("descriptor == 'supervised square'")["featurize_seconds"]
        print(f"\nSlowest supervised fit: {times.max():.1f} s")


if __name__ == "__main__":
    main()
