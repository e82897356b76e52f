"""CPU time and peak memory of screening a file with a saved model. Linux and macOS only.

python benchmarks/screening.py SHARED [--top 1000000 10000000] [--suggest 100000 1000000]

The numbers are the rows for ``skptg predict --top 1000`` and for ``skptg suggest``. The formulas
are generated, all distinct, and the model is fitted to 1,000 measured band gaps.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from streaming import run_skptg, write_input_apart

N_TRAINING = 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--top", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--suggest", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments = parser.parse_args()

    with TemporaryDirectory() as folder:
        train, model, new, result = (
            Path(folder, name) for name in ("a.csv", "m", "b.csv", "c.csv")
        )
        header, *lines = (arguments.shared / "data/matbench/expt_gap.csv").read_text().splitlines()
        train.write_text("\n".join([header, *lines[:: len(lines) // N_TRAINING][:N_TRAINING]]))
        run_skptg("fit", train, "-o", model)

        print("| Command | Rows | CPU seconds | CPU µs a row | Peak MB |\n|---|---|---|---|---|")
        for command, sizes in ("predict --top 1000", arguments.top), ("suggest", arguments.suggest):
            for n_rows in sizes:
                write_input_apart(new, n_rows)
                cpu, megabytes = run_skptg(*command.split(), model, new, "-o", result)
                figures = f"{n_rows:,} | {cpu:.1f} | {1e6 * cpu / n_rows:.0f} | {megabytes:.0f}"
                print(f"| `{command}` | {figures} |", flush=True)
    print("Target: under 1 GB, and time in proportion.")


if __name__ == "__main__":
    main()
