"""Time every feature through every interface, on a small input and on ten times the usual one.

Usage: python benchmarks/interfaces.py [start|python|models|files|plots|commands]

The inputs are random compounds with a made-up property, on which nothing was tuned.
"""

import os
import resource
import subprocess
import sys
import time
import warnings
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matminer.featurizers.base import MultipleFeaturizer
from sklearn.pipeline import make_pipeline

import skptg
from skptg import discovery, plotting, surface
from skptg.chemistry import fraction_matrix

SIZES = (200, 20_000)  # A usual data set has about 2,000 rows.
MODEL_SIZES = (200, 3000)  # A laboratory's table has about 300.
SITE_SIZES = (100, 5000)  # A usual list of known compounds has about 500.
ELEMENTS = skptg.datasets.load_elements().frame
ANIONS = ["N", "O", "F", "S", "Cl", "Se", "Br", "Te", "I"]
CATIONS = [symbol for symbol in ELEMENTS.index[:83] if ELEMENTS.is_metal[symbol]]
COMMAND = str(Path(sys.executable).with_name("skptg"))


@cache
def compounds(n_rows):
    rng = np.random.default_rng(n_rows)
    sites = {"A": CATIONS, "B": CATIONS, "X": ANIONS}
    frame = pd.DataFrame({site: rng.choice(symbols, n_rows) for site, symbols in sites.items()})
    frame["formula"] = sum_text(
        frame[site] + rng.integers(1, 9, n_rows).astype(str) for site in sites
    )
    pull = fraction_matrix(frame.formula)[:, :103] @ ELEMENTS.electron_negativity.to_numpy()
    frame["target"] = np.sin(2 * pull) + rng.normal(0, 0.1, n_rows)
    radius = {site: ELEMENTS.ionic_radius[frame[site]].to_numpy() for site in sites}
    fit = (radius["A"] + radius["X"]) / (radius["B"] + radius["X"]) + rng.normal(0, 0.05, n_rows)
    return frame.assign(forms=np.where(fit > 1, "yes", "no"))


def sum_text(columns):
    return list(map("".join, zip(*columns, strict=True)))


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Clock:
    """Collects seconds by feature."""

    def __init__(self, now=cpu_time):
        self.seconds, self.now = {}, now

    def __call__(self, name, function, *arguments, **options):
        start = self.now()
        result = function(*arguments, **options)
        self.seconds.setdefault(name, []).append(self.now() - start)
        return result

    def methods(self, estimator, names, *arguments):
        for name in names.split():
            self(f"`{type(estimator).__name__}.{name}`", getattr(estimator, name), *arguments)


def table_of(title, measure, sizes, warm_up=True):
    if warm_up:
        measure(Clock(), sizes[0])  # imports, and loads compiled code
    clock = Clock()
    for size in sizes:
        measure(clock, size)
    print(f"\n| Seconds, by {title} |", *(f"{size:,} |" for size in sizes))
    print("|---" * (len(sizes) + 1) + "|")
    for name, times in clock.seconds.items():
        print(f"| {name} |", *(f"{float(f'{t:.2g}'):g} |" for t in times), flush=True)


def on_formulas(clock, n_rows):
    frame = compounds(n_rows)
    X, y = frame.formula, frame.target
    clock("`parse_formula`, a row at a time", X.map, skptg.parse_formula)
    for preset in ("paper", "full"):
        featurizer = skptg.PeriodicTableFeaturizer.from_preset(preset)
        clock(f'"{preset}" `fit`', featurizer.fit, X)
        clock(f'"{preset}" `transform`', featurizer.transform, X)
        clock(f'"{preset}" `featurize_dataframe`', featurizer.featurize_dataframe, frame, "formula")
        clock(f'"{preset}" `featurize_many`', featurizer.featurize_many, X)
        multiple = MultipleFeaturizer([featurizer])
        multiple.set_n_jobs(1)
        clock(f'"{preset}" in `MultipleFeaturizer`', multiple.featurize_many, X, pbar=False)
    clock.methods(skptg.SupervisedTableGenerator(random_state=0), "fit", X, y)
    names = ["cone", "standard", "pca", "fractions"]
    clock("`compare_descriptors`, four small descriptors", skptg.compare_descriptors, X, y, names)


