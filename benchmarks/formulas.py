"""Reading formulas: correctness and speed, beside CBFV, matminer and pymatgen.

python benchmarks/formulas.py SHARED [cases] [agreement] [refusals] [lab] [speed] [kinds] [startup]
"""

import io
import json
import math
import subprocess
import sys
import time
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from CBFV.composition import generate_features
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition

from skptg import PeriodicTableFeaturizer, compositions_from_columns, parse_formula
from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.chemistry.formula.parsing import rewrite

SKIPPED = ("lab", "files")
LAB_COLUMNS = {
    "estm.xlsx": "Formula",
    "mpea.csv": "FORMULA",
    "obelix_train.csv": "Reduced Composition",
    "obelix_test.csv": "Reduced Composition",
    "supercon.csv": "name",
    "xiong_dmax.csv": "Alloy Formula",
}


def formula_rows(data, pattern):
    """Return the formula columns of the reference files outside lab/ and files/, as one."""
    paths = [path for path in sorted(data.rglob(pattern)) if path.parent.name not in SKIPPED]
    frames = (pd.read_csv(path, keep_default_na=False) for path in paths)
    return pd.concat(frame["formula"] for frame in frames if "formula" in frame)


def distinct_formulas(data):
    """Return every distinct formula in the CSV files that is read, in a seeded random order."""
    formulas = formula_rows(data, "*.csv").drop_duplicates().sample(frac=1, random_state=0)
    return formulas[~is_refused(formulas)].tolist()


def is_refused(formulas):
    return np.diff(fraction_matrix(formulas, on_error="nan").indptr) == 0


def rates(jobs, turns=2, runs=2):
    """Return each job's best rate, in rows a second of processor time.

    `jobs` has a function and its rows under each name. The jobs take turns of some runs each.
    """
    best = dict.fromkeys(jobs, 0.0)
    for _, (name, (function, rows)), _ in product(range(turns), jobs.items(), range(runs)):
        rewrite.cache_clear()
        start = time.process_time()
        function(rows)
        best[name] = max(best[name], len(rows) / (time.process_time() - start))
    return best


def one_at_a_time(featurizer):
    """Return a function that calls a featurizer as MultipleFeaturizer does."""
    return lambda rows: [featurizer.featurize_wrapper((entry,)) for entry in rows]


def cbfv(formulas):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        generate_features(pd.DataFrame({"formula": formulas, "target": 0.0}))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def pymatgen_amounts(formula):
    return Composition(formula).get_el_amt_dict()


def same(ours, theirs):
    return ours.keys() == theirs.keys() and all(math.isclose(ours[s], theirs[s]) for s in ours)


def verdict(parse, case):
    try:
        amounts = parse(case["input"])
    except (ValueError, OverflowError):
        return "wrongly refused" if case["must"] == "read" else "right"
    return "right" if case["amounts"] and same(amounts, case["amounts"]) else "misread"


def cases(data):
    labelled = json.loads((data / "formula_cases.json").read_text(encoding="utf-8"))
    for name, parse in (("skptg", parse_formula), ("pymatgen", pymatgen_amounts)):
        tally = Counter(verdict(parse, case) for case in labelled)
        counts = ", ".join(f"{tally[key]} {key}" for key in ("right", "wrongly refused", "misread"))
        row(f"The {len(labelled)} cases, {name}", counts, "all right" if name == "skptg" else "")


def agreement(data):
    formulas = distinct_formulas(data)
    matrix = fraction_matrix(formulas).tolil()
    agree = 0
    for formula, columns, fractions in zip(formulas, matrix.rows, matrix.data, strict=True):
        theirs = pymatgen_amounts(formula)
        their_fractions = {symbol: n / sum(theirs.values()) for symbol, n in theirs.items()}
        ours = dict(zip((SYMBOLS[column] for column in columns), fractions, strict=True))
        agree += same(parse_formula(formula), theirs) and same(ours, their_fractions)
    row("Agreement with pymatgen", f"{agree:,} of {len(formulas):,} distinct formulas", "all")


def refusals(data):
    rows = formula_rows(data, "*.csv*")
    refused = rows[is_refused(rows)]
    figure = (
        f"{len(refused)} of {len(rows):,} rows; {refused.nunique()} of {rows.nunique():,} distinct"
    )
    row("Refused outside `lab/`", figure, "at most 1 in 20,000")
    row("Which", ", ".join(f"`{formula}`" for formula in sorted(set(refused))), "")


