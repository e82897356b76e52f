"""Let cross-validation choose the table, and the layout of a table that is learned in each fold."""

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline

from skptg import PeriodicTableFeaturizer, PeriodicTableGenerator
from skptg.datasets import load_formation_enthalpies

formulas, enthalpies = load_formation_enthalpies(return_X_y=True)

pipeline = Pipeline(
    [("describe", PeriodicTableFeaturizer()), ("predict", ExtraTreesRegressor(20, random_state=0))]
)
# A short run keeps the example quick. The generator's defaults make better tables.
generator = PeriodicTableGenerator(n_sweeps=50, n_swaps=500, n_restarts=1, random_state=0)
grid = [
    {"describe__table": ["standard", "square", "cone", PCA(3)]},
    {"describe__table": [generator], "describe__table__layout": ["hexagonal", "cylinder"]},
]
search = GridSearchCV(
    pipeline,
    grid,
    scoring="neg_mean_absolute_error",
    cv=KFold(3, shuffle=True, random_state=0),
    error_score="raise",
).fit(formulas, enthalpies)

names = [
    str(params.get("describe__table__layout", params["describe__table"]))
    for params in search.cv_results_["params"]
]
print("Mean absolute error, eV/atom")
print(pd.Series(-search.cv_results_["mean_test_score"], names).sort_values().round(3).to_string())

new = ["MgAl2O4", "CuSO4·5H2O", "La₀.₇Sr₀.₃MnO₃"]
print("\nPredictions of the best pipeline, eV/atom")
print(pd.Series(search.predict(new), new).round(2).to_string())
