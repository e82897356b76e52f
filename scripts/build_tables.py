"""Learn any missing built-in table from the shipped element data, and write it into the package.

Users store descriptors of these tables, so a released one must never change: give a new table a
new name. Each file holds the properties that its table was learned from.
"""

from skptg import PeriodicTableGenerator
from skptg.datasets import load_elements
from skptg.tables.builtin import FOLDER, LEARNED_NAMES

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in LEARNED_NAMES:
        if (FOLDER / f"{name}.json").exists():
            continue
        generator = PeriodicTableGenerator(name, n_swaps=40_000, n_restarts=6, random_state=0)
        table = generator.fit(load_elements().frame).table_
        table.name = name
        table.save(FOLDER / f"{name}.json")
        print(f"{name}: cost {generator.costs_.min():.0f}\n{table}\n")