def lab_formulas(data, name):
    read = pd.read_excel if name.endswith(".xlsx") else pd.read_csv
    return read(data / "lab" / name, keep_default_na=False)[LAB_COLUMNS[name]]


def lab(data):
    for name in LAB_COLUMNS:
        formulas = lab_formulas(data, name)
        row(f"Refused in `{name}`", f"{is_refused(formulas).sum()} of {len(formulas):,} rows", "")


def speed(data):
    formulas = distinct_formulas(data)[:100_000]
    objects = [Composition(formula) for formula in formulas[:2000]]
    ours, magpie = PeriodicTableFeaturizer().fit(formulas), ElementProperty.from_preset("magpie")
    frame = pd.DataFrame({"formula": formulas})
    # Once only, and past those just read: pymatgen remembers what it has parsed.
    found = rates({"parser": (lambda rows: all(map(Composition, rows)), formulas[50_000:])}, 1, 1)
    found |= rates(
        {
            "CBFV": (cbfv, formulas[:5000]),
            "batch": (ours.transform, formulas),
            "frame": (lambda rows: ours.featurize_dataframe(rows, "formula"), frame),
            "Magpie": (one_at_a_time(magpie), objects[:200]),
            "formula": (one_at_a_time(ours), formulas[:2000]),
            "Composition": (one_at_a_time(ours), objects),
        }
    )

    def beside(name, peer):
        return f"{found[name]:,.0f}/s: {found[name] / found[peer]:.0f}× {peer}"

    row("CBFV", f"{found['CBFV']:,.0f}/s", "")
    row("pymatgen's parser alone", f"{found['parser']:,.0f}/s", "")
    row("Magpie's `featurize`, given Compositions", f"{found['Magpie']:,.0f}/s", "")
    figure = f"{beside('batch', 'CBFV')}, {found['batch'] / found['parser']:.1f}× pymatgen"
    row(f"`transform`, {len(formulas):,} formulas", figure, "100× and 2×")
    row("`featurize_dataframe`", beside("frame", "CBFV"), "half of `transform`")
    for kind in ("formula", "Composition"):
        row(f"`featurize`, one {kind}", beside(kind, "Magpie"), "30×")


def kinds(data):
    formulas = distinct_formulas(data)
    sample, metals = (
        formulas[:20_000],
        ["Fe", "C", "Mn", "Si", "Cr", "Ni", "Mo", "V", "Nb", "Co", "Al", "Ti"],
    )
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    shares = np.random.default_rng(0).dirichlet(np.ones(len(metals)), len(sample))
    batches = {
        "Brackets": [formula for formula in formulas if "(" in formula],
        "Alloy brackets": [one for one in lab_formulas(data, "xiong_dmax.csv") if "(" in one],
        "Twelve elements, all amounts distinct decimals": [
            "".join(map("{}{:.8f}".format, metals, alloy)) for alloy in shares
        ],
        "200 formulas, repeated": sample[:200] * 100,
        "Unicode subscripts": [formula.translate(subscripts) for formula in sample],
        "Unicode subscripts, repeated": [f.translate(subscripts) for f in sample[:200]] * 100,
        "pymatgen Compositions": [Composition(formula) for formula in sample],
    }
    featurizer = PeriodicTableFeaturizer().fit(formulas)
    jobs = {name: (featurizer.transform, batch) for name, batch in batches.items()}
    oxides = pd.read_csv(data / "lab" / "sciglass_tg.csv").filter(like="W% ")
    from_columns = partial(compositions_from_columns, normalize=True)
    jobs["`compositions_from_columns` alone, on SciGlass's 19 oxides"] = from_columns, oxides
    for name, rate in rates(jobs).items():
        row(name, f"{rate:,.0f}/s", "")


def startup(data):
    scripts = (
        "import sklearn.base, pandas, matminer.featurizers.base",
        "import skptg; skptg.PeriodicTableFeaturizer().fit_transform(['Fe2O3'])",
    )
    clock = "; import time; print(time.process_time())"
    runs = [
        [
            float(subprocess.check_output([sys.executable, "-c", script + clock]))
            for script in scripts
        ]
        for _ in range(5)
    ]
    imports, first = np.min(runs, axis=0)
    figure = (
        f"{first:.2f} s: {first / imports:.2f}× the imports of scikit-learn, pandas and matminer"
    )
    row("First features in a new process", figure, "at most 1.2×")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        part.__name__: part for part in (cases, agreement, refusals, lab, speed, kinds, startup)
    }
    row("What", "Result", "Target")
    print("|---|---|---|")
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1], "data"))
