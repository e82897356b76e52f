"""Learn the table that best predicts a property, and draw the map of compounds that it gives.

Put your own formulas and values in place of the shipped formation enthalpies.
The table and the figures are written to the current folder.
"""

from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skptg import PeriodicTableFeaturizer, SupervisedTableGenerator
from skptg.datasets import load_formation_enthalpies
from skptg.plotting import plot_compounds, save_figure

formulas, y = load_formation_enthalpies(return_X_y=True)
train, test, y_train, y_test = train_test_split(formulas, y, random_state=0)

# The table learns from the values, so it must not see those that judge it.
table = SupervisedTableGenerator(layout="square", random_state=0).fit(train, y_train).table_
print(table, end="\n\n")

print(f"Mean absolute error on {len(test)} held-out compounds, from two coordinates:")
for name, candidate in {"standard": "standard", "square": "square", "supervised": table}.items():
    model = make_pipeline(PeriodicTableFeaturizer(candidate), ExtraTreesRegressor(random_state=0))
    error = mean_absolute_error(y_test, model.fit(train, y_train).predict(test))
    print(f"  {name:<11}{error:.3f} eV/atom")

table.save("enthalpy_table.json")
save_figure(table.plot(), "enthalpy_table.png")
ax = plot_compounds(table, formulas, y, label="formation enthalpy (eV/atom)")
save_figure(ax, "enthalpy_map.png")
print("Wrote enthalpy_table.json, enthalpy_table.png and enthalpy_map.png.")
