"""Redraw the README's table and the gallery in docs/images.

Run `python scripts/draw_figures.py`, with the names of some figures to redraw only those.
"""

import runpy
import sys
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skptg
from skptg import plotting
from skptg.datasets import load_elements, load_formation_enthalpies

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "images"
ELEMENTS = load_elements()
PAPER = load_elements(subset="paper").frame
FORMULAS, ENTHALPIES = load_formation_enthalpies(return_X_y=True)
LABEL = "formation enthalpy (eV/atom)"


def learned_tables():
    figure, (left, right) = plt.subplots(1, 2, figsize=(11.5, 5.6), layout="constrained")
    plotting.plot_table("square", legend=False, title="Square", ax=left)
    plotting.plot_table("cone", view="top", title="Cone, from above", ax=right)
    return figure


def atomic_number_path():
    generator = skptg.PeriodicTableGenerator.from_preset("paper", layout="cone", random_state=4)
    return generator.fit(PAPER).table_.plot(color="period", view="top", path=True)


def free_coordinates():
    pca = make_pipeline(StandardScaler(), PCA(2)).set_output(transform="pandas")
    return skptg.PeriodicTable(pca.fit_transform(ELEMENTS.frame)).plot(color="block")


def landscapes():
    shown = ["electron_negativity", "melting_point", "covalent_radius_cordero", "length_scale"]
    return plotting.plot_landscapes("square", shown)


def compounds():
    table = skptg.SupervisedTableGenerator(random_state=0).fit(FORMULAS, ENTHALPIES).table_
    return plotting.plot_compounds(table, FORMULAS, ENTHALPIES, label=LABEL)


def comparison():
    names = ["standard", "square", "cone", "pca", "fractions", "full"]
    return skptg.compare_descriptors(FORMULAS, ENTHALPIES, names).plot(unit="eV/atom")


def predictions():
    train, test, y_train, y_test = train_test_split(FORMULAS, ENTHALPIES, random_state=0)
    model = skptg.PeriodicTableRegressor(random_state=0).fit(train, y_train)
    intervals = model.predict_interval(test)
    return plotting.plot_predictions(y_test, model.predict(test), intervals=intervals, label=LABEL)


@cache
def enthalpy_model():
    y = pd.Series(ENTHALPIES, name=LABEL)
    return skptg.PeriodicTableRegressor(random_state=0).fit(FORMULAS, y)


FIGURES = {
    "table": learned_tables,
    "plot_cylinder": lambda: plotting.plot_table("cylinder"),
    "plot_cone": lambda: plotting.plot_table("cone", view="3d"),
    "plot_cuboid": lambda: plotting.plot_table("cuboid", color="melting_point"),
    "materials": lambda: plotting.plot_table("materials"),
    "plot_path": atomic_number_path,
    "plot_pca": free_coordinates,
    "plot_landscapes": landscapes,
    "plot_compounds": compounds,
    "plot_comparison": comparison,
    "plot_predictions": predictions,
    "plot_importances": lambda: plotting.plot_importances(enthalpy_model().explain(), metric="MAE"),
    "plot_substitutions": lambda: enthalpy_model().plot_substitutions("BaTiO3", "Ba"),
    "campaign": lambda: runpy.run_path(ROOT / "examples" / "campaign.py")["figure"],
    "plot_trace": lambda: plotting.plot_trace(skptg.GTMLDLVTransformer(random_state=0).fit(PAPER)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or FIGURES:
        path = FOLDER / f"{name}.png"
        plotting.save_figure(FIGURES[name](), path, dpi=150 if name == "table" else 100)
        # A palette makes the file a third of the size.
        image = Image.open(path).convert("RGB")
        image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(path)
        print(f"{path.name}: {path.stat().st_size // 1000} kB")
