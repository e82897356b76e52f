"""Rank candidate oxides by their predicted formation enthalpy, with 90% intervals."""

from itertools import product

import pandas as pd

from skptg import PeriodicTableRegressor, parse_formula
from skptg.datasets import load_formation_enthalpies

# A third of the measurements keeps the example quick. All of them predict better.
formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
model = PeriodicTableRegressor(random_state=0).fit(formulas[::3], enthalpies[::3])
print(f"Error on held-out compounds: {model.validation_mae_:.2f} eV/atom")

measured = [parse_formula(formula) for formula in formulas]
sites = product(["Mg", "Ca", "Sr", "Ba", "Zn", "Ra"], ["Ti", "Zr", "Hf", "Sn", "Ce", "Mn"])
candidates = pd.Series([f"{a}{b}O3" for a, b in sites])
candidates = candidates[[parse_formula(formula) not in measured for formula in candidates]]

# The intervals do not hold for an element that training never saw.
unfamiliar = [bool(symbols) for symbols in model.unseen_elements(candidates)]
print("Set aside:", ", ".join(candidates[unfamiliar]))
candidates = candidates.drop(candidates[unfamiliar].index)

ranking = pd.DataFrame({"formula": candidates, "enthalpy": model.predict(candidates)})
ranking[["lower", "upper"]] = model.predict_interval(candidates, coverage=0.9)
print(ranking.nsmallest(10, "enthalpy").round(2).to_string(index=False))