def on_measurements(clock, n_rows):
    frame = compounds(n_rows)
    X = frame[["formula"]].assign(T=np.random.default_rng(0).uniform(300, 900, n_rows))
    y = frame.target + X["T"] / 600
    for by in ("family", "cluster"):
        clock(f"`CompositionKFold.split`, by {by}", list, skptg.CompositionKFold(5, by).split(X))
    model = skptg.PeriodicTableRegressor(random_state=0)
    clock.methods(model, "fit", X, y)
    clock.methods(model, "save", "model.skptg")
    clock("`load_model`", skptg.load_model, "model.skptg")
    clock.methods(model, "predict predict_interval assess neighbors", X)
    clock("`PeriodicTableRegressor.explain`, ten rows", model.explain, X[:10])
    clock.methods(model, "substitutions", X[:1], frame.A[0])
    clock.methods(model, "report")


def on_files(clock, n_rows):
    frame = compounds(n_rows)
    featurizer = skptg.PeriodicTableFeaturizer.from_preset("full").set_output(transform="pandas")
    wide = featurizer.fit_transform(frame.formula).iloc[:, :100]
    for suffix in (".csv", ".xlsx", ".parquet"):
        for name, table in ("6 columns", frame), ("100 descriptors", wide):
            clock(f"`write_frame`, {suffix}, {name}", skptg.io.write_frame, table, f"a{suffix}")
            clock(f"`read_frame`, {suffix}, {name}", skptg.io.read_frame, f"a{suffix}")


def on_numbers(clock, n_rows):
    X = np.random.default_rng(0).random((n_rows, 32))
    gtm = skptg.GTMLDLVTransformer(random_state=0)
    clock.methods(gtm, "fit transform predict_proba score", X)
    clock.methods(gtm, "inverse_transform", X[:, :2])
    knn = skptg.KNNElementClassifier()
    clock.methods(knn, "fit", X[:, :4], X[:, 0] > 0.5)
    clock.methods(knn, "predict explain", X[:, :4])
    clock.methods(knn, "leave_one_out")
    physics = clock("`simulate`", surface.simulate, X, random_state=0)
    surrogate = surface.SurfaceSurrogate(random_state=0)
    clock.methods(surrogate, "fit", X, physics)
    clock.methods(surrogate, "predict", X)
    target = physics[["rate", "roughness"]].median().to_dict()
    clock("`design_surface`", surface.design_surface, surrogate, **target, random_state=0)


def on_sites(clock, n_rows):
    X, y = compounds(n_rows)[["A", "B", "X"]], compounds(n_rows).forms
    featurizer = discovery.SiteFeaturizer(amounts="ABX3")
    clock.methods(featurizer, "fit transform", X)
    attributes = featurizer.transform(X)
    clock.methods(discovery.ConsensusSelector(random_state=0), "fit", attributes, y)
    for kind in (discovery.CommitteeClassifier, discovery.LogicalRegularityClassifier):
        clock.methods(classifier := kind(random_state=0), "fit", attributes, y)
        clock.methods(classifier, "predict", attributes)
    model = make_pipeline(featurizer, discovery.DichotomyClassifier(random_state=0))
    clock("`DichotomyClassifier.fit`", model.fit, X, y)
    clock("`screen`", discovery.screen, model, X.drop_duplicates(), X, y)


def on_elements(clock, n_elements):
    elements = ELEMENTS[:n_elements]
    clock(
        "`PeriodicImputer.fit_transform`",
        skptg.PeriodicImputer().fit_transform,
        elements.mask(elements == 1),
    )
    for preset in ("paper", "default"):
        generator = skptg.PeriodicTableGenerator.from_preset(preset, layout="cone", random_state=0)
        table = clock(f"`PeriodicTableGenerator.fit`, {preset}", generator.fit, elements).table_
    clock.methods(table, "save load", "table.json")
    clock(
        "`PeriodicTable.landscape`, 10,000 points",
        table.landscape,
        "density",
        np.zeros((10_000, 3)),
    )
    for view in ("flat", "top", "3d"):
        clock(f"`plot_table`, {view}", draw, plotting.plot_table, table, view=view)
    clock(
        "`plot_interactive_table`", draw, plotting.plot_interactive_table, table, path="plot.html"
    )
    clock("`plot_landscape`", draw, plotting.plot_landscape, table, "density")
    clock("`plot_landscapes`, six", draw, plotting.plot_landscapes, table, list(elements)[:6])
    clock("`plot_trace`", draw, plotting.plot_trace, generator)
    clock("`table_html`", plotting.table_html, table)


