"""Metal or nonmetal? A lesson on nearest neighbours, after Ferreira et al. (2015).

For a class that knows the periodic trends, and needs no statistics beyond the standard deviation.
Each step prints a result and a question to discuss. The notes for the teacher are in the comments.
"""

import numpy as np

from skptg import KNNElementClassifier, load_table
from skptg.datasets import load_main_group
from skptg.models import knn_report
from skptg.plotting import plot_knn_errors, plot_knn_line, save_figure

properties, labels = load_main_group(return_X_y=True, as_frame=True)
knn = KNNElementClassifier(n_neighbors=3).fit(properties, labels)
report = knn_report(knn, max_neighbors=10)

print("1. Four properties of 38 elements\n")
print(report.ranges.loc[["Metal", "Nonmetal"]].to_string())
save_figure(plot_knn_line(report), "properties.png", dpi=150)
print("\nLook at properties.png. Could one property alone tell the classes apart?")
# No: the ranges overlap in all four.

print("\n2. How far is silicon from germanium?\n")
autoscaled = (properties - knn.mean_) / knn.scale_
print(autoscaled.loc[["Si", "Ge"]].round(2).to_string())
print(f"Distance: {np.linalg.norm(autoscaled.loc['Si'] - autoscaled.loc['Ge']):.2f}")
print("\nCheck it by Pythagoras. Why did we divide each property by its standard deviation?")
# Otherwise ionisation energies, in the hundreds, would drown electronegativities of 4 or less.

print("\n3. The three nearest elements vote\n")
print(knn.explain().loc[["Na", "Si", "P"]].round(2).to_string())
print("\nWhy may an element not vote on itself? What should settle a vote of two against two?")
# Its own vote would give the answer away. The paper takes the smaller sum of distances.

print("\n4. How many neighbours should vote?\n")
for k, wrong in report.wrong.items():
    print(f"k = {k:2}: {wrong.mean():5.1%} wrong: {' '.join(wrong.index[wrong])}")
save_figure(plot_knn_errors(report), "mistakes.png", dpi=150)
print("\nLook at mistakes.png. Where do the mistakes lie, and what are those elements called?")
# Along the staircase. All but phosphorus are metalloids, for which there is no class.

print("\n5. Elements that the classifier has never seen\n")
strangers = ["Fe", "Au", "Xe"]
for symbol, verdict in zip(strangers, knn.predict(strangers), strict=True):
    print(f"{symbol}: {verdict}")
print("\nWhich verdict is wrong? Which of that element's properties misled the vote?")
# Gold: its electron affinity and electronegativity are close to those of tellurium and selenium.

print("\n6. Places in a table, instead of properties\n")
print(f"{'four properties':>16}: {report.error_rates.mean():.1%} wrong, averaged over k")
for name in "standard", "square", "cone":
    by_place = KNNElementClassifier(elements=load_table(name).coordinates).fit(labels.index, labels)
    print(f"{name + ' table':>16}: {knn_report(by_place).error_rates.mean():.1%}")
# The square and the cone were learned from 61 properties, one of which says whether an element is
# a metal. That is worth raising: has the table been told the answer?
print("\nDo a learned table's coordinates separate metals from nonmetals as well?")
