"""Find out which descriptor predicts a property best, and whether its lead is real."""

from matminer.featurizers.composition import Stoichiometry

from skptg import compare_descriptors
from skptg.datasets import load_formation_enthalpies
from skptg.plotting import plot_predictions, save_figure

# Every tenth compound keeps this quick. Put your own two columns here.
formulas, enthalpies = (column[::10] for column in load_formation_enthalpies(return_X_y=True))

# Names and featurizers can be mixed. Leave the list out to compare all the defaults.
descriptors = ["standard", "cone", "fractions", "magpie", "full", Stoichiometry()]
result = compare_descriptors(formulas, enthalpies, descriptors, cv=4)
print(result)

print("\nMAE less Magpie's, in eV/atom. An interval that holds 0 does not tell the two apart.")
print(result.against("magpie").round(3))

errors = result.predictions[result.best] - result.y
print(f"\nThe compounds that {result.best!r} predicts worst:")
for row in errors.abs().nlargest(3).index:
    print(f"  {formulas[row]}: off by {errors[row]:+.2f} eV/atom")

save_figure(result.plot(unit="eV/atom"), "ranking.png", dpi=150)
parity = plot_predictions(result.y, result.predictions[result.best], label="enthalpy (eV/atom)")
save_figure(parity, "predictions.png", dpi=150)
