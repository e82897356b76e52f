"""Recreate the square and conical tables of Kusaba et al. (2021), and their landscapes.

The paper's settings run one chain, so each seed gives a different table with similar families.
Only some seeds wind the cone's elements into the paper's spiral, and this one was chosen for that.
The figures are written to the current folder.
"""

from skptg import PeriodicTableGenerator
from skptg.datasets import load_elements
from skptg.plotting import plot_interactive_table, plot_landscapes, save_figure

elements = load_elements(subset="paper")

tables = {}
for layout in ("square", "cone"):
    generator = PeriodicTableGenerator.from_preset("paper", layout=layout, random_state=4)
    tables[layout] = generator.fit(elements.frame).table_
    print(f"The {layout} table of H–Xe:\n\n{tables[layout]}\n")

square, cone = tables["square"], tables["cone"]
save_figure(square.plot(), "square.png", dpi=120)
save_figure(cone.plot(view="3d"), "cone.png", dpi=120)
save_figure(cone.plot(color="period", view="top", path=True), "cone_path.png", dpi=120)
save_figure(plot_interactive_table(cone), "cone.html")

# Leave out `shown` to draw all 39 properties.
shown = ["electron_negativity", "melting_point", "covalent_radius_cordero", "length_scale"]
save_figure(plot_landscapes(square, shown, units=elements.units), "landscapes.png", dpi=120)
print("Wrote square.png, cone.png, cone_path.png, cone.html and landscapes.png.")