def plots_of_rows(clock, n_rows):
    frame = compounds(n_rows)
    X, y = frame.formula, frame.target
    clock("`plot_compounds`", draw, plotting.plot_compounds, "square", X, y)
    clock("`plot_predictions`", draw, plotting.plot_predictions, y, y + 0.1)
    clock("`plot_comparison`", draw, skptg.compare_descriptors(X, y, ["cone", "pca"], cv=2).plot)
    points = pd.DataFrame({"a": y, "b": y**2})
    clock("`plot_projection`", draw, plotting.plot_projection, points, frame.forms)


def draw(plot, *arguments, path="plot.png", **options):
    plotting.save_figure(plot(*arguments, **options), path)
    plt.close("all")


def run(*command, **environment):
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def commands_on_rows(clock, n_rows):
    compounds(n_rows)[["formula", "target"]].to_csv("in.csv", index=False)
    compounds(n_rows // 4)[["A", "B", "X", "forms"]].to_csv("sites.csv", index=False)
    compounds(SIZES[0])[["formula", "target"]].to_csv("small.csv", index=False)
    run(COMMAND, "fit", "small.csv", "-o", "small.skptg")
    for line in [
        "featurize in.csv -o out.csv",
        "featurize in.csv --preset full -o out.csv",
        "featurize in.csv --preset full -o out.parquet",
        "table in.csv --target target",
        "compare in.csv -d cone,standard,pca,fractions",
        "predict small.skptg in.csv",
        "discover sites.csv --amounts ABX3",
    ]:
        clock(f"`skptg {line}`", run, COMMAND, *line.split())


def start():
    def best(*command):
        clock = Clock(time.perf_counter)
        for _ in range(3):
            clock("", run, *command)
        return min(clock.seconds[""])

    print(f"import skptg: {best(sys.executable, '-c', 'import skptg'):.2f} s (< 0.3)")
    print(f"skptg --help: {best(COMMAND, '--help'):.2f} s (< 0.3)")
    clock = Clock(time.perf_counter)
    with TemporaryDirectory() as cache_folder:
        for _ in range(2):
            clock(
                "skptg demo (at most 10 s once compiled)",
                run,
                COMMAND,
                "demo",
                NUMBA_CACHE_DIR=cache_folder,
            )
    fit = (
        "import skptg; X, y = skptg.datasets.load_formation_enthalpies(return_X_y=True); "
        "skptg.SupervisedTableGenerator('spiral', n_stages=1).fit(X, y)"
    )
    with TemporaryDirectory() as cache_folder:
        for _ in range(2):
            name = "a fit that compiles the sampler and both annealers (at most 20 s apart)"
            clock(name, run, sys.executable, "-c", fit, NUMBA_CACHE_DIR=cache_folder)
    for name, (first, later) in clock.seconds.items():
        print(f"{name}: {first:.1f} s with nothing compiled, then {later:.1f} s")
    for line in ("table", "knn", "knn --plot knn.png"):
        clock(line, run, COMMAND, *line.split())
        print(f"skptg {line}: {clock.seconds[line][0]:.1f} s")


def python():
    table_of("formulas", on_formulas, SIZES)
    table_of("rows of numbers", on_numbers, SIZES)
    table_of("known compounds", on_sites, SITE_SIZES)


def models():
    table_of("measurements", on_measurements, MODEL_SIZES)


def files():
    table_of("rows of a file", on_files, SIZES)


def plots():
    table_of("elements", on_elements, (18, 103))
    table_of("rows", plots_of_rows, SIZES)


def commands():
    table_of("rows", commands_on_rows, SIZES, warm_up=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (start, python, models, files, plots, commands):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
