"""Three rounds of suggestions in search of the most strongly bound binary compound."""

import matplotlib.pyplot as plt
import pandas as pd
from pymatgen.core import Composition

from skptg import PeriodicTableRegressor
from skptg.datasets import load_formation_enthalpies
from skptg.discovery import enumerate_formulas, suggest
from skptg.plotting import save_figure

METALS = "Li Na K Mg Ca Sr Ba Al Sc Y La Ti Zr V Nb Cr Mo Mn Fe Co Ni Cu Ag Zn Ga In Sn Pb Bi"
ANIONS = "N O S Se Te F Cl Br I"
candidates = enumerate_formulas([METALS.split(), ANIONS.split()], max_atoms=5)

# Published enthalpies stand in for the laboratory, so only the compounds that have one take part.
formulas, enthalpies = load_formation_enthalpies(return_X_y=True)
published = {
    Composition(f).reduced_composition: h for f, h in zip(formulas, enthalpies, strict=True)
}
measured = [published.get(Composition(f).reduced_composition) for f in candidates["formula"]]
laboratory = pd.Series(measured, candidates["formula"]).dropna()
print(f"{len(candidates):,} formulas balance, and {len(laboratory)} have been measured.")

start = laboratory[laboratory > -2].sample(20, random_state=0)
known, batches = start, []
for number in (1, 2, 3):
    model = PeriodicTableRegressor(random_state=0).fit(known.index, known.to_numpy())
    batch = suggest(model, laboratory.index, n=5, goal="min").set_index("formula")
    batch["measured"] = laboratory
    known = pd.concat([known, batch["measured"]])
    batches.append(batch)
    shown = batch[["predicted", "lower", "upper", "chance", "nearest", "measured"]]
    print(f"\nRound {number}:\n{shown.round(2).to_string()}")
print(f"\nFound {laboratory.nsmallest(10).index.isin(known.index).sum()} of the best 10.")

figure, axes = plt.subplots(1, 4, figsize=(10, 4), sharey=True, layout="constrained")
axes[0].plot(start.to_numpy(), "o", color="black")
axes[0].set(title="Known at the start", xticks=[], ylabel="formation enthalpy (eV/atom)")
for number, (ax, batch) in enumerate(zip(axes[1:], batches, strict=True), 1):
    ax.vlines(batch.index, batch["lower"], batch["upper"], lw=6, alpha=0.3, label="90% interval")
    ax.plot(batch["predicted"], "_", markersize=14, label="predicted")
    ax.plot(batch["measured"], "o", color="black", label="measured")
    ax.axhline(laboratory.min(), color="grey", linestyle=":", label="best of all")
    ax.set(title=f"Round {number}", xlim=(-0.5, 4.5))
    ax.tick_params(axis="x", labelrotation=45)
axes[-1].legend(frameon=False)

if __name__ == "__main__":
    save_figure(figure, "campaign.png", dpi=100)
