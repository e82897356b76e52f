"""Which untried AX2 compounds are strongly bound, and why? Learned from measured enthalpies."""

import pandas as pd

from skptg import parse_formula
from skptg.datasets import load_formation_enthalpies
from skptg.discovery import CommitteeClassifier, ConsensusSelector, SiteFeaturizer, discover
from skptg.plotting import plot_projection, plot_roc_curves, save_figure

HALOGENS = ["F", "Cl", "Br", "I"]
ANIONS = ["O", "S", *HALOGENS]
METALS = ["Mg", "Ca", "Sr", "Ba", "Sm", "Eu", "Yb", "Ti", "Zr", "V", "Cr", "Mn", "Fe", "Ni", "Pd"]

rows = []
for formula, enthalpy in zip(*load_formation_enthalpies(return_X_y=True), strict=True):
    amounts = parse_formula(formula)
    if list(amounts.values()) == [1, 2] and list(amounts)[1] in ANIONS:
        rows.append([*amounts, "strong" if enthalpy < -1.5 else "weak"])  # eV/atom
known = pd.DataFrame(rows, columns=["A", "X", "binding"])

found = discover(
    known[["A", "X"]],
    known["binding"],
    {"A": METALS, "X": HALOGENS},
    featurizer=SiteFeaturizer(amounts="AX2"),
    # Quick methods are enough for a rule this smooth. The defaults try more, and take longer.
    selector=ConsensusSelector(20, methods=["anova", "linear"]),
    committee=CommitteeClassifier(["discriminant", "neighbours", "support vectors"]),
    cv=3,
    random_state=0,
)
print(found)

save_figure(found.screening.plot(), "prediction_table.png", dpi=110)
save_figure(plot_roc_curves(found.examination), "roc_curves.png", dpi=110)
save_figure(plot_projection(found.plane, known["binding"]), "projection.png", dpi=110)
