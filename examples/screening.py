"""Rank candidate oxides by their predicted formation enthalpy, with the evidence for each."""

from itertools import product

import pandas as pd

from skptg import PeriodicTableRegressor, parse_formula
from skptg.datasets import load_formation_enthalpies

# A fifth of the measurements keeps the example quick. All of them predict better.
formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
model = PeriodicTableRegressor(random_state=0).fit(formulas[::5], enthalpies[::5])
print(f"Error on held-out compounds: {model.validation_mae_:.2f} eV/atom")

measured = [parse_formula(formula) for formula in formulas]
sites = product(["Mg", "Ca", "Sr", "Ba", "Zn", "Ra"], ["Ti", "Zr", "Hf", "Sn", "Ce", "Mn"])
candidates = pd.Series([f"{a}{b}O3" for a, b in sites])
candidates = candidates[[parse_formula(formula) not in measured for formula in candidates]]

ranking = model.assess(candidates).set_axis(candidates).drop(columns=["in_domain", "in_training"])
print(ranking.nsmallest(10, "predicted").round(2).to_string())
