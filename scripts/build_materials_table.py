"""Learn the "materials" table from DFT data, if the package lacks it. This takes two minutes.

python scripts/build_materials_table.py SHARED

Users store descriptors of this table, so it must never change: give a new table a new name.
"""

import sys

from dft_data import load_dft

from skptg import Layout, SupervisedTableGenerator
from skptg.tables.builtin import FOLDER, MATERIALS

# More additive properties would crowd out the bonding, and make a worse table.
TARGETS = ["formation energy", "band gap", "log10 shear modulus", "volume"]

if __name__ == "__main__":
    if (path := FOLDER / f"{MATERIALS}.json").exists():
        sys.exit(f"{path.name} is already there.")
    y = load_dft(sys.argv[1])[TARGETS].dropna(how="all")
    # With most nodes empty, unlike elements can lie far apart, which lowers the error.
    generator = SupervisedTableGenerator(Layout.cuboid(8, 8, 8), n_stages=1200, random_state=0)
    table = generator.fit(list(y.index), y).table_
    table.name = MATERIALS
    table.save(path)
    counts = generator.element_counts_
    print(f"{len(y):,} compounds, none with {', '.join(counts.index[counts == 0])}\n{table}")
