"""Measure oxidation states and lists of candidates: python benchmarks/candidates.py ../shared."""

import argparse
import time
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import smact
from pymatgen.core import Composition
from smact.screening import smact_filter, smact_validity

from skptg.chemistry import SYMBOLS, format_formula, is_plausible, oxidation_states, parse_formula
from skptg.discovery import composition_grid, enumerate_formulas

CASES = Path(__file__).parents[1] / "tests" / "chemistry" / "oxidation_cases.csv"
METALS = [symbol for symbol in SYMBOLS[2:83] if symbol in smact.metals]
MAX_ATOMS = 20
# The peers are timed on samples. pymatgen may take hours over a formula of more atoms than this.
N_FOR_PEERS, N_SYSTEMS_FOR_SMACT, MOST_ATOMS_FOR_PYMATGEN = 2000, 150, 60


def cpu_seconds(*calls, repeats=3):
    """Return the best time of each call, with the calls taken in turn."""
    times = np.empty((repeats, len(calls)))
    for repeat, position in np.ndindex(times.shape):
        start = time.process_time()
        calls[position]()
        times[repeat, position] = time.process_time() - start
    return times.min(axis=0)


def pymatgen_states(formula):
    """Return pymatgen's first guess. It refuses fractional amounts."""
    atoms = Composition(parse_formula(formula)).reduced_composition
    if any(amount % 1 for amount in atoms.values()):
        return None
    return next(iter(atoms.oxi_state_guesses()), None)


def report_speed(what, ours, peers, unit):
    print(
        f"| {what} | {ours:,.0f} {unit} | {peers:,.0f} {unit} | {ours / peers:.0f}× |", flush=True
    )


def speed(formulas):
    rng = np.random.default_rng(0)
    sample = rng.choice(formulas, N_FOR_PEERS, replace=False).tolist()
    ours, peer = cpu_seconds(
        lambda: is_plausible(formulas), lambda: list(map(smact_validity, sample))
    )
    report_speed("`is_plausible`", len(formulas) / ours, len(sample) / peer, "formulas/s")

    small = [one for one in sample if Composition(one).num_atoms <= MOST_ATOMS_FOR_PYMATGEN]
    ours, peer = cpu_seconds(
        lambda: oxidation_states(formulas),
        lambda: [Composition(one).oxi_state_guesses() for one in small],
    )
    report_speed("`oxidation_states`", len(formulas) / ours, len(small) / peer, "formulas/s")

    pairs = list(combinations(METALS, 2))
    systems = [
        [smact.Element(symbol) for symbol in (*pairs[row], "O")]
        for row in rng.choice(len(pairs), N_SYSTEMS_FOR_SMACT, replace=False)
    ]
    oxides = [METALS, METALS, ["O"]]
    # SMACT limits each amount and not their sum, and no amount of 20 atoms exceeds 18.
    ours, peer = cpu_seconds(
        lambda: enumerate_formulas(oxides, MAX_ATOMS),
        lambda: [smact_filter(system, threshold=MAX_ATOMS - 2) for system in systems],
        repeats=2,
    )
    what = (
        f"{len(enumerate_formulas(oxides, MAX_ATOMS)):,} oxides of {len(pairs):,} pairs of metals"
    )
    report_speed(what, len(pairs) / ours, len(systems) / peer, "systems/s")

    ranges = dict.fromkeys(["Co", "Cr", "Mn", "Ni"], (5, 25))
    (ours,) = cpu_seconds(lambda: composition_grid(ranges, balance="Fe"))
    print(f"| `composition_grid`, five elements | {21**4 / ours:,.0f} rows/s | | |")


def plausibility(formulas):
    rng = np.random.default_rng(0)
    redrawn = [
        format_formula({symbol: int(rng.integers(1, 9)) for symbol in parse_formula(formula)})
        for formula in formulas
    ]
    # The settings were chosen on the other half.
    held_back = np.flatnonzero(rng.permutation(len(formulas)) % 2)
    for what, rows, wanted in (("accepted", formulas, True), ("refused", redrawn, False)):
        rows = [rows[row] for row in held_back]
        ours, peer = is_plausible(rows), np.array(list(map(smact_validity, rows)))
        shares = f"{np.mean(ours == wanted):.1%} | {np.mean(peer == wanted):.1%}"
        print(f"| {'Stable' if wanted else 'Redrawn'}: {what}, of {len(rows):,} | {shares} | |")


def is_right(states, label):
    ions = (ion.split(":") for ion in label.split())
    return states is not None and all(abs(states[s] - float(state)) < 1e-3 for s, state in ions)


def accuracy():
    cases = pd.read_csv(CASES, keep_default_na=False)
    amounts = cases["formula"].map(lambda formula: list(parse_formula(formula).values()))
    in_reach = amounts.map(lambda n: sum(n) <= MOST_ATOMS_FOR_PYMATGEN and not np.mod(n, 1).any())
    ours = np.array(list(map(is_right, oxidation_states(cases["formula"]), cases["states"])))
    print(f"| Wholly right, of {len(cases)} | {ours.mean():.1%} | | |")
    shared = cases[in_reach & (cases["kind"] != "alloys")]
    peer = list(map(is_right, map(pymatgen_states, shared["formula"]), shared["states"]))
    shares = f"{ours[shared.index].mean():.1%} | {np.mean(peer):.1%}"
    print(f"| The same, of the {len(shared)} that pymatgen can try | {shares} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    path = parser.parse_args().shared / "data" / "formation" / "mp_stable.csv"
    stable = pd.read_csv(path, keep_default_na=False)["formula"].tolist()
    warnings.simplefilter("ignore")  # pymatgen warns of each noble gas.
    print("| Measure | skptg | Peer | Ratio |\n|---|---|---|---|")
    speed(stable)
    plausibility(stable)
    accuracy()
