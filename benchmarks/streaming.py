"""CPU time and peak memory of ``skptg featurize`` as its input grows. Linux and macOS only.

Usage: python benchmarks/streaming.py [paper] [full] [--scale 0.1]

The formulas are generated, and all distinct. The peak should stay under 1 GB, and the time should
grow in proportion to the rows.
"""

import argparse
import os
import subprocess
import sys
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

# The smaller number of rows, and the formats in and out. A "full" row is several kilobytes.
CASES = {
    "paper": (1_000_000, [("csv", "csv"), ("parquet", "parquet")]),
    "full": (20_000, [("csv", "csv"), ("parquet", "parquet")]),
}


def write_input(path, n_rows):
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv, parquet

    from skptg.chemistry.elements import SYMBOLS

    random, row = np.random.default_rng(0), np.arange(n_rows)
    first, second, third = (pa.array(SYMBOLS).take(random.integers(2, 83, n_rows)) for _ in "ABC")
    # The amounts spell the row's number, which makes every formula distinct.
    a, b, c = (pa.array(1 + row // 216**k % 216).cast("string") for k in range(3))
    formulas = pc.binary_join_element_wise(first, a, second, b, third, c, "O3", "")
    table = pa.table({"id": row, "formula": formulas, "value": random.random(n_rows).round(4)})
    (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(table, path)


def write_input_apart(path, n_rows):
    # A child's peak counts its parent's memory, so this process must stay small.
    writer = get_context("spawn").Process(target=write_input, args=(path, n_rows))
    writer.start()
    writer.join()


def run_skptg(*arguments):
    """Return the CPU seconds and peak megabytes of one run of a command."""
    process = subprocess.Popen([sys.executable, "-m", "skptg", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"skptg {arguments[0]} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def measure(preset, n_rows, source, result):
    write_input_apart(source, n_rows)
    return run_skptg("featurize", source, "--preset", preset, "-o", result)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(CASES))
    parser.add_argument("--scale", type=float, default=1, help="Factor on the numbers of rows.")
    arguments = parser.parse_args()

    print("| Preset | Files | Rows | CPU seconds | CPU µs a row | Peak MB |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        start_up, megabytes = measure("paper", 1, Path(folder, "a.csv"), Path(folder, "b.csv"))
        print(f"| start-up | | 1 | {start_up:.1f} | | {megabytes:.0f} |")
        for preset in arguments.presets:
            smaller, formats = CASES[preset]
            for read, written in formats:
                for factor in 1, 10:
                    n_rows = round(smaller * factor * arguments.scale)
                    paths = Path(folder, f"in.{read}"), Path(folder, f"out.{written}")
                    cpu, megabytes = measure(preset, n_rows, *paths)
                    paths[1].unlink()
                    print(
                        f"| {preset} | {read} → {written} | {n_rows:,} | {cpu:.1f} "
                        f"| {1e6 * (cpu - start_up) / n_rows:.1f} | {megabytes:.0f} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
